import { setTimeout as delay } from "node:timers/promises";
import type { HarnessDefinition, Report } from "../../harnesses/definition.ts";
import { defined } from "../../harnesses/shared/json.ts";
import type { InvokeOptions, InvokeResult, RunError } from "../../harnesses/types.ts";
import { show } from "../errors.ts";
import { modeOf } from "../plan/options.ts";
import type { Plan } from "../plan/plan.ts";
import type { SchemaCheck } from "../plan/schema.ts";
import type { Exit } from "../process/child.ts";
import { Background, COMMAND_WAIT_MS } from "./background.ts";
import { Events, type Sink } from "./events.ts";
import { Fold } from "./fold.ts";
import { aborted, Limits } from "./limits.ts";
import { Tail } from "./text.ts";
import { type Done, exitFailure, explained, noFinalEvent, type Remains } from "./verdict.ts";

const DEFAULT_MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
const DEFAULT_EXIT_GRACE_MS = 1000;
export const STDERR_CHARACTERS = 1024 * 1024;
const TOOL_MARKUP = /<(?:\w{1,20}:)?(?:invoke|function_calls)[\s>]/;

/** What a line of output was, when no parser knew it. */
export type RawKind = "json" | "text" | "cutOff";

/** One prompt, from the call to its result. It ends without deciding what becomes of a process. */
export class Turn {
  readonly #definition: HarnessDefinition;
  readonly #options: InvokeOptions;
  readonly #events: Events;
  readonly #fold: Fold;
  readonly #limits: Limits;
  readonly #stderr = new Tail(STDERR_CHARACTERS);
  /** Aborted, with the error, once the caller or a limit wants the turn to end. */
  readonly #interruption = new AbortController();
  #plan?: Plan;
  #schema?: SchemaCheck;
  #background = new Background(false);
  #session: { id?: string; authSource?: string } = {};
  #remains: Omit<Remains, "stderr"> = {};
  #done?: Done;
  /** Why we failed the turn. The first reason stands. */
  #stopped?: RunError;
  #idleMs?: number;
  #isOver = false;
  #onOver = () => {};

