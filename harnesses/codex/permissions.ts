// --sandbox discards a permission profile with its deny entries. This builds a profile that has the
// mode's access and keeps them.
import { join, parse } from "node:path";
import type { Json, Request } from "../definition.ts";
import { isObject, merge, obj, str, strings } from "../shared/json.ts";
import { mapValues, type Settings } from "./config.ts";

const WORKSPACE = ":workspace_roots";
const GLOB = /[*?[\]]/g;
const NAMES_GIT = /["/\\]\.git[/\\]*(\*\*)?"/;

const isDenial = (access: unknown) => access === "deny" || access === "none";

/** The profile that `config` selects, laid over its parents. `extends` is left on a built-in. */
function selected(config: Json): Json {
  const profiles = obj(config.permissions);
  const chain: Json[] = [];
  let name = str(config.default_permissions) ?? ":read-only";
  for (let next = profiles[name]; isObject(next) && !chain.includes(next); next = profiles[name]) {
    chain.unshift(next);
    name = str(next.extends) ?? "";
  }
  return merge(...chain, { extends: name || undefined });
}

/** Changes each access in a filesystem table, and drops those for which `map` gives nothing. */
function mapAccess(filesystem: unknown, map: (access: unknown) => unknown): Json {
  return mapValues(filesystem, (entry) => {
    if (!isObject(entry)) return map(entry);
    const nested = mapValues(entry, map);
    return Object.keys(nested).length > 0 ? nested : undefined;
  });
}

function denials(config: Json): Json {
  return mapAccess(selected(config).filesystem, (access) => isDenial(access) ? access : undefined);
}

/** Merges filesystem tables, in which `path = access` is short for `path = { "." = access }`. */
function overlay(...tables: Json[]): Json {
  return mapValues(merge(...tables), (_, path) => {
    const entries = tables.filter((table) => Object.hasOwn(table, path)).map((table) =>
      table[path]
    );
    if (!entries.some(isObject)) return entries.at(-1);
    return entries.find(isDenial) ??
      merge(...entries.map((entry) => isObject(entry) ? entry : { ".": entry }));
  });
}

export function profileName({ nonce }: Request): string {
  return `harnesses-${nonce}`;
}

/** A denial in the workspace, as an absolute pattern that holds from any folder below `folder`. */
function anchored(denied: Json, folder: string): Json {
  // Codex has no escape for these characters, and each is matched by a wildcard.
  const base = folder.replace(GLOB, "?");
  const paths = Object.entries(obj(denied[WORKSPACE])).filter(([path]) => path !== ".");
  return Object.fromEntries(paths.map(([path, access]) => [join(base, path), access]));
}

/** Each layer's choice counts, loaded or not, so that none can lift the denials of another. */
function allDenials({ layers, config, project }: Settings): Json {
  return overlay(...layers.flatMap((layer) => {
    const denied = denials(merge({ permissions: config.permissions }, layer.config));
    // Codex takes the working directory for the workspace.
    const folder = layer.folder ?? project[0];
    return folder === project.at(-1) ? [denied] : [denied, anchored(denied, folder)];
  }));
}

/** A profile ignores `[sandbox_workspace_write]`, so this says the same in its terms. */
function plainAccess({ sandbox_workspace_write }: Json): Json {
  const { writable_roots, exclude_slash_tmp, exclude_tmpdir_env_var } = obj(
    sandbox_workspace_write,
  );
  return {
    ...Object.fromEntries(strings(writable_roots).map((dir) => [dir, "write"])),
    ...exclude_slash_tmp ? { ":slash_tmp": "read" } : {},
    ...exclude_tmpdir_env_var ? { ":tmpdir": "read" } : {},
  };
}

/** What a run needs of its profile besides the user's own entries. */
export interface Needs {
  /** Keeps a command that a rule allows inside the sandbox, as Codex does once any path is denied. */
  confine: boolean;
  /** More access for an agent, by absolute path. */
  grants: Json;
}

/** The profile of one run. */
export interface Profile {
  table: Json;
  /** Whether it holds a restriction, and not only grants. */
  restricts: boolean;
}

/** The profile for this run, or nothing when the plain sandbox does the same. */
export function profileFor(
  request: Request,
  settings: Settings,
  needs: Needs,
): Profile | undefined {
  const own = selected(settings.config);
  const filesystem = obj(own.filesystem);
  const denied = overlay(
    needs.confine ? { [`${parse(request.cwd).root}harnesses-no-such-path`]: "deny" } : {},
    allDenials(settings),
  );
  const narrow = own.extends === undefined;
  const restricts = narrow || Object.keys({ ...filesystem, ...denied }).length > 0;
  // A user who names .git in a profile has decided who may write there.
  const isDecided = NAMES_GIT.test(JSON.stringify([filesystem, denied]));
  const isSpelled = Object.keys(needs.grants).every((path) => path.search(GLOB) < 0);
  const grants = isDecided || !isSpelled ? {} : needs.grants;
  if (!restricts && Object.keys(grants).length === 0) return;

  const readOnly = request.mode === "readOnly";
  const needed = {
    [WORKSPACE]: { ".": readOnly ? "read" : "write" },
    ...Object.fromEntries(request.addDirs.map((dir) => [dir, "read"])),
  };
  const table = {
    extends: narrow ? undefined : readOnly ? ":read-only" : ":workspace",
    workspace_roots: own.workspace_roots,
    filesystem: overlay(
      readOnly || settings.config.default_permissions ? {} : plainAccess(settings.config),
      grants,
      mapAccess(filesystem, (access) => readOnly && access === "write" ? "read" : access),
      narrow ? needed : {},
      denied,
    ),
    network: readOnly ? { enabled: false } : merge(own.network, { enabled: true }),
  };
  return { table, restricts };
}
