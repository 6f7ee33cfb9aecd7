// Loading all the definitions takes longer than the rest of a command's start.
import type { HarnessDefinition } from "../harnesses/definition.ts";
import { type Candidate, splitId } from "../runner/candidates.ts";
import { Harness } from "../runner/harness.ts";

export const LOADERS: ReadonlyMap<string, () => Promise<HarnessDefinition>> = new Map([
  ["claude", async () => (await import("../harnesses/claude/mod.ts")).claude],
  ["codex", async () => (await import("../harnesses/codex/mod.ts")).codex],
  ["gemini", async () => (await import("../harnesses/gemini/mod.ts")).gemini],
  ["grok", async () => (await import("../harnesses/grok/mod.ts")).grok],
  ["pi", async () => (await import("../harnesses/pi/mod.ts")).pi],
  ["omp", async () => (await import("../harnesses/omp/mod.ts")).omp],
  ["opencode", async () => (await import("../harnesses/opencode/mod.ts")).opencode],
  [
    "github-copilot",
    async () => (await import("../harnesses/github_copilot/mod.ts")).githubCopilot,
  ],
  ["qwen", async () => (await import("../harnesses/qwen/mod.ts")).qwen],
]);

/** Like `resolveIds`, but loads only the definitions that are named, where it knows them all. */
export async function loadIds(ids: readonly string[]): Promise<Candidate[]> {
  const named = ids.map(splitId);
  if (named.length === 0 || !named.every(({ id }) => LOADERS.has(id))) {
    return (await import("./ids.ts")).resolveIds(ids);
  }
  return await Promise.all(
    named.map(async ({ id, model }) => ({ harness: new Harness(await LOADERS.get(id)!()), model })),
  );
}
