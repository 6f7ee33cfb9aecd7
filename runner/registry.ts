import { refuse, show } from "./errors.ts";
import { Harness } from "./harness.ts";
import { BUILT_IN } from "../harnesses/built_in.ts";
import { definitionProblem } from "../harnesses/check.ts";
import type { HarnessDefinition } from "../harnesses/definition.ts";

const harnesses = new Map(BUILT_IN.map((definition) => [definition.id, new Harness(definition)]));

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
  return harnesses.get(id) ??
    refuse(`Unknown harness ${show(id)}: the ids are ${[...harnesses.keys()].join(", ")}`);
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
  return [...harnesses.values()];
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
  if (harnesses.has(definition.id)) {
    refuse(`Cannot register the harness: the id ${show(definition.id)} is taken`);
  }
  const harness = new Harness(definition);
  harnesses.set(harness.id, harness);
  return harness;
}
