// Finds and reads the configuration files that OpenCode would load.
import { join, parse } from "node:path";
import type { Host, Json, Request } from "../definition.ts";
import { defined, isObject, parseJson } from "../shared/json.ts";
import { parseJsonc } from "../shared/jsonc.ts";
import { ancestors, filesIn } from "../shared/paths.ts";
import { repositoryRoot } from "../shared/project.ts";

/** One source of configuration. `config` is absent when the source cannot be parsed. */
export interface Source {
  name: string;
  config?: Json;
}

export const INLINE = "OPENCODE_CONFIG_CONTENT";

const FILES = ["opencode.json", "opencode.jsonc"];
const AGENT_FOLDERS = ["agent", "agents", "mode", "modes"];
const CODE_FOLDERS = ["plugin", "plugins", "tool", "tools"];

/** Placeholders in strings are left to OpenCode. One that stands for a whole value is filled in. */
export function source(name: string, text: string | undefined, host: Host): Source[] {
  if (!text?.trim()) return [];
  const fill = (placeholder: string, variable: string) => {
    const value = host.env(variable) ?? "";
    return parseJson(value) === undefined ? placeholder : value;
  };
  const config = parseJsonc(text) ?? parseJsonc(text.replace(/\{env:(\w+)\}/g, fill));
  return [isObject(config) ? { name, config } : { name }];
}

function sourcesIn(dirs: readonly string[], host: Host, names = FILES): Source[] {
  return dirs.flatMap((dir) => names.map((name) => join(dir, name)))
    .flatMap((path) => source(path, host.read(path), host));
}

/** OpenCode's folder of one kind. It follows XDG on every system. */
export function xdgDir(kind: "config" | "cache", host: Host): string {
  const base = host.env(`XDG_${kind.toUpperCase()}_HOME`) || join(host.home() ?? "", `.${kind}`);
  return join(base, "opencode");
}

/** The folders, other than the XDG one, that hold the user's own configuration. */
function userDirs(host: Host): string[] {
  const home = host.home();
  return [home && join(home, ".opencode"), host.env("OPENCODE_CONFIG_DIR")]
    .flatMap((dir) => dir && host.realPath(dir) || []);
}

function managedDir(os: string, host: Host): string {
  if (os === "windows") return join(host.env("ProgramData") || "C:\\ProgramData", "opencode");
  return os === "darwin" ? "/Library/Application Support/opencode" : "/etc/opencode";
}

/** The user's and the administrator's sources, weakest first. */
export function userSources(os: string, host: Host): Source[] {
  const named = host.env("OPENCODE_CONFIG");
  const rules = host.env("OPENCODE_PERMISSION");
  return [
    ...sourcesIn([xdgDir("config", host)], host, ["config.json", ...FILES]),
    ...named ? source(named, host.read(named), host) : [],
    ...sourcesIn(userDirs(host), host),
    ...source(INLINE, host.env(INLINE), host),
    ...sourcesIn([managedDir(os, host)], host),
    ...source("OPENCODE_PERMISSION", rules && `{"permission":${rules}}`, host),
  ];
}

/** Where OpenCode stops looking for a project's files, and where `read` patterns start. */
export function worktree(dir: string, host: Host): string {
  return repositoryRoot(dir, host) ?? parse(dir).root;
}

/** `dir` and the folders above it in its worktree, nearest first. */
export function projectDirs(dir: string, host: Host): string[] {
  const dirs = ancestors(dir);
  return dirs.slice(0, dirs.indexOf(worktree(dir, host)) + 1);
}

function dotDirs(dirs: readonly string[], host: Host): string[] {
  const own = userDirs(host);
  return dirs.map((dir) => join(dir, ".opencode")).filter((dir) => {
    return host.realPath(dir) && !own.includes(dir);
  });
}

