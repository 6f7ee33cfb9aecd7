import type { Exit } from "../process/child.ts";
import type { HarnessDefinition, Report } from "../../harnesses/definition.ts";
import { failure } from "../../harnesses/shared/failure.ts";
import { defined } from "../../harnesses/shared/json.ts";
import type { HarnessEvent, InvokeOptions, InvokeResult, RunError } from "../../harnesses/types.ts";
import { show } from "../errors.ts";
import { Fold } from "./fold.ts";
import { ABORTED, Limits } from "./limits.ts";
import { modeOf } from "../plan/options.ts";
import type { Plan } from "../plan/plan.ts";
import type { SchemaCheck } from "../plan/schema.ts";
import { Tail } from "./text.ts";

const DEFAULT_MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
const STDERR_CHARACTERS = 1024 * 1024;
/** How long a CLI may take to exit after its final event. */
const LINGER_MS = 1000;
const TOOL_MARKUP = /<(?:\w{1,20}:)?(?:invoke|function_calls)[\s>]/;

/** Where a turn's events go. */
export interface Sink {
  push(event: HarnessEvent): void;
  /** The size of the events that nobody has read yet. */
  readonly bytes: number;
  /** The turn sets this, and a consumer that leaves early calls it. */
  cancel?: () => void;
  /** Set by a consumer that would rather hold the CLI up than queue more. */
  readonly backlog?: Promise<void>;
}

/** One prompt, from the call to its result: what was heard, and why it ended. */
export class Turn {
  readonly fold: Fold;
  readonly limits: Limits;
  readonly stderr: Tail = new Tail(STDERR_CHARACTERS);
  /** Resolves when there is nothing more to wait for. */
  readonly over: Promise<void>;
  /** Why we ended the turn. The first reason stands. */
  stopped?: RunError;
  /** How the process ended, if it did so by itself. */
  exit?: Exit;
  /** Whether the process stays for another turn, so that the final event ends this one. */
  live = false;
  schema?: SchemaCheck;

  readonly #definition: HarnessDefinition;
  readonly #options: InvokeOptions;
  readonly #sink: Sink | undefined;
  readonly #end: () => void;
  #plan?: Plan;
  #ended = false;
  #idleMs?: number;
  #stray = "";
  #cutOff = false;

  constructor(definition: HarnessDefinition, options: InvokeOptions, sink?: Sink) {
    this.#definition = definition;
    this.#options = options;
    this.#sink = sink;
    const { promise, resolve } = Promise.withResolvers<void>();
    this.over = promise;
    this.#end = resolve;
    this.fold = new Fold({
      plain: definition.parser ? definition.plain : { end: "" },
      structured: options.structured ? definition.structured ?? "events" : undefined,
      tools: definition.modes[modeOf(options)]?.tools,
      emit: sink ? (event) => sink.push(event) : () => {},
      fatal: (error) => this.stop(error),
    });
    this.limits = new Limits(options, (error) => this.interrupt(error));
    if (sink) sink.cancel = () => this.interrupt({ ...ABORTED });
    if (options.signal?.aborted) this.stop({ ...ABORTED });
  }

