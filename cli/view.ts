// A run as a person watches it: the answer as it comes, and one line of status.
import { fstatSync } from "node:fs";
import type { HarnessEvent, InvokeResult } from "../harnesses/types.ts";
import { readEnv } from "../runner/runtime/permissions.ts";
import { isTerminal, terminalWidth } from "../runner/runtime/stdio.ts";
import { print, styled, write } from "./output.ts";

const CLEAR_LINE = "\r\x1b[K";

/** A line on stderr that is rewritten in place. It shows only where a person can see it cleanly. */
export class StatusLine {
  // A pager at the other end of a pipe shares the terminal.
  static readonly visible: boolean = isTerminal("stderr") && !fstatSync(1).isFIFO() &&
    readEnv("TERM") !== "dumb";
  /** What follows the elapsed time. */
  text: string;
  /** While set, the line stays away, since the cursor is in the middle of an answer. */
  hidden = false;
  readonly #began = performance.now();
  readonly #timer = StatusLine.visible ? setInterval(() => this.#draw(), 100) : undefined;
  #shown = "";

  constructor(text: string) {
    this.text = text;
  }

  #draw(): void {
    const elapsed = Math.floor((performance.now() - this.#began) / 1000);
    const width = (terminalWidth("stderr") ?? 80) - 1;
    const line = `${elapsed}s · ${this.text.replace(/\s/g, " ")}`.slice(0, width);
    if (this.hidden || line === this.#shown) return;
    this.#shown = line;
    write("stderr", CLEAR_LINE + styled("stderr", "dim", line));
  }

  clear(): void {
    if (this.#shown) write("stderr", CLEAR_LINE);
    this.#shown = "";
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
    this.clear();
  }
}

export class RunView {
  readonly #status = new StatusLine("starting");
  readonly #streams: boolean;
  #harness = "";
  #retries = 0;
  /** The message on screen, to tell whether the answer still has to be printed. */
  #message = "";

  /** `streams` says whether text is printed as it comes. */
  constructor(streams: boolean) {
    this.#streams = streams;
  }

  show(event: HarnessEvent): void {
    if (event.type === "start") {
      this.#harness = event.harness;
      this.#doing("waiting");
    } else if (event.type === "reasoning") this.#doing("thinking");
    else if (event.type === "tool_call") {
      this.#endMessage();
      this.#doing(event.name);
    } else if (event.type === "tool_result") this.#doing("waiting");
    else if (event.type === "retry") {
      const voided = this.#message !== "";
      this.#endMessage();
      if (voided) write("stderr", `${styled("stderr", "dim", "(cut off; trying again)")}\n`);
      this.#retries++;
      this.#doing(event.error.kind.replace("_", " "));
    } else if (event.type === "text") {
      this.#doing("writing");
      if (!this.#streams) return;
      this.#status.clear();
      this.#status.hidden = !event.text.endsWith("\n");
      this.#message += event.text;
      print(event.text);
    }
  }

  /** Whether `answer` is already on screen. */
  showed(answer: string): boolean {
    return this.#streams && this.#message.includes(answer.trim());
  }

  #doing(what: string): void {
    const retries = this.#retries ? ` · retry ${this.#retries}` : "";
    this.#status.text = `${this.#harness} · ${what}${retries}`;
  }

  #endMessage(): void {
    this.#endLine();
    this.#message = "";
  }

  #endLine(): void {
    this.#status.clear();
    if (this.#status.hidden) print("\n");
    this.#status.hidden = false;
  }

  [Symbol.dispose](): void {
    this.#endLine();
    this.#status[Symbol.dispose]();
  }
}

/** Time, tokens and cost, where they are known. */
export function figures({ durationMs, usage = {} }: InvokeResult): string {
  const { inputTokens, outputTokens, costUsd } = usage;
  return [
    `${(durationMs / 1000).toFixed(1)}s`,
    inputTokens !== undefined && `${inputTokens} tokens in, ${outputTokens ?? "?"} out`,
    costUsd !== undefined && `$${costUsd.toFixed(costUsd < 0.1 ? 4 : 2)}`,
  ].filter(Boolean).join(" · ");
}

export function printAnswer(answer: string): void {
  if (answer) print(answer.endsWith("\n") ? answer : `${answer}\n`);
}
