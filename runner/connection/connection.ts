import type { Json, LiveParser, Message, Parser, Report } from "../../harnesses/definition.ts";
import { jsonLine } from "../../harnesses/shared/json.ts";
import type { RunError } from "../../harnesses/types.ts";
import { messageOf } from "../errors.ts";
import type { Plan } from "../plan/plan.ts";
import type { Child, ChildListener, Exit } from "../process/child.ts";
import type { ProcessInfo } from "../process/table.ts";
import type { Moment } from "../process/table.ts";
import type { Turn } from "../turn/turn.ts";
import { exitFailure, noFinalEvent } from "../turn/verdict.ts";
import { waitFor } from "../wait.ts";
import { removeLeftovers } from "./leftovers.ts";
import { Memory } from "./memory.ts";
import { ModeGuard } from "./mode_guard.ts";
import { Reader } from "./reader.ts";

/** How long an idle process gets to save its session and exit by itself. */
const EXIT_GRACE_MS = 300;
/** How long a CLI gets to stop a turn, and to begin a new session. */
const INTERRUPT_MS = 1000;
const RESET_MS = 10_000;
const DISCARD_MS = 5000;

/** A connection is `dead` once it will take no more prompts, even before its process has gone. */
export type State = "starting" | "idle" | "busy" | "interrupting" | "dead";

/** What may work where a live process failed to start. */
export type Remedy = "startAgain" | "runOneOff";

/**
 * One process of a CLI. It is the one place that routes a report: to the turn whose prompt it
 * belongs to, or to none. Its owner decides when it ends, and what may survive it.
 */
export class Connection {
  readonly plan: Plan;
  readonly #reader: Reader;
  readonly #guard: ModeGuard;
  readonly #parser: Parser | undefined;
  readonly #givenUp = new AbortController();
  readonly #exited = Promise.withResolvers<void>();
  #state: State = "starting";
  /** Resolves at the next change of state. */
  #changed = Promise.withResolvers<void>();
  #child: Child | undefined;
  #exit: Exit | undefined;
  /** What went wrong while there was no turn to fail. */
  #failure: RunError | undefined;
  #remedy: Remedy | undefined;
  /** The turn in hand. One that was stopped, or is the process's last, stays for its last output. */
  #turn: Turn | undefined;
  /** Its prompt, until the CLI is free to take it. */
  #unsent: Message | undefined;
  #prompted = false;
  /** Whether the CLI is in a turn of its own, which answers no prompt. */
  #unprompted = false;
  #memory = new Memory();
  #survivors: readonly ProcessInfo[] | undefined;
  #closed: Promise<void> | undefined;

