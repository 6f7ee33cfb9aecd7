// What the watchdog becomes when its host has died: ends the host's runs and removes their files.
import { readdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { platform } from "./platform.ts";
import { EVERYTHING } from "./scope.ts";
import { Tree } from "./tree.ts";

/** Imported, so that every way of publishing the source carries this module along. */
export const REAP_URL: string = import.meta.url;

/** What is fixed when a watchdog starts. */
export interface Ward {
  /** How the marks of its runs begin. */
  id: string;
  scratchPrefix: string;
}

/** What the host last reported. */
export interface WardState {
  /** Runs from this number on began after the report. */
  next: number;
  runs: [run: number, root: number | null, descendants: Tree["descendants"]][];
  services: string[];
}

export async function reap({ id, scratchPrefix }: Ward, state?: WardState): Promise<void> {
  const { next = 0, runs = [], services = [] } = state ?? {};
  const isUnreported = (mark: string) => {
    const [owner, run] = mark.split(".");
    return owner === id && Number(run) >= next;
  };
  const trees = runs.map(([run, root, descendants]) => {
    const tree = new Tree(root ?? undefined, (mark) => mark === `${id}.${run}`, services);
    tree.recall(descendants);
    return tree;
  });
  trees.push(new Tree(undefined, isUnreported, services));
  await Promise.allSettled(trees.map((tree) => platform().sweep(tree, EVERYTHING)));
  if (!scratchPrefix) return;
  for (const name of readdirSync(dirname(scratchPrefix))) {
    if (!name.startsWith(basename(scratchPrefix))) continue;
    rmSync(join(dirname(scratchPrefix), name), { recursive: true, force: true });
  }
}
