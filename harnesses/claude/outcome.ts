import type { Json } from "../definition.ts";
import { resultError } from "../protocols/stream_json.ts";
import { str } from "../shared/json.ts";
import type { RunError } from "../types.ts";

/** A Stop hook can end only a turn whose answer is whole. */
const FINISHED: readonly unknown[] = [undefined, "completed", "stop_hook_prevented"];
const CUT: readonly unknown[] = ["refusal", "pause_turn", "max_tokens"];

/**
 * Why a turn gave no whole answer. The CLI calls several such turns a success. `code` is the
 * `error` of the message that told of a failed request.
 */
export function turnError(result: Json, code: string | undefined): RunError | undefined {
  const { terminal_reason: reason, stop_reason: stop } = result;
  const error = resultError(result, code);
  if (error) {
    const cut = stop === "refusal" || code === "max_output_tokens" || reason === "max_turns" ||
      reason === "malformed_tool_use_exhausted";
    return cut ? { ...error, kind: "incomplete" } : error;
  }
  if (result.num_turns === 0) {
    // A blocking hook's notice stands where the answer would, and ends with the whole prompt.
    const [notice] = (str(result.result) ?? "").split("\nOriginal prompt: ", 1);
    return { kind: "failed", message: notice.trim() || "The prompt did not reach the model" };
  }
  if (FINISHED.includes(reason) && !CUT.includes(stop)) return;
  const cause = FINISHED.includes(reason) ? stop : reason;
  return { kind: "incomplete", message: `The turn ended as ${str(cause)}, before a whole answer` };
}
