// Pi's JSON event format, which its forks have kept.
import type { Json, Parser, Report, Request } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { addUsage, num, obj, objects, str, textOf } from "../shared/json.ts";
import type { RunError, Usage } from "../types.ts";
import { CANCELLED, errorOf, usageOf } from "./pi_message.ts";

/** Where the CLIs that share the format differ. */
export interface Variant {
  /** Whether this event says that no retry or continuation follows. */
  settles(event: Json): boolean;
  /** Whether a failed tool call was refused, as opposed to run. */
  denied(output: string, event: Json): boolean;
  /** Whether a request that follows a broken reply with no notice asks for the rest of it. */
  continues?: boolean;
}

/** Events that carry nothing that another does not. */
const ROUTINE = new Set<unknown>([
  ...["agent_end", "turn_start", "turn_end"],
  ...["tool_execution_update", "auto_retry_end", "queue_update"],
]);

/** Ends what our extensions say about a model that would not see an image. */
export const NO_IMAGES = "takes no images; choose a model that does";

export class PiParser implements Parser {
  protected readonly report: (report: Report) => void;
  /** Whose turn the CLI is in. An extension or a background job can begin one of its own. */
  protected turn: "ours" | "own" | undefined = "ours";
  /** A prompt has been sent that the CLI has not taken up yet. */
  protected queued = false;
  readonly #variant: Variant;
  readonly #resume: string | undefined;
  #usage: Usage = {};
  /** The model's latest message decides the turn. The exit code is 0 either way. */
  #verdict: { text?: string; error?: RunError } = {};
  /** The reply that broke off, until it shows whether it is continued or asked for again. */
  #broken: { text: string; error: RunError; compacted?: boolean } | undefined;
  /** The start of the current message, from replies that broke off and were continued. */
  #carried = "";
  #wrote = false;

  constructor(report: (report: Report) => void, { resume }: Request, variant: Variant) {
    this.report = report;
    this.#resume = resume;
    this.#variant = variant;
  }

