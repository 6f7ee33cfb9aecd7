import type { ErrorKind, HarnessEvent, InvokeOptions, InvokeResult } from "../harnesses/types.ts";
import { type Candidate, checkedRuns } from "./candidates.ts";
import { HarnessError } from "./errors.ts";
import { modeOf } from "./plan/options.ts";

/** What another CLI may not share. The last two are how a CLI that is too old fails. */
const PASSING: readonly ErrorKind[] = ["auth", "rate_limit", "network", "mode", "arguments"];

function isPassing(error: unknown): error is HarnessError {
  return error instanceof HarnessError && ["not_installed", "refused"].includes(error.reason);
}

export async function firstAnswer(
  candidates: readonly Candidate[],
  prompt: string,
  given: InvokeOptions,
): Promise<InvokeResult> {
  const runs = checkedRuns(candidates, prompt, given);
  const notes: string[] = [];
  const unstarted: HarnessError[] = [];
  let last: InvokeResult | undefined;
  let calledTool = false;
  const onEvent = (event: HarnessEvent) => {
    calledTool ||= event.type === "tool_call";
    return given.onEvent?.(event);
  };
  for (const [at, { harness, options }] of runs.entries()) {
    try {
      last = await harness.invoke(prompt, { ...options, onEvent });
    } catch (error) {
      if (!isPassing(error)) throw error;
      unstarted.push(error);
      notes.push(error.message);
      last?.warnings.push(error.message);
      continue;
    }
    last.warnings.unshift(...notes);
    const { error } = last;
    // Another agent would start on a directory that this one has half changed.
    const hasActed = calledTool && modeOf(given) === "agent";
    if (!error || hasActed || !PASSING.includes(error.kind) || at === runs.length - 1) break;
    notes.push(`${harness.id} failed (${error.kind}): ${error.message}`);
    await onEvent({ type: "retry", error });
  }
  if (last) return last;
  if (unstarted.length === 1) throw unstarted[0];
  const { reason, code } = unstarted.find(({ reason }) => reason === "refused") ?? unstarted[0];
  throw new HarnessError(reason, [...new Set(notes)].join("\n"), { code });
}
