// Where Claude Code keeps its settings.
import { join, resolve } from "node:path";
import type { Host, Json } from "../definition.ts";
import { isObject, obj, parseJson } from "../shared/json.ts";
import { parseJsonc } from "../shared/jsonc.ts";
import { agentDir, isInside } from "../shared/paths.ts";
import { mainCheckout, projectDirs } from "../shared/project.ts";

/** One of a project's settings files. */
export interface SettingsFile {
  path: string;
  /** The folder that holds its `.claude`. */
  dir: string;
  /** Absent when the file is not a JSON object. */
  settings?: Json;
  /** Whether the bare CLI reads it from this working directory. */
  loaded: boolean;
}

/**
 * The files from the project's top down to `cwd`, the last of `dirs`, weakest first. The bare CLI reads those of `cwd`,
 * and the local one of the main checkout.
 */
export function projectSettings(dirs: readonly string[], host: Host): SettingsFile[] {
  const main = mainCheckout(dirs[0], host);
  const places = [
    ...dirs.map((dir) => ({ dir, name: "settings.json" })),
    ...[...new Set([main, ...dirs])].map((dir) => ({ dir, name: "settings.local.json" })),
  ];
  return places.flatMap(({ dir, name }) => {
    const path = join(dir, ".claude", name);
    const text = host.read(path)?.trim();
    if (!text || path === userSettingsPath(dirs.at(-1)!, host)) return [];
    const parsed = parseJsonc(text);
    const loaded = dir === dirs.at(-1) || dir === main && name === "settings.local.json";
    return { path, dir, settings: isObject(parsed) ? parsed : undefined, loaded };
  });
}

export function configDir(cwd: string, host: Host): string {
  return agentDir(host, cwd, "CLAUDE_CONFIG_DIR", ".claude");
}

function userSettingsPath(cwd: string, host: Host): string {
  return join(configDir(cwd, host), "settings.json");
}

/** What the CLI keeps for itself, such as trusted folders and MCP servers. */
export function userState(cwd: string, host: Host): Json {
  const file = join(agentDir(host, cwd, "CLAUDE_CONFIG_DIR", ""), ".claude.json");
  return obj(parseJson(host.read(file) ?? ""));
}

export function userSettings(cwd: string, host: Host): Json {
  return obj(parseJsonc(host.read(userSettingsPath(cwd, host)) ?? ""));
}

/** Whether the main checkout names `root` as its worktree. A `.git` file can claim any. */
function isOwnWorktree(root: string, host: Host): boolean {
  const gitDir = resolve(
    root,
    /^gitdir: *(.+)/.exec(host.read(join(root, ".git")) ?? "")?.[1] ?? "",
  );
  const back = host.read(join(gitDir, "gitdir"))?.trim();
  if (!back || !isInside(join(mainCheckout(root, host), ".git"), gitDir)) return false;
  return host.realPath(resolve(gitDir, back)) === join(root, ".git");
}

/** Whether the user accepted Claude Code's question about trusting this project. */
export function isTrusted(cwd: string, host: Host): boolean {
  const projects = obj(userState(cwd, host).projects);
  const dirs = projectDirs(cwd, host);
  const main = mainCheckout(dirs[0], host);
  if (main !== dirs[0] && isOwnWorktree(dirs[0], host)) dirs.push(main);
  return dirs.some((dir) =>
    [dir, dir.replaceAll("\\", "/")].some((key) =>
      obj(projects[key]).hasTrustDialogAccepted === true
    )
  );
}
