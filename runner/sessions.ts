// A CLI keeps one history for a session. Two runs that add to it at once would lose a turn.
import type { HarnessDefinition } from "../harnesses/definition.ts";
import type { InvokeOptions } from "../harnesses/types.ts";
import { refuse, show } from "./errors.ts";

const busy = new Set<string>();
/** For each session that a waiting process has in memory, how to say that its copy is old. */
const watchers = new Map<string, Set<() => void>>();

function keyOf({ id }: HarnessDefinition, { binary, resume }: InvokeOptions): string {
  return JSON.stringify([id, binary, resume?.toLowerCase()]);
}

/** Claims the session that `options` resume, for one turn. `own` is the claimer's own watcher. */
export function claimSession(
  definition: HarnessDefinition,
  options: InvokeOptions,
  own?: () => void,
): Disposable | undefined {
  if (options.resume === undefined) return;
  const key = keyOf(definition, options);
  if (busy.has(key)) {
    refuse(`Session ${show(options.resume)} is in use by another run: await that one first`);
  }
  busy.add(key);
  return {
    [Symbol.dispose]() {
      busy.delete(key);
      for (const watcher of watchers.get(key) ?? []) if (watcher !== own) watcher();
    },
  };
}

/** Calls `watcher` after each turn that another run adds to the session that `options` resume. */
export function watchSession(
  definition: HarnessDefinition,
  options: InvokeOptions,
  watcher: () => void,
): Disposable {
  const key = keyOf(definition, options);
  const all = watchers.get(key) ?? new Set();
  watchers.set(key, all.add(watcher));
  return {
    [Symbol.dispose]() {
      all.delete(watcher);
      if (all.size === 0) watchers.delete(key);
    },
  };
}
