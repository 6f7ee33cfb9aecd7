import { join } from "node:path";
import type { Host, Preparation, Request } from "../definition.ts";
import { CONTEXT_FILES, systemAdditions } from "../protocols/pi_context.ts";
import { resumeRefusal } from "../protocols/pi_input.ts";
import { isStray } from "../shared/instructions.ts";
import { isObject, obj, parseJson } from "../shared/json.ts";
import { agentDir } from "../shared/paths.ts";
import { projectRoot } from "../shared/project.ts";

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

/** What an advisor would do to the project, or take from outside it, with no flag against that. */
function hazard(dir: string, request: Request, host: Host): string | undefined {
  const has = (name: string) => host.realPath(join(dir, name)) !== undefined;
  if (has("commands") && !has("prompts")) {
    return `would rename ${join(dir, "commands")}; rename it to prompts yourself`;
  }
  const settings = join(dir, "settings.json");
  if (obj(parseJson(host.read(settings)?.trim() ?? "")).sessionDir) {
    return `would save its session where ${settings} says; remove sessionDir there`;
  }
  const root = projectRoot(request.cwd, host);
  const stray = ["SYSTEM.md", "APPEND_SYSTEM.md"].map((name) => join(dir, name))
    .find((path) => isStray(path, root, host));
  return stray && `would send the file that ${stray} links to; remove that link`;
}

function advisorRefusal(request: Request, userDir: string, host: Host): string | undefined {
  const dir = join(request.cwd, CONFIG_DIR);
  if (request.mode !== "advisor" || host.realPath(dir) === host.realPath(userDir)) return;
  const code = !request.trustProject && projectCode(dir, host);
  const reason = code
    ? `would run the project's code from ${code}; pass trustProject`
    : hazard(dir, request, host);
  return reason && `${reason}, or set cwd to another directory`;
}

export function prepare(request: Request, host: Host): Preparation {
  const userDir = agentDir(host, request.cwd, "PRIME_AGENT_CODING_AGENT_DIR", CONFIG_DIR);
  const refusal = advisorRefusal(request, userDir, host) ?? resumeRefusal(request);
  if (refusal) return { refusal };
  const dirs = [join(request.cwd, CONFIG_DIR), userDir];
  return systemAdditions(request, host, { userDir, dirs, names: CONTEXT_FILES });
}