  constructor(plan: Plan) {
    const { definition, request, host, spec, live } = plan;
    const dialect = live ? definition.live! : definition;
    this.plan = plan;
    this.#guard = new ModeGuard(spec.tools ?? definition.modes[request.mode]?.tools);
    this.#reader = new Reader({
      event: (event, line) => this.#event(event, line),
      raw: (line, kind) => this.#turn?.raw(line, kind),
      text: (text) => this.#route({ type: "text", text }),
      stderr: (text) => this.#memory.addStderr(text, this.#turn),
      stderrLine: (line) => this.#parse(() => this.#parser?.stderr?.(line)),
      heard: (progress) => this.#turn?.heard(progress),
      overflow: () =>
        this.fail({ kind: "output_limit", message: "The CLI printed a line of over 64 MiB" }),
    }, dialect.parser !== undefined);
    const report = (report: Report) => this.#hear(report);
    this.#parser = this.#parse(() => dialect.parser?.(report, request, host));
  }

  get isAlive(): boolean {
    return this.#state !== "dead";
  }

  /** Aborted once we have given up on the process. */
  get signal(): AbortSignal {
    return this.#givenUp.signal;
  }

  /** Resolves when it can take a prompt, or never will. */
  get started(): Promise<void> {
    return this.#state === "starting" ? this.#changed.promise : Promise.resolve();
  }

  /** Resolves when it has exited, or we have given up on it. */
  get ended(): Promise<void> {
    return this.#exited.promise;
  }

  /** Whether it can begin a new session, and holds nothing of this one's work. */
  get canReset(): boolean {
    return this.#state === "idle" && this.#isFree && this.#protocol.reset !== undefined;
  }

  get exit(): Exit | undefined {
    return this.#exit;
  }

  /** Why it ended outside a turn. */
  get failure(): RunError {
    const remains = { exit: this.#exit, stderr: this.#memory.stderr };
    return this.#failure ?? exitFailure(remains) ?? noFinalEvent(remains);
  }

  get remedy(): Remedy | undefined {
    return this.#remedy;
  }

  /** What `stop` spared. */
  get survivors(): readonly ProcessInfo[] {
    return this.#survivors ?? [];
  }

  spawn(makeChild: (listener: ChildListener) => Child): void {
    this.#child = makeChild({
      stdout: (bytes) => {
        this.#reader.stdout(bytes);
        return this.#turn?.backlog;
      },
      stderr: (bytes) => this.#reader.stderr(bytes),
      exit: (exit) => this.#onExit(exit),
    });
  }

  /** Lets the process go to work: on its handshake, or on the one prompt that its plan holds. */
  start(): void {
    if (this.#state !== "starting") return;
    if (this.plan.live) return this.#parse(() => this.#protocol.start());
    this.#child!.write(this.plan.invocation.stdin ?? "");
    this.#child!.closeStdin();
    this.#prompted = true;
    this.#enter("busy");
  }

  /** Gives it a turn, with the prompt for a live process. Resolves when the turn is over. */
  async play(turn: Turn, message?: Message): Promise<void> {
    this.#turn = turn;
    this.#unsent = message;
    this.#memory.handTo(turn);
    if (this.#failure) turn.stop(this.#failure);
    else if (this.#exit) turn.exited(this.#exit);
    if (this.#state === "idle") this.#enter("busy");
    const began = this.#child?.moment();
    await new Promise<void>((resolve) => {
      turn.onOver(() => {
        this.#onTurnOver(turn);
        resolve();
      });
      this.#sendPrompt();
    });
    if (this.#state === "interrupting") await this.#interrupt(began!);
  }

  /** Begins a new session in the same process. Resolves when that can take a prompt, or is dead. */
  async reset(): Promise<void> {
    this.#memory = new Memory();
    this.#prompted = false;
    this.#enter("starting");
    this.#parse(() => this.#protocol.reset!());
    await waitFor(this.started, { ms: RESET_MS });
    if (this.#state === "starting") this.#giveUp();
  }

  /** Gives up on the process, and fails its turn or else its next one. */
  fail(error: RunError): void {
    if (this.#turn) this.#turn.stop(error);
    else this.#failure ??= error;
    this.#giveUp();
  }

  /** Lets an idle process exit by itself, unless `signal` cuts that short. */
  async dismiss(signal?: AbortSignal): Promise<void> {
    if (this.#state !== "idle") return;
    const child = this.#child!;
    child.hold(true);
    if (this.#prompted) {
      // A CLI with work in the background would wait for that.
      child.closeStdin();
      const { live, exitGraceMs = EXIT_GRACE_MS } = this.plan.definition;
      const graceMs = live?.exitGraceMs ?? exitGraceMs;
      const ms = this.#isFree ? graceMs : Math.min(graceMs, EXIT_GRACE_MS);
      await waitFor(this.ended, { ms, signal });
    } else if (this.#protocol.discard) {
      const discarded = new Promise<void>((done) =>
        this.#parse(() => this.#protocol.discard!(done))
      );
      await waitFor(Promise.race([this.ended, discarded]), { ms: DISCARD_MS, signal });
    }
  }

  /**
   * Ends the process and reads its last output. With `spare`, what it started outside its own
   * group becomes `survivors`, which a later call counts again or ends.
   */
  async stop({ spare = false } = {}): Promise<void> {
    if (this.#survivors?.length === 0) return;
    const isFirst = this.#survivors === undefined;
    this.#giveUp();
    const spared = await this.#child?.stop(spare) ?? [];
    if (isFirst) {
      this.#reader.end();
      this.#parse(() => this.#parser?.end?.());
      if (!this.#prompted) removeLeftovers(this.#protocol);
    }
    const { helpers = [] } = this.plan.definition;
    this.#survivors = spared.filter(({ name }) => !helpers.some((own) => name.startsWith(own)));
    if (spared.length > 0 && this.#survivors.length === 0) await this.#child!.stop(false);
    this.#child?.hold(false);
  }

  /** Ends the process, removes its files and, unless told to `spare` them, ends its survivors. */
  close({ spare = false } = {}): Promise<void> {
    const stopped = () => spare ? Promise.resolve() : this.stop();
    return this.#closed ??= stopped().finally(() => this.#child?.release());
  }

  get #isFree(): boolean {
    return this.#memory.tasks.length === 0 && !this.#unprompted;
  }

  get #protocol(): LiveParser {
    return this.#parser as LiveParser;
  }

  #enter(state: State): void {
    this.#state = state;
    this.#changed.resolve();
    this.#changed = Promise.withResolvers();
    // Only a process that someone is waiting for keeps the host alive.
    if (state === "dead") this.#exited.resolve();
    else this.#child?.hold(state !== "idle");
  }

  #giveUp(): void {
    if (!this.isAlive) return;
    this.#enter("dead");
    this.#givenUp.abort();
  }

  #onExit(exit: Exit): void {
    this.#exit = exit;
    this.#enter("dead");
    this.#turn?.exited(exit);
  }

  #onTurnOver({ stopped }: Turn): void {
    const wasSent = this.#unsent === undefined;
    const byCaller = stopped?.kind === "aborted" || stopped?.kind === "timeout";
    this.#unsent = undefined;
    if (!this.plan.live || this.#state !== "busy") return this.#giveUp();
    // A prompt that was never sent has cost the process nothing.
    if (!stopped || byCaller && !wasSent) return this.#rest();
    const goesOn = this.plan.request.use === "conversation" && !this.#unprompted;
    if (byCaller && goesOn && this.#protocol.interrupt) this.#enter("interrupting");
    else this.#giveUp();
  }

  #rest(): void {
    this.#turn = undefined;
    this.#enter("idle");
  }

  /** Stops the turn and what it started, and keeps the process if that settles promptly. */
  async #interrupt(began: Moment): Promise<void> {
    const settled = this.#changed.promise;
    this.#parse(() => this.#protocol.interrupt!());
    await waitFor(settled, { ms: INTERRUPT_MS });
    if (this.#state !== "idle" || this.#memory.tasks.some(({ kind }) => kind === "subagent")) {
      return this.#giveUp();
    }
    await this.#child!.stopSince(began, this.plan.definition.helpers);
  }

  /** A prompt sent during a turn of the CLI's own could be merged into that one. */
  #sendPrompt(): void {
    const message = this.#unsent;
    if (!message || this.#state !== "busy" || this.#unprompted) return;
    this.#unsent = undefined;
    this.#prompted = true;
    this.#parse(() => this.#protocol.prompt(message));
  }

  /** Runs a definition's code, whose fault fails the turn and never the host. */
  #parse<T>(call: () => T): T | undefined {
    try {
      return call();
    } catch (cause) {
      const message = `The parser of ${this.plan.definition.id} threw: ${messageOf(cause)}`;
      this.fail({ kind: "failed", message, cause });
    }
  }

  /** The turn that the CLI is answering now, if any. */
  get #answering(): Turn | undefined {
    return this.#unprompted || this.#unsent ? undefined : this.#turn;
  }

  #event(event: Json, line: string): void {
    if (event.type !== "harnesses") this.#answering?.line(line);
    if (this.#parse(() => this.#parser!.event(event)) === false) this.#answering?.raw(line, "json");
  }

  #hear(report: Report): void {
    const { type } = report;
    if (type === "keepalive") return this.#reader.discount("alive");
    if (type === "retry") this.#reader.discount("output");
    if (type !== "offered" && type !== "tool_call" && type !== "tool_result") this.#route(report);
    else for (const checked of this.#guard.check(report)) this.#route(checked);
  }

  #route(report: Report): void {
    switch (report.type) {
      case "send":
        return this.#child?.write(jsonLine(report.value));
      case "ready":
        if (this.#state === "starting") this.#enter("idle");
        return;
      case "unsupported":
        this.#remedy ??= "runOneOff";
        return this.fail({ kind: "failed", message: "The CLI does not speak its live protocol" });
      case "fatal":
        return this.fail(report.error);
      case "session":
      case "warning":
      case "background":
        return this.#memory.add(report, this.#turn);
      case "unprompted":
        // A turn that waits for its background tasks takes this one as the rest of its answer.
        if (this.#turn?.isWaiting) return this.#turn.report(report);
        this.#unprompted = true;
        return;
      case "prompted":
        this.#unprompted = false;
        return;
      case "done":
        return this.#done(report);
      default:
        return this.#answering?.report(report);
    }
  }

  #done(report: Extract<Report, { type: "done" }>): void {
    if (this.#state === "interrupting") return this.#rest();
    if (this.#answering) return this.#answering.report(report);
    if (report.error && !this.#prompted && !this.#unprompted) {
      if (report.again && !this.#failure) this.#remedy ??= "startAgain";
      return this.fail(report.error);
    }
    this.#unprompted = false;
    this.#sendPrompt();
  }
}
