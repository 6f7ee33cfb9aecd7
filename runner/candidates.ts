// What `compare` and `fallback` check of several harnesses, before they start any.
import type { InvokeOptions } from "../harnesses/types.ts";
import { refuse, show } from "./errors.ts";
import type { Harness } from "./harness.ts";
import { refuseInvalid } from "./plan/options.ts";
import { getHarness } from "./registry.ts";

export interface Candidate {
  harness: Harness;
  model?: string;
}

/** Reads a list of `id` or `id:model`. */
export function candidates(ids: readonly string[]): Candidate[] {
  if (!Array.isArray(ids) || ids.length === 0 || ids.some((id) => typeof id !== "string")) {
    refuse(`Expected a list of harness ids: got ${show(ids)}`);
  }
  return ids.map((entry) => {
    const [id, ...model] = entry.split(":");
    return { harness: getHarness(id), model: model.length ? model.join(":") : undefined };
  });
}

/** Gives each harness with its own options. Refuses unless all of them take those. */
export function checkedRuns(
  ids: readonly string[],
  prompt: string,
  given: InvokeOptions,
): { harness: Harness; options: InvokeOptions }[] {
  const runs = candidates(ids).map(({ harness, model }) => {
    const options = model === undefined ? given : { ...given, model };
    refuseInvalid(harness.definition, prompt, options);
    return { harness, options };
  });
  if (new Set(runs.map(({ harness }) => harness)).size > 1) {
    for (const name of ["resume", "binary", "extraArgs"] as const) {
      if (given[name]?.length) refuse(`Option ${name} belongs to one harness; retry without it`);
    }
  }
  return runs;
}