  event(event: Json): false | void {
    if (this.#variant.settles(event)) return this.settle(event.aborted ? CANCELLED : undefined);
    const id = str(event.toolCallId) ?? "";
    switch (event.type) {
      case "session":
        return void this.session(str(event.id));
      case "agent_start":
        // With a prompt on its way, only the first message tells whose turn this is.
        return this.queued ? undefined : this.#wake();
      case "message_start":
        return this.#messageStart(obj(event.message));
      case "message_update":
        return this.#delta(obj(event.assistantMessageEvent));
      case "message_end":
        return this.#messageEnd(obj(event.message));
      case "tool_execution_start": {
        const name = str(event.toolName) ?? "";
        // What follows a tool's result is a new message, even after a reply that broke off.
        this.#broken = undefined;
        this.#carried = "";
        return this.report({ type: "tool_call", id, name, input: event.args });
      }
      case "tool_execution_end": {
        const output = textOf(obj(event.result).content, "\n");
        const isError = event.isError === true;
        const denied = isError && this.#variant.denied(output, event) || undefined;
        return this.report({ type: "tool_result", id, output, isError, denied });
      }
      case "auto_retry_start": {
        const error = this.#broken?.error ?? failure(str(event.errorMessage));
        return this.#retry({ error, attempt: num(event.attempt), delayMs: num(event.delayMs) });
      }
      case "compaction_start":
      case "auto_compaction_start":
        if (this.#broken) this.#broken.compacted = true;
        return;
      case "compaction_end":
      case "auto_compaction_end":
        return this.count(obj(event.result).usage);
      case "extension_error":
        return this.warn(`Extension error (${str(event.extensionPath)}): ${str(event.error)}`);
      case "notice":
        return event.level === "info" ? false : this.warn(str(event.message));
      default:
        return ROUTINE.has(event.type) ? undefined : false;
    }
  }

  stderr(line: string): void {
    this.warn(/^(?:Warning: |(?=Extension error ))(.+)/.exec(line)?.[1]);
    const project = /Session found in different project: (.+)/.exec(line)?.[1];
    if (project) this.fail(`The session belongs to ${project.trim()}; retry with that as cwd`);
  }

  /** Reports the session, and says whether it is the one that was asked for. */
  protected session(id: string | undefined): boolean {
    const wrong = id && this.#resume && id !== this.#resume;
    if (wrong) this.fail(`The CLI opened session ${id} in place of ${this.#resume}`);
    else this.report({ type: "session", id });
    return !wrong;
  }

  protected fail(message: string): void {
    this.report({ type: "fatal", error: { kind: "failed", message } });
  }

  warn(message: string | undefined): void {
    if (message?.endsWith(NO_IMAGES)) {
      this.report({ type: "fatal", error: { kind: "model", message } });
    } else if (message) this.report({ type: "warning", message });
  }

  /** Adds one request's usage. */
  count(usage: unknown): void {
    if (!usage) return;
    this.#usage = addUsage(this.#usage, usageOf(obj(usage)));
    this.report({ type: "usage", usage: this.#usage });
  }

  /** The model's latest message, if that was whole. */
  protected get answer(): string | undefined {
    return this.#verdict.text;
  }

  /** Ends the turn. `failed` is its error, unless the model's last message has its own. */
  protected settle(failed?: RunError): void {
    if (this.turn !== "own") this.takeUp();
    if (!this.turn) return;
    const { text, error = failed && { ...failed } } = this.#verdict;
    this.turn = undefined;
    this.#forget();
    this.report({ type: "done", text, error });
  }

  /** Begins the turn of the prompt that was sent, if one waits. */
  protected takeUp(): void {
    if (!this.queued) return;
    if (this.turn === "own") this.report({ type: "prompted" });
    this.queued = false;
    this.turn = "ours";
    this.#usage = {};
    this.#forget();
  }

  #wake(): void {
    if (this.turn) return;
    this.turn = "own";
    this.report({ type: "unprompted" });
  }

  #forget(): void {
    this.#verdict = {};
    this.#broken = undefined;
    this.#carried = "";
  }

  #retry(retry: { error: RunError; attempt?: number; delayMs?: number }): void {
    this.#broken = undefined;
    this.report({ type: "retry", ...retry });
    // The notice voids the whole message, but only its last reply is asked for again.
    if (this.#carried) this.report({ type: "text", text: this.#carried });
  }

  #messageStart(message: Json): void {
    if (message.role === "user") this.takeUp();
    if (message.role === "system") {
      const tools = objects(message.toolsAdded).flatMap(({ name }) => str(name) ?? []);
      this.report({ type: "offered", tools });
    }
    if (message.role !== "assistant") return;
    this.#wake();
    this.#wrote = false;
    const broken = this.#broken;
    if (!broken) return;
    // A request that overflowed the context is compacted and sent again with no retry notice.
    if (broken.compacted || !this.#variant.continues || !broken.text) {
      return this.#retry({ error: broken.error });
    }
    this.#carried += broken.text;
    this.#broken = undefined;
  }

  #delta({ type, delta }: Json): void {
    const text = str(delta) ?? "";
    if (type === "thinking_delta") this.report({ type: "reasoning", text });
    else if (type === "text_start" && this.#wrote) this.report({ type: "text", text: "\n" });
    else if (type === "text_delta") {
      this.#wrote = true;
      this.report({ type: "text", text });
    }
  }

  #messageEnd(message: Json): void {
    // A tool that ran a model of its own, as a subagent extension does, gives that usage.
    if (message.role === "toolResult") this.count(message.usage);
    if (message.role !== "assistant") return;
    const own = textOf(message.content, "\n");
    const error = errorOf(message);
    const text = this.#carried + own;
    this.#verdict = error ? { error } : { text };
    if (error && message.stopReason !== "aborted") this.#broken = { text: own, error };
    else {
      this.#carried = "";
      this.report({ type: "message", text });
    }
    this.count(message.usage);
  }
}
