// The restricted modes stay warm over ACP. An agent resumes for each turn: there, ACP would hold a
// turn open for as long as a background command runs.
import { join } from "node:path";
import type { Host, Request } from "../definition.ts";
import { obj } from "../shared/json.ts";
import { parseJsonc } from "../shared/jsonc.ts";
import { projectDirs } from "../shared/project.ts";
import { projectInstructions, userInstructions } from "./instructions.ts";
import { copilotHome } from "./session_log.ts";

const PROJECT_SETTINGS = [".github/copilot", ".claude"]
  .flatMap((dir) => [`${dir}/settings.json`, `${dir}/settings.local.json`]);
/** The keys of `config.json` that bear on a run. Copilot keeps its own notes in the others. */
const CONFIG_KEYS = ["trustedFolders", "sandbox", "hooks", "model"];

function settings(request: Request, host: Host): unknown[] {
  const home = copilotHome(request, host);
  const dirs = projectDirs(request.cwd, host);
  const config = obj(parseJsonc(host.read(join(home, "config.json")) ?? ""));
  const hooks = [join(home, "hooks"), join(dirs[0], ".github", "hooks")]
    .flatMap((dir) => host.list(dir).sort().map((name) => join(dir, name)));
  const files = [
    join(home, "settings.json"),
    ...dirs.flatMap((dir) => PROJECT_SETTINGS.map((name) => join(dir, name))),
    ...hooks,
  ];
  return [
    Object.fromEntries(CONFIG_KEYS.map((key) => [key, config[key]])),
    ...files.map((file) => parseJsonc(host.read(file) ?? "")),
  ];
}

/** ACP ignores the sandbox and the project's opt-ins, and takes no effort for a custom model. */
export function serves(request: Request, host: Host): boolean {
  const { use, mode, trustProject, effort, extraArgs } = request;
  if (use === "oneOff" || trustProject || extraArgs?.length) return false;
  if (effort && host.env("COPILOT_PROVIDER_BASE_URL")) return false;
  return mode === "advisor" || !settings(request, host).some((file) => obj(file).sandbox);
}

export function dependsOn(request: Request, host: Host): unknown {
  const { sections } = projectInstructions(request, host);
  return [settings(request, host), userInstructions(request, host), sections];
}
