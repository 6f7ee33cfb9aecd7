// Copilot's session events, one to a line, with their fields under `data`.
import type { Json, Parser, Report, Request } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { sessionId } from "../shared/session_id.ts";
import { num, obj, parseJson, str } from "../shared/json.ts";
import type { RunError } from "../types.ts";

/** Bookkeeping that says nothing a caller needs. */
const ROUTINE =
  /^(model\.call_\w+|assistant\.(turn_start|turn_end|idle|message_start|tool_call_delta|reasoning)|session\.(info|tools_updated|skills_loaded|mcp_server\w+))$/;
const DENIALS: readonly unknown[] = ["denied", "rejected", "review_sandbox_policy"];

/** The reason of a failed request is JSON inside a string: the server's error, or another string. */
function requestFailure(data: Json): RunError {
  const raw = str(data.errorMessage);
  const reason = parseJson(raw ?? "");
  const error = failure(str(reason) ?? str(obj(reason).message) ?? raw, num(data.statusCode));
  return data.failureKind === "transport" ? { ...error, kind: "network" } : error;
}

export function parseEvents(report: (report: Report) => void, request: Request): Parser {
  let lastRequest: RunError | undefined;
  let error: RunError | undefined;
  return {
    event(event) {
      const data = obj(event.data);
      // A subagent's messages are its own business, not the answer.
      if (event.agentId || data.parentToolCallId) return false;
      const id = str(data.toolCallId) ?? "";
      switch (event.type) {
        case "user.message":
          return report({ type: "session", id: sessionId(request) });
        case "assistant.message_delta":
          return report({ type: "text", text: str(data.deltaContent) ?? "" });
        case "assistant.reasoning_delta":
          return report({ type: "reasoning", text: str(data.deltaContent) ?? "" });
        case "assistant.message":
          error = lastRequest = undefined;
          return report({ type: "message", text: str(data.content) });
        case "tool.execution_start": {
          const name = str(data.toolName) ?? "";
          return report({ type: "tool_call", id, name, input: data.arguments });
        }
        case "tool.execution_complete": {
          const { message, code, remediation } = obj(data.error);
          const output = str(message) ?? str(obj(data.result).content) ?? "";
          const isError = !data.success;
          const denied = DENIALS.includes(code) || DENIALS.includes(remediation) || undefined;
          return report({ type: "tool_result", id, output, isError, denied });
        }
        case "model.call_failure":
          lastRequest = requestFailure(data);
          return report({ type: "keepalive" });
        case "assistant.turn_retry":
          return report({ type: "retry", error: lastRequest ?? failure(str(data.reason)) });
        case "session.warning":
          return report({
            type: "warning",
            message: str(data.message) ?? "Copilot gave a warning",
          });
        case "session.error":
          error = failure(str(data.message), num(data.statusCode));
          if (error.message.startsWith("No response was returned")) error.kind = "incomplete";
          else if (error.kind === "failed" && lastRequest) error.kind = lastRequest.kind;
          return;
        case "result":
          report({ type: "session", id: str(event.sessionId) });
          if (event.exitCode) error ??= lastRequest ?? failure(undefined);
          return report({ type: "done", error });
        default:
          return ROUTINE.test(str(event.type) ?? "") && report({ type: "keepalive" });
      }
    },
  };
}
