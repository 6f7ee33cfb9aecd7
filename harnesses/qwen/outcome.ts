// How a turn of Qwen Code's ended. It calls several bad endings a success.
import type { Json } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { unwrapError } from "../shared/gemini_family.ts";
import { obj, str } from "../shared/json.ts";
import type { ErrorKind, RunError } from "../types.ts";

const EMPTY = /^Model stream ended with(out| empty)/;
const SIGNED_OUT = /^No auth type is selected/;

/** The terminal reasons that say more than the message. */
const FAILURES: ReadonlyMap<unknown, ErrorKind> = new Map([
  ["structured_output_missing", "schema"],
  ["max_tokens", "incomplete"],
  ["model_refusal", "incomplete"],
  ["max_turns", "incomplete"],
  ["loop_detected", "incomplete"],
  ["budget_exceeded", "incomplete"],
  ["cancelled", "incomplete"],
  ["session_token_limit", "incomplete"],
]);

/** `blocked` is what a hook said as it blocked the prompt. */
export function resultError(event: Json, blocked: string | undefined): RunError | undefined {
  const { is_error, terminal_reason, error, result } = event;
  if (terminal_reason === "user_prompt_blocked") {
    return { kind: "failed", message: `A hook blocked the prompt: ${blocked ?? "no reason"}` };
  }
  const stated = is_error === true ? str(obj(error).message) ?? str(result) : undefined;
  const message = unwrapError(stated) ?? "";
  if (SIGNED_OUT.test(message)) return { kind: "auth", message: "The CLI is not logged in" };
  const kind = EMPTY.test(message) ? "incomplete" : FAILURES.get(terminal_reason);
  if (kind) return { kind, message: message || `The turn ended as ${terminal_reason}` };
  return is_error === true ? failure(message) : undefined;
}
