import type { Environment } from "../../harnesses/types.ts";
import { allowed, readEnv } from "../runtime/permissions.ts";

/** Names the harness that started a process, so that it cannot start another. */
export const PARENT_VARIABLE = "AGNTN_HARNESSES_PARENT";
/** Holds the mark by which a run's processes are found. */
export const MARK_VARIABLE = "AGNTN_HARNESSES_RUN";

// Under a scoped --allow-run, Deno refuses to spawn while one of these has a value.
const LOADER_VARIABLES = [
  ...["LIBRARY_PATH", "PRELOAD", "AUDIT", "RUN_PATH"].map((name) => `LD_${name}`),
  ...["LIBRARY_PATH", "FALLBACK_LIBRARY_PATH", "FRAMEWORK_PATH", "INSERT_LIBRARIES"]
    .map((name) => `DYLD_${name}`),
];

/** The value that `name` will have in a child started with `changes`. */
export function childEnv(changes: Environment | undefined, name: string): string | undefined {
  // Windows ignores the case of names, and usually spells this one "Path".
  const key = Deno.build.os === "windows"
    ? Object.keys(changes ?? {}).findLast((key) => key.toUpperCase() === name) ?? name
    : name;
  return changes && Object.hasOwn(changes, key) ? changes[key] : readEnv(name);
}

/** Turns changes into spawn options. Without --allow-env, a variable is emptied, not removed. */
export function spawnEnv(changes: Environment): { env: Record<string, string>; clearEnv: boolean } {
  const env: Record<string, string> = {};
  if (!allowed("run")) { for (const name of LOADER_VARIABLES) env[name] = ""; }
  const removed = new Set<string>();
  for (const [name, value] of Object.entries(changes)) {
    if (value !== undefined) env[name] = value;
    else if (!allowed("env")) env[name] = "";
    else if (Deno.env.has(name)) removed.add(name);
  }
  if (removed.size === 0) return { env, clearEnv: false };
  const kept = Object.entries(Deno.env.toObject()).filter(([name]) => !removed.has(name));
  return { env: { ...Object.fromEntries(kept), ...env }, clearEnv: true };
}
