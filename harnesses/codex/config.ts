// Finds the configuration that Codex will load, and the project's that it will leave out.
import { join, resolve } from "node:path";
import type { Host, Json, Request } from "../definition.ts";
import { merge, obj, str, strings } from "../shared/json.ts";
import { ancestors } from "../shared/paths.ts";
import { isCheckout, mainCheckout } from "../shared/project.ts";
import { parseToml } from "../shared/toml.ts";

const COMMENT = /^[ \t]*#.*/gm;

/** One folder of configuration. */
export interface Layer {
  dir: string;
  config: Json;
  /** The text of its execpolicy files, without the lines that are comments. */
  rules: string;
  /** The folder of the project that it configures, unless it is the user's or the system's. */
  folder?: string;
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

export function codexHome(cwd: string, host: Host): string {
  return resolve(cwd, host.env("CODEX_HOME") || join(host.home() ?? "", ".codex"));
}

function isRoot(dir: string, marker: string, host: Host): boolean {
  return marker === ".git" ? isCheckout(dir, host) : host.realPath(join(dir, marker)) !== undefined;
}

export function readSettings({ cwd, os, trustProject }: Request, host: Host): Settings {
  const settings: Settings = { layers: [], config: {}, project: [], trusted: false };
  const add = (layer: Omit<Layer, "config" | "rules">, name = "config.toml") => {
    const { dir, loaded } = layer;
    const config = parseToml(host.read(join(dir, name)) ?? "");
    if (!config) settings.broken ??= join(dir, name);
    const rules = host.list(join(dir, "rules")).filter((file) => file.endsWith(".rules"))
      .map((file) => host.read(join(dir, "rules", file)) ?? "").join("\n").replace(COMMENT, "");
    settings.layers.push({ ...layer, config: config ?? {}, rules });
    if (loaded) settings.config = merge(settings.config, config);
  };

  const system = os === "windows"
    ? join(host.env("ProgramData") ?? "C:\\ProgramData", "OpenAI", "Codex")
    : "/etc/codex";
  const home = codexHome(cwd, host);
  const hasSystem = host.realPath(system) !== undefined;
  if (hasSystem) add({ dir: system, loaded: true });
  add({ dir: home, loaded: true });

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
  // A linked worktree has the trust of its main checkout.
  const inherited = trust.get(fold(root)) ?? trust.get(fold(mainCheckout(root, host)));
  for (const folder of settings.project) {
    settings.trusted = trustProject || (trust.get(fold(folder)) ?? inherited) === "trusted";
    const dir = join(folder, ".codex");
    const real = host.realPath(dir);
    if (real && real !== host.realPath(home)) add({ dir, folder, loaded: settings.trusted });
  }
  if (hasSystem) add({ dir: system, loaded: true }, "managed_config.toml");
  return settings;
}
