// The restricted modes stay warm over ACP. An agent resumes for each turn: there, ACP would hold a
// turn open for as long as a background command runs.
import { join } from "node:path";
import type { Host, Json, Request } from "../definition.ts";
import { obj } from "../shared/json.ts";
import { parseJsonc } from "../shared/jsonc.ts";
import { filesIn } from "../shared/paths.ts";
import { mainCheckout, projectDirs } from "../shared/project.ts";
import { projectInstructions, userInstructions } from "./instructions.ts";
import { copilotHome } from "./session_log.ts";

const PROJECT_SETTINGS = [".github/copilot", ".claude"]
  .flatMap((dir) => [`${dir}/settings.json`, `${dir}/settings.local.json`]);
/** The keys of `config.json` that bear on a run. Copilot keeps its own notes in the others. */
const CONFIG_KEYS = ["trustedFolders", "sandbox", "hooks", "model"];

interface Setup {
  user: Json[];
  project: Json[];
  /** The names in the project's folders of hooks. */
  projectHooks: string[];
}

function setup(request: Request, host: Host): Setup {
  const read = (file: string) => obj(parseJsonc(host.read(file) ?? ""));
  const home = copilotHome(request, host);
  const own = projectDirs(request.cwd, host);
  const dirs = [...new Set([mainCheckout(own[0], host), ...own, ...request.addDirs])];
  const config = read(join(home, "config.json"));
  const hooks = filesIn(join(home, "hooks"), host);
  return {
    user: [
      Object.fromEntries(CONFIG_KEYS.map((key) => [key, config[key]])),
      ...[join(home, "settings.json"), ...hooks].map(read),
    ],
    project: dirs.flatMap((dir) => PROJECT_SETTINGS.map((name) => read(join(dir, name)))),
    projectHooks: dirs.flatMap((dir) => host.list(join(dir, ".github", "hooks"))),
  };
}

/**
 * ACP runs the hooks of a project that is not trusted, and ignores the sandbox, the project's opt-ins
 * and `--no-custom-instructions`. It also takes no effort for a custom model.
 */
export function serves(request: Request, host: Host): boolean {
  const { use, mode, trustProject, effort, extraArgs } = request;
  if (use === "oneOff" || trustProject || extraArgs?.length) return false;
  if (effort && host.env("COPILOT_PROVIDER_BASE_URL")) return false;
  const { user, project, projectHooks } = setup(request, host);
  if (projectHooks.length > 0 || project.some((file) => file.hooks || file.enabledPlugins)) {
    return false;
  }
  if (mode === "readOnly" && [...user, ...project].some(({ sandbox }) => sandbox)) return false;
  return projectInstructions(request, host).strays.length === 0;
}

export function dependsOn(request: Request, host: Host): unknown {
  const { sections } = projectInstructions(request, host);
  return [setup(request, host), userInstructions(request, host), sections];
}
