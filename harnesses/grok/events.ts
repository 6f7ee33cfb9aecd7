// Grok's streaming-json format. It joins a failed attempt's text to the next one's, and mixes in
// what subagents write. After either, a reply's text is taken from the saved session.
import type { Host, Json, Parser, Report, Request } from "../definition.ts";
import { stopError } from "../protocols/acp.ts";
import { statedUsage } from "../protocols/stream_json.ts";
import { addUsage, objects, parseJson, str } from "../shared/json.ts";
import { sessionId } from "../shared/session_id.ts";
import type { RunError, Usage } from "../types.ts";
import { Journal } from "./journal.ts";
import { cutOffError, errorOf, offered, toolCall, toolResult } from "./reports.ts";
import { SavedSession } from "./session.ts";

const UNCLEAR: RunError = {
  kind: "incomplete",
  message: "Grok mixed the answer with other text, and its saved session does not hold the answer",
};

export class HeadlessParser implements Parser {
  readonly #report: (report: Report) => void;
  readonly #request: Request;
  readonly #host: Host;
  readonly #session: SavedSession;
  readonly #journal: Journal;
  #usage: Usage = {};
  /** All the text of the reply in hand, failed attempts included. */
  #streamed = "";
  #retried = false;
  #delegated = false;
  #cutOff: RunError | undefined;
  /** A tool call and all that came after it, while its retried reply has not been saved yet. */
  #held: Json[] = [];

  constructor(report: (report: Report) => void, request: Request, host: Host) {
    this.#report = report;
    this.#request = request;
    this.#host = host;
    this.#session = new SavedSession(request, host);
    this.#journal = new Journal(this.#session, request.resume !== undefined);
  }

  event(event: Json): false | void {
    const mustWait = event.type === "tool_call" && this.#retried && this.#streamed !== "";
    if (this.#held.length === 0 && !mustWait) return this.#take(event);
    this.#held.push(event);
    const isLast = event.type === "end" || event.type === "error";
    if (isLast || this.#savedText(this.#held[0].toolCallId) !== undefined) this.end();
  }

  stderr(line: string): void {
    if (!line.startsWith("error: cannot resume this session under sandbox")) return;
    const message = "Grok cannot change a session's sandbox, and this session did not begin in " +
      "read-only mode; resume it in its own mode, or start a new one";
    this.#report({ type: "done", error: { kind: "mode", message } });
  }

  end(): void {
    for (const event of this.#held.splice(0)) this.#take(event);
  }

  #take(event: Json): false | void {
    switch (event.type) {
      case "text":
        return this.#text(str(event.data) ?? "");
      case "thought":
        return this.#report({ type: "reasoning", text: str(event.data) ?? "" });
      case "available_commands":
        this.#report({ type: "session", id: sessionId(this.#request) });
        this.#report(offered(event.tools));
        return this.#report({ type: "keepalive" });
      case "usage":
        return this.#replyEnded(event);
      case "tool_call":
        this.#finishMessage(event.toolCallId);
        this.#delegated ||= event.toolName === "spawn_subagent" || event.toolName === "workflow";
        return this.#report(toolCall(event.toolCallId, event.toolName, event.rawInput));
      case "tool_call_update": {
        const result = toolResult(event);
        if (result) this.#report(result);
        return;
      }
      case "error":
        return this.#fail(event);
      case "end":
        return this.#finish(event);
      default:
        return false;
    }
  }

  get #isMixed(): boolean {
    return this.#retried || this.#delegated || this.#journal.isBlind;
  }

  #text(text: string): void {
    if (!this.#streamed) this.#catchUp();
    this.#streamed += text;
    if (!this.#delegated) this.#report({ type: "text", text });
  }

  #replyEnded(event: Json): void {
    this.#catchUp();
    this.#cutOff = cutOffError(event, this.#host);
    if (!this.#isMixed) this.#finishMessage();
    this.#usage = addUsage(this.#usage, statedUsage(event));
    this.#report({ type: "usage", usage: this.#usage });
  }

  #catchUp(): void {
    for (const report of this.#journal.mishaps()) {
      this.#retried ||= report.type === "retry";
      this.#report(report);
    }
  }

  /** The saved text of the reply that made the call `id`, or else of the answer. */
  #savedText(id?: unknown): string | undefined {
    const replies = this.#session.replies();
    const callsOf = (reply: Json) => objects(reply.tool_calls).map((call) => call.id);
    if (id !== undefined) return str(replies.find((reply) => callsOf(reply).includes(id))?.content);
    const last = replies.at(-1);
    return last && callsOf(last).length === 0 ? str(last.content) : undefined;
  }

  /** Returns whether the message's own text could be told. */
  #finishMessage(callId?: unknown): boolean {
    const text = this.#streamed && this.#isMixed ? this.#savedText(callId) : this.#streamed;
    // A subagent's tool call is not the end of what the model itself is writing.
    if (text === undefined && this.#delegated) return false;
    if (this.#streamed) this.#report({ type: "message", text });
    this.#streamed = "";
    this.#retried = false;
    return text !== undefined;
  }

  /** The last event has the cost, but does not count what a background subagent used. */
  #reportUsage(event: Json): void {
    const stated = statedUsage(event);
    const isWhole = (stated.inputTokens ?? 0) >= (this.#usage.inputTokens ?? 0);
    this.#report({ type: "usage", usage: isWhole ? stated : this.#usage });
  }

  #fail(event: Json): void {
    this.#catchUp();
    this.#reportUsage(event);
    const message = str(event.message) ?? "";
    const reason = parseJson(message.replace(/^Internal error: /, "")) ?? message;
    this.#report({ type: "done", error: errorOf(reason) });
  }

  #finish(event: Json): void {
    this.#catchUp();
    const unclear = this.#finishMessage() ? undefined : UNCLEAR;
    for (const warning of this.#request.mode === "agent" ? this.#journal.warnings() : []) {
      this.#report(warning);
    }
    this.#report({ type: "session", id: str(event.sessionId) });
    this.#reportUsage(event);
    this.#report({
      type: "done",
      output: event.structuredOutput ?? undefined,
      error: this.#journal.error ?? stopError(event.stopReason) ?? this.#cutOff ?? unclear,
    });
  }
}
