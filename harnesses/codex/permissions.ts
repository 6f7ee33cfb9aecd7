// --sandbox discards a permission profile with its deny entries. This builds a profile that has the
// mode's access and keeps them.
import { parse } from "node:path";
import type { Json, Request } from "../definition.ts";
import { isObject, merge, obj, str } from "../shared/json.ts";
import { mapValues, type Settings } from "./config.ts";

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

/**
 * The profile for this run, or nothing when the plain sandbox loses no restriction. `confine` keeps
 * a command that a rule allows inside the sandbox, as Codex does once any path is denied.
 */
export function profileFor(
  request: Request,
  { layers, config }: Settings,
  confine: boolean,
): Json | undefined {
  const own = selected(config);
  const filesystem = obj(own.filesystem);
  // Each layer's choice counts, loaded or not, so that none can lift the denials of another.
  const denied = overlay(
    confine ? { [`${parse(request.cwd).root}harnesses-no-such-path`]: "deny" } : {},
    ...layers.map((layer) => denials(merge({ permissions: config.permissions }, layer.config))),
  );
  const narrow = own.extends === undefined;
  if (!narrow && Object.keys({ ...filesystem, ...denied }).length === 0) return;

  const readOnly = request.mode === "readOnly";
  const needed = {
    ":workspace_roots": { ".": readOnly ? "read" : "write" },
    ...Object.fromEntries(request.addDirs.map((dir) => [dir, "read"])),
  };
  return {
    extends: narrow ? undefined : readOnly ? ":read-only" : ":workspace",
    workspace_roots: own.workspace_roots,
    filesystem: overlay(
      mapAccess(filesystem, (access) => readOnly && access === "write" ? "read" : access),
      narrow ? needed : {},
      denied,
    ),
    network: readOnly ? { enabled: false } : merge(own.network, { enabled: true }),
  };
}
