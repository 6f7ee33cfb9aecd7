// The standard updates of one ACP turn.
import type { Json, Report } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { obj, str } from "../shared/json.ts";
import { toolOutput } from "./acp.ts";

/** ACP has no update for a retry, so Kimi writes one into the text, outside any message. */
const RETRY_NOTICE = /^\n\n(Model request failed); retrying \(attempt \d+\)([^\n]*)\n\n$/;

interface Call {
  name: string;
  isReported: boolean;
  /** An update holds only the fields that changed. */
  fields: Json;
}

export class AcpUpdates {
  readonly #report: (report: Report) => void;
  readonly #calls = new Map<string, Call>();
  #messageId: string | undefined;

  constructor(report: (report: Report) => void) {
    this.#report = report;
  }

  take(update: Json): false | void {
    const text = str(obj(update.content).text) ?? "";
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        return this.#text(text, str(update.messageId));
      case "agent_thought_chunk":
        return this.#report({ type: "reasoning", text });
      case "tool_call":
      case "tool_call_update":
        return this.#tool(update);
      default:
        return false;
    }
  }

  /** Reports the calls that never began. */
  end(): void {
    for (const [id, call] of this.#calls) this.#reportCall(id, call);
  }

  #text(text: string, messageId: string | undefined): void {
    const notice = messageId === undefined ? RETRY_NOTICE.exec(text) : null;
    if (notice) return this.#report({ type: "retry", error: failure(notice[1] + notice[2]) });
    this.end();
    if (messageId && messageId !== this.#messageId) {
      this.#messageId = messageId;
      this.#report({ type: "message" });
    }
    this.#report({ type: "text", text });
  }

  #tool(update: Json): void {
    const id = str(update.toolCallId) ?? "";
    const name = str(update.name) ?? str(update.title) ?? str(update.kind) ?? "tool";
    const call = this.#calls.get(id) ?? { name, isReported: false, fields: {} };
    const changes = Object.entries(update).filter(([, value]) => value !== null);
    call.fields = { ...call.fields, ...Object.fromEntries(changes) };
    this.#calls.set(id, call);
    const { status = "pending", rawInput, rawOutput } = call.fields;
    // An agent may announce a call before it has the input.
    if (status !== "pending" || rawInput !== undefined) this.#reportCall(id, call);
    if (status !== "completed" && status !== "failed") return;
    this.#calls.delete(id);
    const output = toolOutput(call.fields) || (str(rawOutput) ?? JSON.stringify(rawOutput) ?? "");
    this.#report({ type: "tool_result", id, output, isError: status === "failed" });
  }

  #reportCall(id: string, call: Call): void {
    if (call.isReported) return;
    call.isReported = true;
    this.#report({ type: "tool_call", id, name: call.name, input: call.fields.rawInput });
  }
}