  /** Announces the process that will serve this turn. */
  begin(plan: Plan, warnings: readonly string[] = []): void {
    this.#plan = plan;
    const { command, args } = plan.invocation;
    this.#sink?.push({ type: "start", harness: this.#definition.id, command, args });
    for (const warning of [...plan.warnings, ...warnings]) this.fold.warn(warning);
    this.limits.watchIdle(this.#options.idleTimeoutMs);
  }

  end(): void {
    this.#ended = true;
    this.limits.clear();
    this.#end();
  }

  /** Fails the turn, even one whose CLI has finished. */
  stop(error: RunError): void {
    if (!this.stopped) this.#idleMs = this.limits.silentMs;
    this.stopped ??= error;
    this.end();
  }

  /** Stops the turn, unless its outcome is already known. */
  interrupt(error: RunError): void {
    if (this.#ended || this.fold.done) this.end();
    else this.stop(error);
  }

  exited(status: Exit): void {
    if (!this.#ended) this.exit = status;
    this.end();
  }

  report(report: Report): void {
    if (this.stopped?.kind === "output_limit") return;
    const { type } = report;
    if (this.fold.done && !this.#ended && (type === "text" || type === "tool_call")) {
      // The CLI went on by itself, as it may when a background task finishes.
      this.fold.done = undefined;
      this.limits.cancel("linger");
    }
    this.fold.add(report);
    if (type === "retry") this.limits.retried(report.error);
    else if (type === "message" || type === "tool_call") this.limits.recovered();
    else if (type === "text") this.limits.wrote();
    else if (type === "done" && this.live) this.end();
    else if (type === "done") this.limits.after("linger", LINGER_MS, () => this.end());
  }

  /** Takes a line that the parser does not know. `cutOff` says that it is JSON that stops short. */
  raw(line: string, isJson: boolean, cutOff: boolean): void {
    this.#sink?.push({ type: "raw", line });
    if (isJson) return;
    this.#cutOff = cutOff;
    this.#stray = line.slice(0, 2000);
    if (!cutOff) this.fold.warn(`The CLI printed a line that is not an event: ${show(line)}`);
  }

  /** What to wait for before reading more. Once the turn is over, nothing holds its output back. */
  get backlog(): Promise<void> | undefined {
    const backlog = this.#ended ? undefined : this.#sink?.backlog;
    return backlog && this.limits.excuse(Promise.race([backlog, this.over]));
  }

  checkSize(): void {
    const limit = this.#options.maxOutputBytes ?? DEFAULT_MAX_OUTPUT_BYTES;
    if (this.fold.keptBytes + (this.#sink?.bytes ?? 0) <= limit) return;
    const message = `The run's output passed ${limit} bytes; raise maxOutputBytes to keep more`;
    this.stop({ kind: "output_limit", message });
  }

  #failure(): RunError | undefined {
    if (this.stopped) return this.stopped;
    const { exit, fold: { done } } = this;
    if (done?.error) return done.error;
    if (exit?.signal) return { kind: "failed", message: `The CLI was killed by ${exit.signal}` };
    if (exit && exit.code !== 0 && !done?.recovered) {
      const said = this.stderr.toString().trim().slice(-2000) || this.#stray;
      return failure(said || `The CLI exited with ${exit.code} and gave no reason`);
    }
    if (!this.#definition.parser) return;
    if (!done) {
      const said = this.stderr.toString().trim().slice(-2000);
      const what = this.#cutOff ? "its last line was cut off" : "it ended with no final event";
      const message = `The CLI gave incomplete output: ${what}${said ? `. It said: ${said}` : ""}`;
      return { kind: "incomplete", message };
    }
    if (done.output === undefined && !/\S/.test(this.fold.answer)) {
      return { kind: "incomplete", message: "The turn ended without an answer" };
    }
  }

  async result(): Promise<InvokeResult> {
    this.end();
    const { fold, exit, stopped } = this;
    let error = this.#failure();
    const finished = !error;
    const text = finished ? fold.answer : fold.written;
    const checked = finished ? await this.schema?.check(text, fold.done?.output) : undefined;
    if (checked?.problem) error = { kind: "schema", message: checked.problem };
    if (error?.kind === "auth" && fold.authSource) {
      error = { ...error, message: `${error.message} (credentials from ${fold.authSource})` };
    }
    const timedOut = stopped?.kind === "timeout";
    const aborted = stopped?.kind === "aborted";
    const signal = !stopped && !finished && exit?.signal || undefined;
    const own = stopped || finished ? 1 : exit?.code || 1;
    return defined({
      harness: this.#definition.id,
      command: this.#options.binary ?? this.#definition.binary,
      args: this.#plan?.invocation.args ?? [],
      stdout: fold.stdout(finished),
      stderr: this.stderr.toString(),
      exitCode: timedOut || aborted || signal ? null : error ? own : 0,
      signal,
      timedOut,
      aborted,
      idleMs: timedOut || aborted ? this.#idleMs : undefined,
      toolCallsAsText: modeOf(this.#options) === "advisor" && TOOL_MARKUP.test(text) || undefined,
      text,
      error,
      warnings: [...fold.warnings],
      sessionId: fold.sessionId,
      authSource: fold.authSource,
      usage: fold.usage,
      output: checked?.value,
      durationMs: Math.round(performance.now() - this.limits.began),
    });
  }
}
