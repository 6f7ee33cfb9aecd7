// Which cases `verify` plays.
import { refuse, show } from "../runner/errors.ts";
import type { Harness } from "../runner/harness.ts";
import type { Case, Variant } from "./case.ts";
import { firstWay, loadCases, variantsFor } from "./cases.ts";
import type { VerifyOptions } from "./verify.ts";

const NARROWINGS: readonly Variant[keyof Variant][] = [
  "advisor",
  "readOnly",
  "agent",
  "oneOff",
  "structured",
  "resumed",
  "conversation",
  "pool",
  "root",
  "subfolder",
  "worktree",
];

/** A case, and the mode, way or place to which it is kept. */
export interface Selected {
  test: Case;
  only: string[];
}

export interface Job {
  test: Case;
  variant: Variant;
}

function named(selector: string, cases: readonly Case[]): Selected {
  const [name, ...only] = selector.split(":");
  const test = cases.find((test) => test.name === name) ??
    refuse(`Unknown case ${show(name)}: the cases are ${cases.map(({ name }) => name).join(", ")}`);
  const unknown = only.find((word) => !NARROWINGS.some((known) => known === word));
  if (unknown !== undefined) {
    refuse(`Unknown mode, way or place ${show(unknown)}: use one of ${NARROWINGS.join(", ")}`);
  }
  return { test, only };
}

export function select({ cases: selectors, all, seed }: VerifyOptions): Selected[] {
  if (seed !== undefined && !Number.isSafeInteger(seed)) {
    refuse(`Option seed must be a whole number, and is ${show(seed)}`);
  }
  const cases = loadCases(seed);
  if (selectors) return selectors.map((selector) => named(selector, cases));
  if (all) return cases.map((test) => ({ test, only: [] }));
  return cases.filter(({ core }) => core).map((test) => ({ test, only: [firstWay(test)] }));
}

export function jobsFor(selection: readonly Selected[], harness: Harness): Job[] {
  return selection.flatMap(({ test, only }) =>
    variantsFor(test, harness)
      .filter((variant) => only.every((word) => Object.values(variant).includes(word)))
      .map((variant) => ({ test, variant }))
  );
}
