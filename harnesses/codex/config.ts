// Finds the configuration that Codex will load, and the project's that it will leave out.
import { dirname, join, resolve } from "node:path";
import type { Host, Json, Request } from "../definition.ts";
import { merge, obj, str, strings } from "../shared/json.ts";
import { ancestors } from "../shared/paths.ts";
import { parseToml } from "../shared/toml.ts";

/** One folder of configuration. */
export interface Layer {
  dir: string;
  config: Json;
  /** The text of its execpolicy files. */
  rules: string;
  /** False for a project that is not trusted. */
  loaded: boolean;
}

export interface Settings {
  /** Weakest first. */
  layers: Layer[];
  /** The loaded layers as one. */
  config: Json;
  /** The project's folders, from its root down to the working directory. */
  project: string[];
  /** Whether the project's code may run. */
  trusted: boolean;
  /** A file that is not TOML. */
  broken?: string;
}

export function mapValues(table: unknown, map: (value: unknown, key: string) => unknown): Json {
  const entries = Object.entries(obj(table)).map(([key, value]) => [key, map(value, key)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function isRoot(dir: string, marker: string, host: Host): boolean {
  const path = join(dir, marker);
  if (!host.realPath(path)) return false;
  // A sandbox can leave an empty .git folder behind.
  return marker !== ".git" || (host.read(path) ?? host.read(join(path, "HEAD"))) !== undefined;
}

/** A linked worktree has the trust of its main checkout. */
function mainCheckout(root: string, host: Host): string {
  const link = /^gitdir: *(.+)[/\\]worktrees[/\\]/.exec(host.read(join(root, ".git")) ?? "");
  return link ? dirname(resolve(root, link[1])) : root;
}

export function readSettings({ cwd, os, trustProject }: Request, host: Host): Settings {
  const settings: Settings = { layers: [], config: {}, project: [], trusted: false };
  const add = (dir: string, loaded: boolean, name = "config.toml") => {
    const config = parseToml(host.read(join(dir, name)) ?? "");
    if (!config) settings.broken ??= join(dir, name);
    const rules = host.list(join(dir, "rules")).filter((file) => file.endsWith(".rules"))
      .map((file) => host.read(join(dir, "rules", file)) ?? "").join("\n");
    settings.layers.push({ dir, config: config ?? {}, rules, loaded });
    if (loaded) settings.config = merge(settings.config, config);
  };

  const system = os === "windows"
    ? join(host.env("ProgramData") ?? "C:\\ProgramData", "OpenAI", "Codex")
    : "/etc/codex";
  const home = resolve(cwd, host.env("CODEX_HOME") || join(host.home() ?? "", ".codex"));
  const hasSystem = host.realPath(system) !== undefined;
  if (hasSystem) add(system, true);
  add(home, true);

  const { project_root_markers = [".git"], projects } = settings.config;
  const markers = strings(project_root_markers);
  const above = ancestors(host.realPath(cwd) ?? cwd);
  const depth = above.findIndex((dir) => markers.some((marker) => isRoot(dir, marker, host)));
  settings.project = above.slice(0, Math.max(depth, 0) + 1).reverse();
  const [root] = settings.project;
  const fold = (path: string) => os === "windows" ? path.toLowerCase() : path;
  const trust = new Map(
    Object.entries(obj(projects)).map(([path, entry]) => [fold(path), str(obj(entry).trust_level)]),
  );
  const inherited = trust.get(fold(root)) ?? trust.get(fold(mainCheckout(root, host)));
  for (const dir of settings.project) {
    settings.trusted = trustProject || (trust.get(fold(dir)) ?? inherited) === "trusted";
    const folder = join(dir, ".codex");
    const real = host.realPath(folder);
    if (real && real !== host.realPath(home)) add(folder, settings.trusted);
  }
  if (hasSystem) add(system, true, "managed_config.toml");
  return settings;
}
