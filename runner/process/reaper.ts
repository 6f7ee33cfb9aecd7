// What the watchdog becomes when its host has died: ends the host's runs and removes their files.
import { basename, dirname, join } from "node:path";
import { platform } from "./platform.ts";
import { Tree } from "./tree.ts";

/** Imported, so that every way of packaging carries this module along. */
export const REAPER_URL: string = import.meta.url;

async function reap(id: string, scratchPrefix: string, state: string): Promise<void> {
  const [next, ...entries] = state.split(" ");
  const runs = new Map(entries.map((entry) => entry.split(":") as [string, string]));
  const marked = new Tree(undefined, (mark) => {
    const [owner, run] = mark.split(".");
    return owner === id && (runs.has(run) || Number(run) >= Number(next));
  });
  const rooted = [...runs.values()].filter(Boolean).map((pid) => new Tree(+pid, () => false));
  await Promise.allSettled([marked, ...rooted].map((tree) => platform().sweep(tree, false)));
  if (!scratchPrefix) return;
  for (const { name } of Deno.readDirSync(dirname(scratchPrefix))) {
    if (!name.startsWith(basename(scratchPrefix))) continue;
    Deno.removeSync(join(dirname(scratchPrefix), name), { recursive: true });
  }
}

if (import.meta.main) reap(Deno.args[0], Deno.args[1], Deno.args[2]);
