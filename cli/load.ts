import { type Candidate, splitId } from "../runner/candidates.ts";
import { knownIds, loadHarness } from "../runner/known.ts";

/** Like `resolveIds`, but loads only the definitions that are named, unless one is mistyped. */
export async function loadIds(ids: readonly string[]): Promise<Candidate[]> {
  const named = ids.map(splitId);
  if (named.length === 0 || !named.every(({ id }) => knownIds().includes(id))) {
    return (await import("./ids.ts")).resolveIds(ids);
  }
  return await Promise.all(
    named.map(async ({ id, model }) => ({ harness: await loadHarness(id), model })),
  );
}