/** The project's sources in `dirs`, weakest first. */
export function projectSources(dirs: readonly string[], host: Host): Source[] {
  return sourcesIn([...dirs.toReversed(), ...dotDirs(dirs, host)], host);
}

/**
 * The rules in the project's Markdown files for the agents in `names`, as YAML. The other keys are
 * left out, since OpenCode takes a description that is not YAML.
 */
export function agentFrontMatter(
  dirs: readonly string[],
  names: readonly string[],
  host: Host,
): string[] {
  const files = dotDirs(dirs, host).flatMap((dot) => AGENT_FOLDERS.map((name) => join(dot, name)))
    .flatMap((dir) => host.list(dir).map((name) => join(dir, name)));
  return files.filter((file) => file.endsWith(".md")).flatMap((file) => {
    const text = host.read(file)?.replaceAll("\r\n", "\n") ?? "";
    const yaml = /^---.*\n([^]*?)^---/my.exec(text)?.[1] ?? "";
    const name = /^name: *["']?([^"'\n]*)/m.exec(yaml)?.[1].trim() ?? parse(file).name;
    const rules = yaml.split(/^(?=[^\s#}])/m).filter((key) =>
      /^["']?(permission|tools)\b/.test(key)
    );
    return names.includes(name) && rules.length > 0 ? rules.join("") : [];
  });
}

/** What OpenCode would write in the project as it loads the configuration in `dirs`, if anything. */
export function firstWrite(dirs: readonly string[], host: Host): string | undefined {
  const unmarked = projectSources(dirs, host).find(({ config }) => !config?.$schema);
  if (unmarked) return `add $schema to ${unmarked.name}`;
  const missing = dotDirs(dirs, host)
    .flatMap((dir) => [join(dir, ".gitignore"), join(dir, "node_modules")])
    .find((path) => !host.realPath(path));
  return missing && `create ${missing}`;
}

/**
 * A file or folder from which a run in `dir` would import a project's plugins. The search goes past
 * `.git`, as OpenCode's does when that is not a working repository.
 */
export function findPlugins(dir: string, host: Host): string | undefined {
  const dirs = ancestors(dir);
  const folder = dotDirs(dirs, host).flatMap((dot) => [join(dot, "plugin"), join(dot, "plugins")])
    .find((path) => host.list(path).some((name) => /\.[jt]s$/i.test(name)));
  const lists = (value: unknown) => Array.isArray(value) && value.length > 0;
  return folder ?? projectSources(dirs, host)
    .find(({ config }) => !config || lists(config.plugin) || lists(config.plugins))?.name;
}

/** What a process reads only as it starts. It reads instructions again for each request. */
export function startupFiles({ cwd, os }: Request, host: Host): unknown {
  const dirs = projectDirs(host.realPath(cwd) ?? cwd, host);
  // OpenCode adds `$schema` to a file by itself, and may create one that holds nothing else.
  const configs = [...userSources(os, host), ...projectSources(dirs, host)]
    .map(({ name, config }) => config ? defined({ ...config, $schema: undefined }) : { name })
    .filter((config) => Object.keys(config).length > 0);
  const files = [xdgDir("config", host), ...userDirs(host), ...dotDirs(dirs, host)]
    .flatMap((dir) => [...AGENT_FOLDERS, ...CODE_FOLDERS].map((name) => join(dir, name)))
    .flatMap((dir) => filesIn(dir, host));
  return [configs, files.map((file) => [file, host.read(file)])];
}

/** Whether `text` fits a pattern in which `*` and `?` are the only special characters. */
export function fits(text: string, pattern: string): boolean {
  let [at, step, star, retry] = [0, 0, -1, 0];
  while (at < text.length) {
    if (pattern[step] === "*") [star, retry] = [++step, at];
    else if (pattern[step] === "?" || pattern[step] === text[at]) [at, step] = [at + 1, step + 1];
    else if (star < 0) return false;
    else [at, step] = [++retry, star];
  }
  return /^\**$/.test(pattern.slice(step));
}