  constructor(definition: HarnessDefinition, options: InvokeOptions, sink?: Sink) {
    this.#definition = definition;
    this.#options = options;
    this.#events = new Events(options.onEvent, sink, () => this.interrupt(aborted()));
    this.#fold = new Fold({
      plain: definition.parser ? definition.plain : { end: "" },
      structured: options.structured ? definition.structured ?? "events" : undefined,
      emit: (event) => this.#events.emit(event),
    });
    this.#limits = new Limits(options, (error) => this.interrupt(error));
    if (options.signal?.aborted) this.interrupt(aborted());
  }

  get signal(): AbortSignal {
    return this.#interruption.signal;
  }

  get stopped(): RunError | undefined {
    return this.#stopped;
  }

  get calledTool(): boolean {
    return this.#fold.calledTool;
  }

  get heardModel(): boolean {
    return this.#fold.calledTool || this.#fold.written !== "";
  }

  /** Whether the model has given an answer that it may yet follow up. */
  get isWaiting(): boolean {
    return this.#done !== undefined && !this.#isOver;
  }

  get awaitsCommands(): boolean {
    return this.#done !== undefined && !this.failure && this.#background.awaitsCommands;
  }

  /** Whether the CLI said that a new process may do better, and that would repeat nothing. */
  get mayTryAgain(): boolean {
    return this.#done?.again === true && !this.#stopped && !this.#fold.calledTool;
  }

  /** Why the CLI has not answered, as things stand. */
  get failure(): RunError | undefined {
    const done = this.#done;
    const known = this.#stopped ?? done?.error;
    if (known) return known;
    const remains = { ...this.#remains, stderr: this.#stderr.toString() };
    const failed = exitFailure(remains, done);
    if (failed || !this.#definition.parser && !this.#plan?.live) return failed;
    if (!done) return noFinalEvent(remains);
    if (done.output === undefined && !/\S/.test(this.#fold.answer)) {
      return { kind: "incomplete", message: "The turn ended without an answer" };
    }
    return this.#background.failure;
  }

  /** Starts the deadline and the duration again, for a turn that has waited in a queue. */
  leaveQueue(timeoutMs: number | undefined): void {
    this.#limits.start(timeoutMs);
  }

  /** Announces the process that will serve this turn, and the check for its answer. */
  begin(plan: Plan, schema?: SchemaCheck): void {
    const { command, args } = plan.invocation;
    if (!this.#plan) {
      this.#events.emit({ type: "start", harness: plan.definition.id, command, args });
    }
    this.#plan = plan;
    this.#schema = schema;
    this.#background = new Background(plan.request.use === "conversation");
    for (const warning of plan.warnings) this.warn(warning);
    this.#limits.watchIdle(this.#options.idleTimeoutMs);
  }

  /** Calls back as soon as there is nothing more to hear. */
  onOver(callback: () => void): void {
    this.#onOver = callback;
    if (this.#isOver) callback();
  }

  /** Fails the turn, even one whose CLI has finished. */
  stop(error: RunError): void {
    if (!this.#stopped) this.#idleMs = this.#limits.silentMs;
    this.#stopped ??= error;
    this.#interruption.abort(error);
    this.#end();
  }

  /** Stops the turn or, once its outcome is known, only cuts short what it waits for. */
  interrupt(error: RunError): void {
    const isKnown = this.#isOver || this.#done && !this.#background.awaitsSubagents;
    if (!isKnown) return this.stop(error);
    this.#background.giveUpOnCommands();
    this.#interruption.abort(error);
    this.#end();
  }

  /** Voids a failed attempt, and waits before the next. */
  async tryAgain(delayMs: number): Promise<void> {
    this.report({ type: "retry", error: this.failure!, delayMs });
    this.#done = undefined;
    this.#remains = {};
    this.#session = {};
    this.#isOver = false;
    this.#onOver = () => {};
    await delay(delayMs, undefined, { signal: this.signal })
      .catch(() => this.stop(this.signal.reason));
  }

  warn(message: string): void {
    this.#fold.warn(message);
  }

  report(report: Report): void {
    if (this.#isDeaf && report.type !== "session") return;
    // A CLI may go on without saying so, as after a hook's turn.
    if (report.type === "text" || report.type === "tool_call") this.#goOn();
    this.#fold.add(report);
    switch (report.type) {
      case "retry":
        return this.#limits.retried(report.error);
      case "message":
      case "tool_call":
        return this.#limits.recovered();
      case "text":
        return this.#limits.wrote();
      case "session":
        this.#session = { id: report.id, authSource: report.authSource };
        return;
      case "unprompted":
        return this.#goOn();
      case "background":
        this.#background.update(report.tasks);
        return this.#settle();
      case "done":
        this.#done = report;
        this.#checkSize();
        return this.#settle();
    }
  }

  /** Takes a line of JSON, ahead of its reports. */
  line(line: string): void {
    if (!this.#isDeaf) this.#fold.line(line);
  }

  raw(line: string, kind: RawKind): void {
    if (this.#isDeaf) return;
    this.#events.emit({ type: "raw", line });
    if (kind === "json") return;
    this.#remains.stray = line.slice(0, 2000);
    this.#remains.cutOff = kind === "cutOff";
    if (kind === "text") this.warn(`The CLI printed a line that is not an event: ${show(line)}`);
  }

  stderr(text: string): void {
    this.#stderr.add(text);
  }

  /** Notes a chunk of output. A retry notice is output without progress. */
  heard(progress: boolean): void {
    this.#limits.heard(progress);
    this.#checkSize();
  }

  exited(exit: Exit): void {
    if (!this.#isOver) this.#remains.exit = exit;
    this.#end();
  }

  /** What to wait for before reading more. Once the turn is over, nothing holds its output back. */
  get backlog(): Promise<void> | undefined {
    const backlog = this.#isOver ? undefined : this.#events.backlog;
    return backlog && this.#limits.excuse(backlog);
  }

  /** Stops the clocks. `result` does that too, and a turn that gives none must. */
  [Symbol.dispose](): void {
    this.#limits.clear();
  }

  async result(): Promise<InvokeResult> {
    this.#limits.clear();
    const [fold, stopped, { exit }] = [this.#fold, this.#stopped, this.#remains];
    let error = this.failure;
    const finished = !error;
    const text = finished ? fold.answer : fold.written;
    if (finished && this.#background.warning) this.warn(this.#background.warning);
    this.#events.rethrow();
    const checked = finished ? await this.#schema?.check(text, this.#done?.output) : undefined;
    if (checked?.problem) error = { kind: "schema", message: checked.problem };
    const timedOut = stopped?.kind === "timeout";
    const aborted = stopped?.kind === "aborted";
    const signal = !stopped && !finished && exit?.signal || undefined;
    const own = stopped || finished ? 1 : exit?.code || 1;
    return defined({
      harness: this.#definition.id,
      command: this.#options.binary ?? this.#definition.binary,
      args: this.#plan?.invocation.args ?? [],
      stdout: fold.stdout(finished),
      stderr: this.#stderr.toString(),
      exitCode: timedOut || aborted || signal ? null : error ? own : 0,
      signal,
      timedOut,
      aborted,
      idleMs: timedOut || aborted ? this.#idleMs : undefined,
      toolCallsAsText: modeOf(this.#options) === "advisor" && TOOL_MARKUP.test(text) || undefined,
      text,
      error: error && explained(error, this.#definition, this.#session.authSource),
      warnings: fold.warnings,
      sessionId: this.#options.ephemeral ? undefined : this.#session.id,
      authSource: this.#session.authSource,
      usage: fold.usage,
      output: checked?.value,
      durationMs: this.#limits.elapsedMs,
    });
  }

  /** What a CLI says as we end it changes no answer that it has given, and passes no limit. */
  get #isDeaf(): boolean {
    if (this.#stopped) return this.#stopped.kind === "output_limit";
    return this.#isOver && this.#done !== undefined && !this.#remains.exit;
  }

  /** Takes back the final event, since the model has more to say. */
  #goOn(): void {
    if (!this.isWaiting) return;
    this.#done = undefined;
    this.#limits.cancel("exit");
  }

  /** After the final event: waits for the background, then for the exit of a process that will. */
  #settle(): void {
    if (!this.#done) return;
    const background = this.#background;
    this.#limits.cancel("exit");
    if (!this.#done.error && (background.awaitsSubagents || background.awaitsCommands)) {
      return this.#limits.once("commands", COMMAND_WAIT_MS, () => {
        background.giveUpOnCommands();
        this.#settle();
      });
    }
    if (this.#isOver || this.#plan?.live || !background.isEmpty) return this.#end();
    const graceMs = this.#definition.exitGraceMs ?? DEFAULT_EXIT_GRACE_MS;
    this.#limits.after("exit", graceMs, () => this.#end());
  }

  #end(): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#limits.rest();
    this.#onOver();
  }

  #checkSize(): void {
    const limit = this.#options.maxOutputBytes ?? DEFAULT_MAX_OUTPUT_BYTES;
    if (this.#fold.keptBytes + this.#events.unreadBytes <= limit) return;
    const message = `The run's output passed ${limit} bytes; raise maxOutputBytes to keep more`;
    this.stop({ kind: "output_limit", message });
  }
}
