import type { HarnessDefinition, Report } from "../../harnesses/definition.ts";
import { defined } from "../../harnesses/shared/json.ts";
import type { HarnessEvent, RunError, Usage } from "../../harnesses/types.ts";
import { Tail, TextBuffer } from "./text.ts";

const MAX_WARNINGS = 100;
const MAX_WARNING_LENGTH = 2000;
/** How much of the messages before the last a stopped run returns. */
const EARLIER_CHARACTERS = 1024 * 1024;
const REPLACED: RunError = { kind: "incomplete", message: "The CLI replaced the text so far" };

export interface FoldOptions {
  plain?: HarnessDefinition["plain"];
  /** Which lines make `stdout`, in a structured run. */
  structured?: HarnessDefinition["structured"];
  emit(event: HarnessEvent): void;
}

/** Folds a turn's reports into its text, usage and warnings, and passes on the public events. */
export class Fold {
  readonly #options: FoldOptions;
  readonly #warnings = new Set<string>();
  readonly #earlier = new Tail(EARLIER_CHARACTERS);
  readonly #stdout = new TextBuffer();
  #current = new TextBuffer();
  #last = "";
  #lastBytes = 0;
  /** The last message, unless a tool call followed it: then it was only a remark on the way. */
  #answer = "";
  #line = "";
  #finalLine = "";
  #usage: Usage | undefined;
  #calledTool = false;

  constructor(options: FoldOptions) {
    this.#options = options;
  }

  get warnings(): string[] {
    return [...this.#warnings];
  }

  get usage(): Usage | undefined {
    return this.#usage;
  }

  get calledTool(): boolean {
    return this.#calledTool;
  }

  /** How much is held for the result. Text that is also in `stdout` counts once. */
  get keptBytes(): number {
    if (this.#options.structured === "events") return this.#stdout.bytes;
    return this.#current.bytes + (this.#stdout.bytes || this.#lastBytes);
  }

  /** The answer of a turn that finished. */
  get answer(): string {
    return this.#current.toString() || this.#answer;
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

  /** Takes a line of JSON, ahead of its reports. */
  line(line: string): void {
    if (this.#options.structured === "events") this.#stdout.add(`${line}\n`);
    else if (this.#options.structured) this.#line = `${line}\n`;
  }

  warn(message: string): void {
    if (message.length > MAX_WARNING_LENGTH) message = `${message.slice(0, MAX_WARNING_LENGTH)}…`;
    if (this.#warnings.size > MAX_WARNINGS || this.#warnings.has(message)) return;
    if (this.#warnings.size === MAX_WARNINGS) message = "Further warnings were left out";
    this.#warnings.add(message);
    this.#options.emit({ type: "warning", message });
  }

  add(report: Report): void {
    const { emit } = this.#options;
    switch (report.type) {
      case "text":
        return this.#write(report.text);
      case "message":
        return this.#finishMessage(report.text);
      case "reasoning":
        return report.text ? emit(report) : undefined;
      case "tool_call":
        this.#finishMessage();
        this.#answer = "";
        this.#calledTool = true;
        return emit(report);
      case "tool_result":
        return emit(report);
      case "retry":
        this.#void(report);
        return this.warn(`Retried after: ${report.error.message}`);
      case "usage":
        return this.#count(defined(report.usage));
      case "warning":
        return this.warn(report.message);
      case "done":
        this.#finalLine = this.#line;
        return report.error ? undefined : this.#finishAnswer(report.text);
    }
  }

  #write(text: string): void {
    if (!text) return;
    this.#current.add(text);
    this.#options.emit({ type: "text", text });
  }

  #void(retry: Extract<Report, { type: "retry" }>): void {
    const voids = this.#current.toString().length;
    this.#current = new TextBuffer();
    this.#options.emit(defined({ ...retry, voids }));
  }

  #count(usage: Usage): void {
    // CLIs print 0 where they have no figure: for a failed request, or a model without a price.
    if (!usage.costUsd) delete usage.costUsd;
    if (!usage.inputTokens && !usage.outputTokens && !usage.costUsd) return;
    this.#usage = usage;
    this.#options.emit({ type: "usage", usage });
  }

  /** Makes the text events of the message in hand add up to `whole`. */
  #catchUp(whole: string): void {
    const streamed = this.#current.toString();
    if (whole.startsWith(streamed)) return this.#write(whole.slice(streamed.length));
    if (whole.trim() === streamed.trim()) return;
    this.#void({ type: "retry", error: { ...REPLACED } });
    this.#write(whole);
  }

  #finishMessage(whole?: string): void {
    if (whole) this.#catchUp(whole);
    const text = whole || this.#current.toString();
    if (!text) return;
    const { structured, plain } = this.#options;
    if (!structured && plain?.separator !== undefined) {
      this.#stdout.add(this.#last ? plain.separator + text : text);
    }
    if (this.#last) this.#earlier.add(`${this.#last}\n\n`);
    this.#last = text;
    this.#answer = text;
    this.#lastBytes = this.#current.bytes;
    this.#current = new TextBuffer();
  }

  /** An answer that comes only with the final event still reaches a consumer as text. */
  #finishAnswer(stated: string | undefined): void {
    const isNew = this.#current.bytes > 0 || !this.#answer;
    // The final event may join finished messages, or repeat one that came before a tool call.
    const repeats = this.#last !== "" && stated?.endsWith(this.#last + this.#current);
    this.#finishMessage(isNew && !repeats ? stated : undefined);
    if (stated) this.#answer = stated;
  }
}
