import type { InvokeOptions, InvokeResult } from "../harnesses/types.ts";
import { type Candidate, checkedRuns } from "./candidates.ts";
import { HarnessError, refuse } from "./errors.ts";
import type { Harness } from "./harness.ts";
import { modeOf } from "./plan/options.ts";
import { Turn } from "./turn/turn.ts";

const NOT_INSTALLED = 127;

/** One CLI that cannot start must not cost the others' answers. */
async function failedResult(
  harness: Harness,
  options: InvokeOptions,
  error: HarnessError,
): Promise<InvokeResult> {
  const turn = new Turn(harness.definition, options);
  turn.stop({ kind: "failed", message: error.message });
  const result = await turn.result();
  return error.reason === "not_installed" ? { ...result, exitCode: NOT_INSTALLED } : result;
}

export async function compareAll(
  candidates: readonly Candidate[],
  prompt: string,
  options: InvokeOptions,
): Promise<InvokeResult[]> {
  if (options && modeOf(options) === "agent") {
    refuse(
      "Cannot compare full agents, since they would write to one directory; retry with readOnly: true",
    );
  }
  if (options?.resume) refuse("Cannot compare on a resumed session; retry without resume");
  const runs = checkedRuns(candidates, prompt, options);
  const outcomes = await Promise.allSettled(
    runs.map(({ harness, options }) => harness.invoke(prompt, options)),
  );
  const allRefused = outcomes.every((one) =>
    one.status === "rejected" && one.reason?.reason === "refused"
  );
  return await Promise.all(outcomes.map((outcome, at) => {
    if (outcome.status === "fulfilled") return outcome.value;
    if (allRefused || !(outcome.reason instanceof HarnessError)) throw outcome.reason;
    return failedResult(runs[at].harness, runs[at].options, outcome.reason);
  }));
}
