// Pi's JSON event format, which its forks have kept.
import type { Json, Parser, Report, Request } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { addUsage, num, obj, objects, str, sum, textOf } from "../shared/json.ts";
import type { RunError, Usage } from "../types.ts";

/** Where the CLIs that share the format differ. */
export interface Variant {
  /** Whether this event says that no retry or continuation follows. */
  settles(event: Json): boolean;
  /** Whether a failed tool call was refused, as opposed to run. */
  denied(output: string, event: Json): boolean;
}

/** Events that carry nothing that another does not. */
const ROUTINE = new Set<unknown>([
  ...["agent_start", "agent_end", "turn_start", "turn_end"],
  ...["tool_execution_update", "auto_retry_end", "queue_update", "compaction_start"],
]);

export const CANCELLED: RunError = { kind: "incomplete", message: "The turn was cancelled" };

function usageOf(usage: Json): Usage {
  return {
    inputTokens: sum(usage.input, usage.cacheRead, usage.cacheWrite),
    cachedInputTokens: num(usage.cacheRead),
    outputTokens: num(usage.output),
    costUsd: num(obj(usage.cost).total),
  };
}

function errorOf({ stopReason, errorMessage, errorStatus }: Json): RunError | undefined {
  if (stopReason === "error") return failure(str(errorMessage), num(errorStatus));
  if (stopReason === "aborted") {
    return { ...CANCELLED, message: str(errorMessage) || CANCELLED.message };
  }
  if (stopReason === "length") {
    return { kind: "incomplete", message: "The answer was cut off at the model's output limit" };
  }
}

export class PiParser implements Parser {
  protected readonly report: (report: Report) => void;
  readonly #variant: Variant;
  readonly #resume: string | undefined;
  #usage: Usage = {};
  /** The model's latest message decides the turn. The exit code is 0 either way. */
  #verdict: { text?: string; error?: RunError } = {};
  /** The failure whose partial text no retry notice has voided yet. */
  #unvoided: RunError | undefined;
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
      case "message_start":
        return this.#messageStart(obj(event.message));
      case "message_update":
        return this.#delta(obj(event.assistantMessageEvent));
      case "message_end":
        return this.#messageEnd(obj(event.message));
      case "tool_execution_start": {
        const name = str(event.toolName) ?? "";
        return this.report({ type: "tool_call", id, name, input: event.args });
      }
      case "tool_execution_end": {
        const output = textOf(obj(event.result).content, "\n");
        const isError = event.isError === true;
        const denied = isError && this.#variant.denied(output, event) || undefined;
        return this.report({ type: "tool_result", id, output, isError, denied });
      }
      case "auto_retry_start": {
        const error = this.#unvoided ?? failure(str(event.errorMessage));
        this.#unvoided = undefined;
        const [attempt, delayMs] = [num(event.attempt), num(event.delayMs)];
        return this.report({ type: "retry", error, attempt, delayMs });
      }
      case "compaction_end":
        return this.#count(obj(event.result).usage);
      case "extension_error":
        return this.#warn(`Extension error (${str(event.extensionPath)}): ${str(event.error)}`);
      case "notice":
        return event.level === "info" ? false : this.#warn(str(event.message));
      default:
        return ROUTINE.has(event.type) ? undefined : false;
    }
  }

  stderr(line: string): void {
    this.#warn(/^(?:Warning: |(?=Extension error ))(.+)/.exec(line)?.[1]);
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

  /** Ends the turn. `failed` is its error, unless the model's last message has its own. */
  protected settle(failed?: RunError): void {
    const { text, error = failed && { ...failed } } = this.#verdict;
    this.report({ type: "done", text, error });
  }

  /** Forgets the turn before. */
  protected reset(): void {
    this.#usage = {};
    this.#verdict = {};
    this.#unvoided = undefined;
  }

  #warn(message: string | undefined): void {
    if (message) this.report({ type: "warning", message });
  }

  #count(usage: unknown): void {
    if (!usage) return;
    this.#usage = addUsage(this.#usage, usageOf(obj(usage)));
    this.report({ type: "usage", usage: this.#usage });
  }

  #messageStart(message: Json): void {
    if (message.role === "system") {
      const tools = objects(message.toolsAdded).flatMap(({ name }) => str(name) ?? []);
      this.report({ type: "offered", tools });
    }
    if (message.role !== "assistant") return;
    // A request that overflowed the context is compacted and sent again with no retry notice.
    if (this.#unvoided) this.report({ type: "retry", error: this.#unvoided });
    this.#unvoided = undefined;
    this.#wrote = false;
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
    if (message.role !== "assistant") return;
    const text = textOf(message.content, "\n");
    const error = errorOf(message);
    this.#verdict = error ? { error } : { text };
    if (message.stopReason === "error") this.#unvoided = error;
    else this.report({ type: "message", text });
    this.#count(message.usage);
  }
}
