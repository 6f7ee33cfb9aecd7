import { BUILT_IN } from "../harnesses/built_in.ts";
import { definitionProblem } from "../harnesses/check.ts";
import type { HarnessDefinition } from "../harnesses/definition.ts";
import type { InvokeOptions, InvokeResult } from "../harnesses/types.ts";
import { type Candidate, splitId } from "./candidates.ts";
import { compareAll } from "./compare.ts";
import { refuse, show } from "./errors.ts";
import { firstAnswer } from "./fallback.ts";
import { Harness } from "./harness.ts";
import { knownIds, LOADED, refuseUnknown } from "./known.ts";

for (const definition of BUILT_IN) {
  if (!LOADED.has(definition.id)) LOADED.set(definition.id, new Harness(definition));
}

/**
 * Gives the harness with this id, and throws for an unknown one.
 *
 * @example
 * ```ts
 * import { getHarness } from "@agntn/harnesses";
 *
 * const { text } = await getHarness("claude").invoke("Is this design sound?");
 * ```
 */
export function getHarness(id: string): Harness {
  return LOADED.get(id) ?? refuseUnknown(id);
}

/**
 * Gives every harness, installed or not.
 *
 * @example
 * ```ts
 * import { listHarnesses } from "@agntn/harnesses";
 *
 * for (const harness of listHarnesses()) console.log(harness.id, await harness.detect());
 * ```
 */
export function listHarnesses(): Harness[] {
  return knownIds().map(getHarness);
}

/**
 * Checks a definition and adds it. Throws when it is malformed or its id is taken.
 *
 * @example
 * ```ts
 * import { registerHarness } from "@agntn/harnesses";
 *
 * registerHarness({ id: "acme", name: "Acme", binary: "acme", modes: { agent: { args: [] } } });
 * ```
 */
export function registerHarness(definition: HarnessDefinition): Harness {
  const problem = definitionProblem(definition);
  if (problem) refuse(`Cannot register the harness: ${problem}`);
  if (LOADED.has(definition.id)) {
    refuse(`Cannot register the harness: the id ${show(definition.id)} is taken`);
  }
  const harness = new Harness(definition);
  LOADED.set(harness.id, harness);
  return harness;
}

/** Reads a list of `id` or `id:model`. */
export function candidates(ids: readonly string[]): Candidate[] {
  if (!Array.isArray(ids) || ids.length === 0 || ids.some((id) => typeof id !== "string")) {
    refuse(`Expected a list of harness ids: got ${show(ids)}`);
  }
  return ids.map(splitId).map(({ id, model }) => ({ harness: getHarness(id), model }));
}

/**
 * Asks several harnesses at once, and gives their results in order. An id may be `id:model`. One
 * that is not installed gives a failed result with exit code 127. Agent mode is refused.
 *
 * @example
 * ```ts
 * import { compare } from "@agntn/harnesses";
 *
 * const results = await compare(["claude", "codex"], "Find the race", { readOnly: true });
 * ```
 */
export async function compare<Output = unknown>(
  ids: readonly string[],
  prompt: string,
  options: InvokeOptions<Output> = {},
): Promise<InvokeResult<Output>[]> {
  return await compareAll(candidates(ids), prompt, options) as InvokeResult<Output>[];
}

/**
 * Asks harnesses in turn. It moves on when one is missing, too old, refuses the prompt, or fails
 * with `auth`, `rate_limit` or `network`, but never after a full agent has called a tool. Limits
 * apply to each attempt.
 *
 * @example
 * ```ts
 * import { fallback } from "@agntn/harnesses";
 *
 * const { harness, text } = await fallback(["claude", "pi"], "Name this function");
 * ```
 */
export async function fallback<Output = unknown>(
  ids: readonly string[],
  prompt: string,
  options: InvokeOptions<Output> = {},
): Promise<InvokeResult<Output>> {
  return await firstAnswer(candidates(ids), prompt, options) as InvokeResult<Output>;
}
