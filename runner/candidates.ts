// What `compare` and `fallback` check of several harnesses, before they start any.
import type { InvokeOptions } from "../harnesses/types.ts";
import { refuse } from "./errors.ts";
import type { Harness } from "./harness.ts";
import { refuseInvalid } from "./plan/options.ts";

export interface Candidate {
  harness: Harness;
  model?: string;
}

/** Reads `id` or `id:model`. */
export function splitId(entry: string): { id: string; model?: string } {
  const [id, ...model] = entry.split(":");
  return { id, model: model.length > 0 ? model.join(":") : undefined };
}

/** Gives each harness with its own options. Refuses unless all of them take those. */
export function checkedRuns(
  candidates: readonly Candidate[],
  prompt: string,
  given: InvokeOptions,
): { harness: Harness; options: InvokeOptions }[] {
  const runs = candidates.map(({ harness, model }) => {
    const options = model === undefined ? given : { ...given, model };
    refuseInvalid(harness.definition, prompt, options);
    return { harness, options };
  });
  if (new Set(runs.map(({ harness }) => harness.id)).size > 1) {
    for (const name of ["resume", "binary", "extraArgs"] as const) {
      if (given[name]?.length) refuse(`Option ${name} belongs to one harness; retry without it`);
    }
  }
  return runs;
}
