// Copilot's session events, one to a line, with their fields under `data`.
import type { Host, Json, Parser, Report, Request } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { num, obj, parseJson, str } from "../shared/json.ts";
import { sessionId } from "../shared/session_id.ts";
import type { RunError } from "../types.ts";
import { cutOf, requestsSince, usageOf } from "./session_log.ts";
import { Tasks } from "./tasks.ts";

/** Bookkeeping that says nothing a caller needs. */
const ROUTINE =
  /^(model\.call_\w+|assistant\.(turn_start|message_start|tool_call_delta|reasoning)|session\.(info|tools_updated|skills_loaded|background_tasks_changed|mcp_server\w+))$/;
const DENIALS: readonly unknown[] = ["denied", "rejected", "review_sandbox_policy"];
const UNAVAILABLE: readonly unknown[] = ["failed", "needs-auth"];
/** The session's file is read whole, so during a run it is read no more often than this. */
const READ_EVERY_MS = 2000;

/** The reason of a failed request is JSON inside a string: the server's error, or another string. */
function requestFailure(data: Json): RunError {
  const raw = str(data.errorMessage);
  const reason = parseJson(raw ?? "");
  const { message, code } = obj(reason);
  const error = failure(str(reason) ?? str(message) ?? raw, num(data.statusCode), str(code));
  return data.failureKind === "transport" ? { ...error, kind: "network" } : error;
}

function toolResult(data: Json): Report {
  const { message, code, remediation } = obj(data.error);
  return {
    type: "tool_result",
    id: str(data.toolCallId) ?? "",
    output: str(message) ?? str(obj(data.result).content) ?? "",
    isError: !data.success || Boolean(obj(data.shellExecution).exitCode),
    denied: DENIALS.includes(code) || DENIALS.includes(remediation) || undefined,
  };
}

export class CopilotParser implements Parser {
  readonly #report: (report: Report) => void;
  readonly #request: Request;
  readonly #host: Host;
  readonly #tasks = new Tasks();
  /** The id of our prompt's event, after which the session's file is about this run. */
  #promptId: string | undefined;
  #requests: readonly Json[] = [];
  #readAt = 0;
  /** What this request has streamed, and what those before it did until the output limit. */
  #streamed = "";
  #begun = "";
  /** The request that gave the last message. */
  #answerId: unknown;
  #lastFailure: RunError | undefined;
  #error: RunError | undefined;
  /** `waiting`: the model has answered, and Copilot stays for a background command. */
  #state: "busy" | "waiting" | "over" = "busy";

  constructor(report: (report: Report) => void, request: Request, host: Host) {
    this.#report = report;
    this.#request = request;
    this.#host = host;
  }

  event(event: Json): false | void {
    const data = obj(event.data);
    this.#tasks.take(event);
    if (event.type === "assistant.turn_end") this.#readSometimes(event);
    else if (event.type === "assistant.usage") this.#count([...this.#requests, data]);
    // A subagent's messages are its own business, not the answer.
    if (event.agentId || data.parentToolCallId) return false;
    switch (event.type) {
      case "user.message":
        this.#promptId ??= str(event.id);
        this.#readAt = Date.parse(str(event.timestamp) ?? "");
        return this.#report({ type: "session", id: sessionId(this.#request) });
      case "assistant.message_delta":
        this.#streamed += str(data.deltaContent) ?? "";
        return this.#report({ type: "text", text: str(data.deltaContent) ?? "" });
      case "assistant.reasoning_delta":
        return this.#report({ type: "reasoning", text: str(data.deltaContent) ?? "" });
      case "assistant.message":
        return this.#message(data);
      case "assistant.usage":
        this.#answerId = data.apiCallId;
        return;
      case "assistant.turn_end":
        // At the output limit Copilot asks for the rest, and gives only that as the message.
        this.#begun += this.#streamed;
        this.#streamed = "";
        return this.#report({ type: "keepalive" });
      case "tool.execution_start": {
        const [id, name] = [str(data.toolCallId) ?? "", str(data.toolName) ?? ""];
        return this.#report({ type: "tool_call", id, name, input: data.arguments });
      }
      case "tool.execution_complete":
        return this.#report(toolResult(data));
      case "model.call_failure":
        this.#lastFailure = requestFailure(data);
        return this.#report({ type: "keepalive" });
      case "assistant.turn_retry":
        return this.#retry(data);
      case "session.mcp_server_status_changed":
        return this.#server(data);
      case "session.warning":
        return this.#warning(data);
      case "session.error":
        return this.#sessionError(data);
      case "assistant.idle":
        return this.#idle(data);
      case "system.notification":
        return this.#wake();
      case "result":
        return this.#result(event);
      default:
        return ROUTINE.test(str(event.type) ?? "") && this.#report({ type: "keepalive" });
    }
  }

