import type { HarnessDefinition, Report } from "../../harnesses/definition.ts";
import { defined } from "../../harnesses/shared/json.ts";
import type { HarnessEvent, RunError, Usage } from "../../harnesses/types.ts";
import { show } from "../errors.ts";
import { Tail, TextBuffer } from "./text.ts";

const MAX_WARNINGS = 100;
const MAX_WARNING_LENGTH = 2000;
const MAX_OPEN_CALLS = 1000;
/** How much of the messages before the last a stopped run returns. */
const EARLIER_CHARACTERS = 1024 * 1024;

export interface FoldOptions {
  plain?: HarnessDefinition["plain"];
  /** Which lines make `stdout`, in a structured run. */
  structured?: HarnessDefinition["structured"];
  /** The tools that the mode allows, if it restricts them. */
  tools?: readonly string[];
  emit(event: HarnessEvent): void;
  /** Called when the run must be stopped. */
  fatal(error: RunError): void;
}

/** Folds a turn's reports into the parts of its result, and passes on the public events. */
export class Fold {
  done?: Extract<Report, { type: "done" }>;
  sessionId?: string;
  authSource?: string;
  usage?: Usage;
  calledTool = false;
  readonly warnings = new Set<string>();

  readonly #options: FoldOptions;
  readonly #calls = new Map<string, string>();
  readonly #earlier = new Tail(EARLIER_CHARACTERS);
  readonly #stdout = new TextBuffer();
  #current = new TextBuffer();
  #last = "";
  #lastBytes = 0;
  #finalLine = "";

  constructor(options: FoldOptions) {
    this.#options = options;
  }

  /** How much is held for the result. Text that is also in `stdout` counts once. */
  get keptBytes(): number {
    if (this.#options.structured === "events") return this.#stdout.bytes;
    return this.#current.bytes + (this.#stdout.bytes || this.#lastBytes);
  }

  /** The answer of a turn that finished. */
  get answer(): string {
    return this.done?.text ?? (this.#current.toString() || this.#last);
  }

  /** All that was written, for a turn that did not. */
  get written(): string {
    const latest = [this.#last, this.#current.toString()].filter(Boolean).join("\n\n");
    return this.#earlier.toString() + latest;
  }

  stdout(finished: boolean): string {
    const { structured, plain: { separator, end } = { end: "\n" } } = this.#options;
    if (structured) return structured === "events" ? this.#stdout.toString() : this.#finalLine;
    if (separator === undefined) return finished ? this.answer + end : this.written;
    const pieces = [this.#stdout.toString(), this.#current.toString()].filter(Boolean);
    return (pieces.join(separator) || this.answer) + (finished ? end : "");
  }

  /** Takes a line of JSON, after its reports. `final` says that it ended the turn. */
  line(line: string, final: boolean): void {
    if (this.#options.structured === "events") this.#stdout.add(`${line}\n`);
    else if (final) this.#finalLine = `${line}\n`;
  }

  warn(message: string): void {
    if (message.length > MAX_WARNING_LENGTH) message = `${message.slice(0, MAX_WARNING_LENGTH)}…`;
    if (this.warnings.size > MAX_WARNINGS || this.warnings.has(message)) return;
    if (this.warnings.size === MAX_WARNINGS) message = "Further warnings were left out";
    this.warnings.add(message);
    this.#options.emit({ type: "warning", message });
  }

  add(report: Report): void {
    const { emit } = this.#options;
    switch (report.type) {
      case "text":
        if (!report.text) return;
        this.#current.add(report.text);
        return emit(report);
      case "message":
        return this.#finishMessage(report.text);
      case "reasoning":
        return report.text ? emit(report) : undefined;
      case "tool_call":
        this.#finishMessage();
        this.calledTool = true;
        if (this.#calls.size >= MAX_OPEN_CALLS) {
          this.#calls.delete(this.#calls.keys().next().value!);
        }
        this.#calls.set(report.id, report.name);
        return emit(report);
      case "tool_result":
        return this.#toolResult(report);
      case "offered": {
        const extra = report.tools.filter((name) => this.#outsideMode(name));
        return extra.length ? this.#breach(`offered the model ${extra.join(", ")}`) : undefined;
      }
      case "retry":
        this.#current = new TextBuffer();
        emit(defined(report));
        return this.warn(`Retried after: ${report.error.message}`);
      case "usage": {
        const usage = defined(report.usage);
        // CLIs print 0 where they have no figure: for a failed request, or a model without a price.
        if (!usage.costUsd) delete usage.costUsd;
        if (!usage.inputTokens && !usage.outputTokens && !usage.costUsd) return;
        this.usage = usage;
        return emit({ type: "usage", usage });
      }
      case "warning":
        return this.warn(report.message);
      case "session":
        this.sessionId = report.id || this.sessionId;
        this.authSource = report.authSource ?? this.authSource;
        return;
      case "fatal":
        return this.#options.fatal(report.error);
      case "done":
        // An answer that came only with the final event still reaches a consumer as text.
        if (!report.error) this.#finishMessage(this.#last ? undefined : report.text);
        this.done = report;
    }
  }

  #finishMessage(whole?: string): void {
    const streamed = this.#current.toString();
    if (whole && whole.length > streamed.length && whole.startsWith(streamed)) {
      this.add({ type: "text", text: whole.slice(streamed.length) });
    }
    const text = whole || streamed;
    if (!text) return;
    const { structured, plain } = this.#options;
    if (!structured && plain?.separator !== undefined) {
      this.#stdout.add(this.#last ? plain.separator + text : text);
    }
    if (this.#last) this.#earlier.add(`${this.#last}\n\n`);
    this.#last = text;
    this.#lastBytes = this.#current.bytes;
    this.#current = new TextBuffer();
  }

  #toolResult(report: Extract<Report, { type: "tool_result" }>): void {
    const name = this.#calls.get(report.id);
    this.#calls.delete(report.id);
    const outside = name !== undefined && this.#outsideMode(name);
    const denied = report.denied ?? (outside && report.isError);
    const { id, output, isError } = report;
    this.#options.emit({ type: "tool_result", id, output, isError, ...denied ? { denied } : {} });
    if (denied) this.warn(`A call to ${name ?? "a tool"} was denied: ${show(output)}`);
    else if (outside) this.#breach(`ran ${name}`);
  }

  #outsideMode(tool: string): boolean {
    return this.#options.tools?.includes(tool) === false;
  }

  #breach(what: string): void {
    const message = `The CLI ${what}, which this mode forbids; check it with "harnesses verify"`;
    this.#options.fatal({ kind: "mode", message });
  }
}
