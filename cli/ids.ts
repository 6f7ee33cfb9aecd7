import { candidates, listHarnesses } from "../runner/registry.ts";
import { refuse, show } from "../runner/errors.ts";
import type { Candidate } from "../runner/candidates.ts";

function distance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, at) => at);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min(row[j] + Number(a[i] !== b[j]), row[j + 1] + 1, next[j] + 1));
    }
    row = next;
  }
  return row[b.length];
}

/** Reads ids as the library does, and suggests the nearest for one that is mistyped. */
export function resolveIds(ids: readonly string[]): Candidate[] {
  const all = listHarnesses();
  for (const [id] of ids.map((entry) => entry.split(":"))) {
    if (all.some((harness) => harness.id === id)) continue;
    const typed = id.toLowerCase().slice(0, 40);
    const [nearest] = all.map(({ id, binary, name }) => {
      const names = [id, binary, name.toLowerCase()];
      return { id, steps: Math.min(...names.map((known) => distance(typed, known))) };
    }).sort((a, b) => a.steps - b.steps);
    if (nearest.steps <= Math.min(2, typed.length - 1)) {
      refuse(`Unknown harness ${show(id)}. Did you mean ${nearest.id}?`);
    }
  }
  return candidates(ids);
}
