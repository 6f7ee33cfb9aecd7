import type { ErrorKind, HarnessEvent, InvokeOptions, InvokeResult } from "../harnesses/types.ts";
import { checkedRuns } from "./candidates.ts";
import { HarnessError } from "./errors.ts";
import { modeOf } from "./plan/options.ts";

/** What another CLI may not share. The last two are how a CLI that is too old fails. */
const PASSING: readonly ErrorKind[] = ["auth", "rate_limit", "network", "mode", "arguments"];

function isPassing(error: unknown): error is HarnessError {
  return error instanceof HarnessError && ["not_installed", "refused"].includes(error.reason);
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
  given: InvokeOptions<Output> = {},
): Promise<InvokeResult<Output>> {
  const runs = checkedRuns(ids, prompt, given);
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
  if (last) return last as InvokeResult<Output>;
  if (unstarted.length === 1) throw unstarted[0];
  const { reason, code } = unstarted.find(({ reason }) => reason === "refused") ?? unstarted[0];
  throw new HarnessError(reason, [...new Set(notes)].join("\n"), { code });
}
