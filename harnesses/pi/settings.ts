import { join } from "node:path";
import type { Host, Json, Request } from "../definition.ts";
import { obj, parseJson, strings } from "../shared/json.ts";
import { agentDir, ancestors } from "../shared/paths.ts";

const DEFAULT_TOOLS = ["read", "bash", "edit", "write"];

export function userDirOf({ cwd }: Request, host: Host): string {
  return agentDir(host, cwd, "PI_CODING_AGENT_DIR", ".pi/agent");
}

export function readJson(dir: string, name: string, host: Host): Json {
  return obj(parseJson(host.read(join(dir, name))?.trim() ?? ""));
}

function trusts({ mode, cwd, trustProject }: Request, userDir: string, host: Host): boolean {
  if (trustProject || mode !== "agent") return trustProject;
  const saved = readJson(userDir, "trust.json", host);
  const decision = ancestors(host.realPath(cwd) ?? cwd).map((dir) => saved[dir])
    .find((value) => typeof value === "boolean");
  return decision ?? readJson(userDir, "settings.json", host).defaultProjectTrust === "always";
}

/** The configuration folders that count in this run, strongest first. */
export function configDirs(request: Request, host: Host): string[] {
  const userDir = userDirOf(request, host);
  return trusts(request, userDir, host) ? [join(request.cwd, ".pi"), userDir] : [userDir];
}

/** The tools that the settings in `dirs` give a new session. */
export function defaultTools(dirs: readonly string[], host: Host): string[] {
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
  return [...tools].filter((name) => /^[\w-]+$/.test(name));
}

/** A path from a setting, with its `~` expanded. */
export function withHome(path: string, host: Host): string {
  return path.replace(/^~(?=$|[/\\])/, () => host.home() ?? "~");
}
