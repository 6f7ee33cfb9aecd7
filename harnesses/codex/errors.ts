import type { Json, Report, Request } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { num, obj, str } from "../shared/json.ts";
import type { RunError } from "../types.ts";

export const RECONNECTING: RegExp = /^Reconnecting\.\.\. *(?:(\d+)\/\d+)?(?:[^(]*\(([^]*)\)$)?/;
/** The model stopped at its output limit, or a filter stopped it. */
const CUT_SHORT = /Incomplete response returned/;
/** Codes that `failure` does not know, for an account or a model with no room left. */
const NO_ROOM = /SpendLimitExceeded$|^(flex|policyCapacity)Unavailable$/;

/** `info` is app-server's `codexErrorInfo`: a code, or an object that holds an HTTP status. */
export function errorOf(message: string | undefined, info?: unknown): RunError {
  const code = str(info);
  const error = failure(message, num(obj(Object.values(obj(info))[0]).httpStatusCode), code);
  if (CUT_SHORT.test(error.message)) return { kind: "incomplete", message: error.message };
  return NO_ROOM.test(code ?? "") ? { ...error, kind: "rate_limit" } : error;
}

/** The report for a notice that Codex will try again. */
export function retryOf(notice: Json): Extract<Report, { type: "retry" }> {
  const message = str(notice.message) ?? "";
  const [, attempt, reason] = RECONNECTING.exec(message) ?? [];
  const error = errorOf(str(notice.additionalDetails) ?? reason ?? message, notice.codexErrorInfo);
  return { type: "retry", error, attempt: Number(attempt) || undefined };
}

/** On Windows, Codex gives an agent the read-only sandbox until its own has been set up. */
export function wrongSandbox({ mode, os }: Request, sandbox: string | undefined): RunError {
  const remedy = mode === "agent" && os === "windows"
    ? '; run "codex" once to set up its Windows sandbox'
    : "";
  const message = `Codex opened the thread with the sandbox ${sandbox}, not this mode's${remedy}`;
  return { kind: "mode", message };
}
