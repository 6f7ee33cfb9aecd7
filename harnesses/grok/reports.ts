// What Grok says alike in its headless format, in ACP and in a session's files.
import type { Host, Json, Report } from "../definition.ts";
import { stopError, toolOutput } from "../protocols/acp.ts";
import { failure } from "../shared/failure.ts";
import { num, obj, objects, str, strings } from "../shared/json.ts";
import type { ErrorKind, RunError } from "../types.ts";

const DENIED = /^(Tool `[^`]*` was not executed|Hook denied|User (cancelled|rejected))/;
const RPC_CODES = new Map<unknown, ErrorKind>([[-32000, "auth"], [-32003, "rate_limit"]]);
const NO_USAGE_VARIABLE = "HARNESSES_GROK_NO_USAGE";

/** Grok's reason is a string or an object, and may quote a status in brackets. */
export function errorOf(reason: unknown): RunError {
  const { message, http_status, error_kind } = obj(reason);
  if (error_kind === "max_tokens_truncation") return stopError("max_tokens")!;
  const text = str(reason) ?? str(message) ?? "";
  const status = num(http_status) ?? Number(/^[\w ]+\(([45]\d\d)\)/.exec(text)?.[1]);
  const error = failure(text, status || undefined);
  if (error.kind === "failed" && /reqwest|\b(stream|request) error\b/i.test(text)) {
    error.kind = "network";
  }
  if (text.startsWith("empty response from model")) error.kind = "incomplete";
  return error;
}

/** The error in a JSON-RPC reply, whose `message` is only a heading for its `data`. */
export function rpcError({ code, message, data }: Json): RunError {
  const error = errorOf(str(data) || str(obj(data).message) ? data : message);
  return { ...error, kind: RPC_CODES.get(code) ?? error.kind };
}

/** Grok takes a stream that just ends for a whole reply. All that it lacks is its token counts. */
export function cutOffError(reply: Json, host: Host): RunError | undefined {
  if (reply.usage || reply.stopReason || reply.stop_reason || host.env(NO_USAGE_VARIABLE)) return;
  const message = "The model's stream ended with no finish and no token counts; " +
    `if your model server never sends counts, set ${NO_USAGE_VARIABLE}=1`;
  return { kind: "incomplete", message };
}

export function toolCall(id: unknown, name: unknown, input: unknown): Report {
  // A search that the server runs has a caption for a name.
  const known = name === "Web search:" ? "web_search" : str(name) ?? "";
  return { type: "tool_call", id: str(id) ?? "", name: known, input };
}

/** The result in a tool call's update, once the call is over. */
export function toolResult(update: Json): Report | undefined {
  const failed = update.status === "failed";
  if (!failed && update.status !== "completed") return;
  const raw = obj(update.rawOutput);
  const output = toolOutput(update) || (update.rawOutput ? JSON.stringify(raw) : "");
  return {
    type: "tool_result",
    id: str(update.toolCallId) ?? "",
    output,
    isError: failed || !!num(raw.exit_code),
    denied: failed && DENIED.test(output) || undefined,
  };
}

/** MCP tools are listed too, even when the model has no way to see them. */
export function offered(tools: unknown): Report {
  return { type: "offered", tools: strings(tools).filter((name) => !name.includes("__")) };
}

/** The retry or the lost image that a session's update tells of. */
export function mishap(update: Json): Report | undefined {
  if (update.sessionUpdate === "retry_state" && update.type === "retrying") {
    return { type: "retry", error: errorOf(update.reason), attempt: num(update.attempt) };
  }
  if (update.sessionUpdate === "image_dropped") {
    const message = strings(update.notes).join(" ") || "Grok left out an image";
    return { type: "fatal", error: { kind: "failed", message } };
  }
}

/** The error for an update in which a hook blocks the prompt. Grok calls that turn cancelled. */
export function blockedError({ event_name, runs }: Json): RunError | undefined {
  const run = objects(runs).find(({ status }) => obj(status).blocked === true);
  if (event_name !== "user_prompt_submit" || !run) return;
  const reason = str(obj(run.status).error)?.replace(/^blocked: /, "") ?? "it gave no reason";
  return { kind: "failed", message: `A hook blocked the prompt: ${reason}` };
}

export function mcpWarning(name: unknown): Report {
  return { type: "warning", message: `The MCP server ${JSON.stringify(name)} failed to start` };
}
