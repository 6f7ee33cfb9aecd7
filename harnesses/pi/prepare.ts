import { join } from "node:path";
import type { Host, Json, Preparation, Request } from "../definition.ts";
import { obj, parseJson, strings } from "../shared/json.ts";
import { agentDir, ancestors, mentionDirs } from "../shared/paths.ts";
import { keepAppended } from "../protocols/pi_flags.ts";
import { resumeRefusal } from "../protocols/pi_input.ts";

const DEFAULT_TOOLS = ["read", "bash", "edit", "write"];

function readJson(dir: string, name: string, host: Host): Json {
  return obj(parseJson(host.read(join(dir, name))?.trim() ?? ""));
}

function trusts({ mode, cwd, trustProject }: Request, userDir: string, host: Host): boolean {
  if (trustProject || mode !== "agent") return trustProject;
  const saved = readJson(userDir, "trust.json", host);
  const decision = ancestors(host.realPath(cwd) ?? cwd).map((dir) => saved[dir])
    .find((value) => typeof value === "boolean");
  return decision ?? readJson(userDir, "settings.json", host).defaultProjectTrust === "always";
}

/**
 * A resumed session keeps the tools of its last turn, which may have been an advisor's. This adds
 * those that the settings in `dirs`, strongest first, would give a new session.
 */
function restoreTools(dirs: readonly string[], host: Host): string[] {
  let tools = new Set(DEFAULT_TOOLS);
  for (const dir of dirs.toReversed()) {
    const { defaultTools } = readJson(dir, "settings.json", host);
    if (defaultTools === undefined) continue;
    const entries = strings(defaultTools);
    const names = entries.filter((entry) => !/^[+-]/.test(entry));
    if (names.length > 0 || entries.length === 0) tools = new Set(names);
    for (const entry of entries) {
      if (entry.startsWith("+")) tools.add(entry.slice(1));
      else if (entry.startsWith("-")) tools.delete(entry.slice(1));
    }
  }
  const added = [...tools].filter((name) => /^[\w-]+$/.test(name)).map((name) => `+${name}`);
  return added.length > 0 ? ["--tools", added.join()] : [];
}

export function prepare(request: Request, host: Host): Preparation {
  const refusal = resumeRefusal(request);
  const system = mentionDirs(request);
  const appends = system || request.system;
  const widens = request.resume && request.mode === "agent";
  if (refusal || !appends && !widens) return { refusal };
  const userDir = agentDir(host, request.cwd, "PI_CODING_AGENT_DIR", ".pi/agent");
  const dirs = trusts(request, userDir, host) ? [join(request.cwd, ".pi"), userDir] : [userDir];
  const args = [
    ...widens ? restoreTools(dirs, host) : [],
    ...appends ? keepAppended(dirs, host) : [],
  ];
  return { system, args };
}
