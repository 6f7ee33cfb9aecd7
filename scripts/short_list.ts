// All the cases on all the CLIs take longer than CI may.
import { jobsFor, select } from "../contracts/selection.ts";
import type { Harness } from "../mod.ts";

/** These take a second or more of CPU to start. */
export const SLOW: readonly string[] = ["gemini", "omp", "opencode", "github-copilot", "qwen"];

/** Selectors for each case once in each of its modes. The cases take turns at the ways and places. */
export function shortList(harness: Harness): string[] {
  const jobs = jobsFor(select({ all: true }), harness);
  const groups = Map.groupBy(jobs, ({ test, variant }) => `${test.name}:${variant.mode}`);
  return [...groups].map(([name, choices], at) => {
    const { way, place } = choices[at % choices.length].variant;
    return `${name}:${way}:${place}`;
  });
}
