// Grok's streaming-json format.
import { statedUsage } from "../protocols/stream_json.ts";
import type { Json, Parser, Report, Request } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { addUsage, num, obj, objects, parseJson, str, strings } from "../shared/json.ts";
import type { RunError, Usage } from "../types.ts";
import { sessionId } from "../shared/session_id.ts";

const DENIED = /^(Tool `[^`]*` was not executed|Hook denied|User (cancelled|rejected))/;
const STOPS = new Map<unknown, string>([
  ["cancelled", "Grok cancelled the turn, as it does when a tool call needs an approval"],
  ["max_tokens", "The answer reached the model's output limit"],
  ["max_turn_requests", "The turn reached its limit of model requests"],
]);

/** Grok wraps the reason, as JSON, in an "Internal error", and quotes a status in brackets. */
function errorOf(message = ""): RunError {
  const inner = parseJson(message.replace(/^Internal error: /, ""));
  const text = str(inner) ?? str(obj(inner).message) ?? message;
  const status = num(obj(inner).http_status) ?? Number(/^[\w ]+\(([45]\d\d)\)/.exec(text)?.[1]);
  const error = failure(text, status || undefined);
  if (error.kind === "failed" && /reqwest|\b(stream|request) error\b/i.test(text)) {
    error.kind = "network";
  }
  return error;
}

function toolResult(event: Json): Report {
  const raw = obj(event.rawOutput);
  const texts = objects(event.content).flatMap(({ content }) => str(obj(content).text) ?? []);
  const output = texts.join("\n") || (event.rawOutput ? JSON.stringify(raw) : "");
  const failed = event.status === "failed";
  return {
    type: "tool_result",
    id: str(event.toolCallId) ?? "",
    output,
    isError: failed || !!num(raw.exit_code),
    denied: failed && DENIED.test(output) || undefined,
  };
}

export function parseEvents(report: (report: Report) => void, request: Request): Parser {
  let usage: Usage = {};
  return {
    event(event) {
      switch (event.type) {
        case "text":
          return report({ type: "text", text: str(event.data) ?? "" });
        case "thought":
          return report({ type: "reasoning", text: str(event.data) ?? "" });
        case "available_commands": {
          report({ type: "session", id: sessionId(request) });
          // MCP tools are listed here even when the model has no way to see them.
          const tools = strings(event.tools).filter((name) => !name.includes("__"));
          report({ type: "offered", tools });
          return report({ type: "keepalive" });
        }
        case "usage":
          // One of these closes each reply.
          report({ type: "message" });
          return report({ type: "usage", usage: usage = addUsage(usage, statedUsage(event)) });
        case "tool_call": {
          const input = event.rawInput;
          // A search that the server runs has a caption for a name.
          const name = event.toolName === "Web search:" ? "web_search" : str(event.toolName) ?? "";
          return report({ type: "tool_call", id: str(event.toolCallId) ?? "", name, input });
        }
        case "tool_call_update":
          if (event.status === "completed" || event.status === "failed") report(toolResult(event));
          return;
        case "error":
          report({ type: "usage", usage: statedUsage(event) });
          return report({ type: "done", error: errorOf(str(event.message)) });
        case "end": {
          const message = STOPS.get(event.stopReason);
          report({ type: "session", id: str(event.sessionId) });
          report({ type: "usage", usage: statedUsage(event) });
          return report({
            type: "done",
            output: event.structuredOutput ?? undefined,
            error: message ? { kind: "incomplete", message } : undefined,
          });
        }
        default:
          return false;
      }
    },
    stderr(line) {
      if (!line.startsWith("error: cannot resume this session under sandbox")) return;
      const message = "Grok cannot change a session's sandbox, and this session did not begin in " +
        "read-only mode; resume it in its own mode, or start a new one";
      report({ type: "done", error: { kind: "mode", message } });
    },
  };
}