  end(): void {
    if (this.#state === "waiting") this.finish();
    else if (this.#state === "busy") this.#read();
  }

  /** Ends the turn. `otherwise` fails it where the events gave no reason of their own. */
  finish(otherwise?: RunError): void {
    this.#read();
    const answer = this.#requests.findLast(({ apiCallId }) => apiCallId === this.#answerId);
    this.#report({ type: "done", error: this.#error ?? cutOf(obj(answer)) ?? otherwise });
  }

  #message({ content, apiCallId }: Json): void {
    const text = this.#begun + (str(content) || this.#streamed);
    this.#begun = this.#streamed = "";
    this.#error = this.#lastFailure = undefined;
    this.#answerId = apiCallId ?? this.#answerId;
    this.#report({ type: "message", text });
  }

  #retry({ reason }: Json): void {
    this.#streamed = "";
    this.#report({ type: "retry", error: this.#lastFailure ?? failure(str(reason)) });
    // A retry voids the whole unfinished message, of which the model repeats only the last piece.
    if (this.#begun) this.#report({ type: "text", text: this.#begun });
  }

  #server({ serverName, status, error }: Json): void {
    // The restricted modes offer no server's tools, so they miss none.
    if (this.#request.mode !== "agent" || !UNAVAILABLE.includes(status)) {
      return this.#report({ type: "keepalive" });
    }
    const message = `The MCP server ${str(serverName)} is unavailable: ${str(error) ?? status}`;
    this.#report({ type: "warning", message });
  }

  #warning({ warningType, message: given }: Json): void {
    const message = str(given) ?? "Copilot gave a warning";
    if (warningType === "policy_blocked") {
      this.#error = { kind: "failed", message: `The prompt was blocked: ${message}` };
    } else if (warningType === "autopilot_background_timeout" && this.#tasks.hasSubagents) {
      this.#error = { kind: "incomplete", message };
    } else this.#report({ type: "warning", message });
  }

  #sessionError({ message, statusCode, errorType, errorCode }: Json): void {
    const error = failure(str(message), num(statusCode), str(errorCode) ?? str(errorType));
    const last = this.#lastFailure;
    if (error.message.startsWith("No response was returned")) error.kind = "incomplete";
    else if (last && last.kind !== "failed") error.kind = last.kind;
    this.#error = error;
  }

  #idle({ aborted }: Json): void {
    this.#report({ type: "keepalive" });
    if (this.#state !== "busy") return;
    const { commands, hasSubagents } = this.#tasks;
    if (aborted) this.#error ??= { kind: "incomplete", message: "The CLI was interrupted" };
    else if (commands.length > 0 && !hasSubagents) {
      this.#state = "waiting";
      this.#report({ type: "background", tasks: commands });
      this.finish();
    }
  }

  #wake(): void {
    if (this.#state !== "waiting") return;
    this.#state = "busy";
    this.#report({ type: "unprompted" });
    this.#report({ type: "background", tasks: [] });
  }

  #result({ sessionId, exitCode }: Json): void {
    this.#report({ type: "session", id: str(sessionId) });
    if (exitCode) this.#error ??= this.#lastFailure ?? failure(undefined);
    this.#state = "over";
    this.finish();
  }

  #readSometimes({ timestamp }: Json): void {
    const now = Date.parse(str(timestamp) ?? "");
    if (!(now - this.#readAt >= READ_EVERY_MS)) return;
    this.#readAt = now;
    this.#read();
  }

  #count(requests: readonly Json[]): void {
    this.#requests = requests;
    this.#report({ type: "usage", usage: usageOf(requests) });
  }

  #read(): void {
    if (!this.#promptId) return;
    try {
      const requests = requestsSince(this.#promptId, this.#request, this.#host);
      if (requests.length > this.#requests.length) this.#count(requests);
    } catch (error) {
      const why = error instanceof Error ? error.message : error;
      const message = `Usage is unknown, and so is whether the answer was cut off. ${why}`;
      this.#report({ type: "warning", message });
    }
  }
}
