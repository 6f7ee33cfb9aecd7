import { join } from "node:path";
import type { Host, Preparation, Request } from "../definition.ts";
import { isObject, parseJson } from "../shared/json.ts";
import { resumeRefusal } from "../protocols/pi_input.ts";
import { agentDir, mentionDirs } from "../shared/paths.ts";
import { keepAppended } from "../protocols/pi_flags.ts";

const CONFIG_DIR = ".prime/agent";

/** The settings that load code or name a command. A package is installed, scripts and all. */
const CODE_SETTINGS = ["extensions", "packages", "npmCommand"];

/** The CLI has no trust step, and no flag that leaves out a project's code but keeps the user's. */
function projectCode(dir: string, host: Host): string | undefined {
  const extensions = join(dir, "extensions");
  if (host.list(extensions).length > 0) return extensions;
  const path = join(dir, "settings.json");
  const settings = parseJson(host.read(path)?.trim() || "{}");
  // What cannot be read here might be read there.
  if (!isObject(settings)) return path;
  const isSet = (key: string) => JSON.stringify(settings[key] ?? []) !== "[]";
  return CODE_SETTINGS.some(isSet) ? path : undefined;
}

export function prepare(request: Request, host: Host): Preparation {
  const userDir = agentDir(host, request.cwd, "PRIME_AGENT_CODING_AGENT_DIR", CONFIG_DIR);
  const projectDir = join(request.cwd, CONFIG_DIR);
  const guarded = request.mode === "advisor" && !request.trustProject &&
    host.realPath(projectDir) !== host.realPath(userDir);
  const code = guarded && projectCode(projectDir, host);
  if (code) {
    return {
      refusal: `would run the project's code from ${code}; ` +
        "pass trustProject, or set cwd to another directory",
    };
  }
  const system = mentionDirs(request);
  const args = system || request.system ? keepAppended([projectDir, userDir], host) : [];
  return { refusal: resumeRefusal(request), system, args };
}
