import type { LiveParser, Parser, Report } from "../harnesses/definition.ts";
import type { InvokeResult } from "../harnesses/types.ts";
import { refuse } from "./errors.ts";
import { hostFor } from "./plan/host.ts";
import type { Plan } from "./plan/plan.ts";
import { Child } from "./process/child.ts";
import { argumentProblem } from "./process/resolve.ts";
import { type Program, spawnError } from "./plan/program.ts";
import { Reader } from "./connection/reader.ts";
import type { Turn } from "./turn/turn.ts";

/** How long an idle process gets to save its session and exit by itself. */
const EXIT_GRACE_MS = 300;
const DISCARD_MS = 5000;

/** One process of a CLI, wired to its parser. It serves one turn or, when live, many. */
export class Session {
  readonly plan: Plan;
  readonly program: Program;
  readonly reader: Reader;
  readonly child: Child;
  /** Live: resolves when the process can take a prompt. */
  readonly ready: Promise<void>;
  readonly exited: Promise<void>;
  alive = true;
  sessionId: string | undefined;
  #finished: Promise<InvokeResult> | undefined;

  private constructor(plan: Plan, program: Program, turn: Turn, undo: Promise<void>[]) {
    const { definition, request, invocation: { args, env, files } } = plan;
    const problem = argumentProblem(program.target, args, request.os);
    if (problem) refuse(`Cannot start ${definition.id}: ${problem}`);
    this.plan = plan;
    this.program = program;
    const ready = Promise.withResolvers<void>();
    const exited = Promise.withResolvers<void>();
    this.ready = ready.promise;
    this.exited = exited.promise;
    const dialect = turn.live ? definition.live! : definition;
    const control = (report: Report) => {
      if (report.type === "send") this.child.write(`${JSON.stringify(report.value)}\n`);
      else if (report.type === "ready") ready.resolve();
      else if (report.type === "session") this.sessionId = report.id || this.sessionId;
    };
    const reader = new Reader<Parser>(
      turn,
      (report) => dialect.parser?.(report, request, hostFor(env)),
      control,
    );
    this.reader = reader;
    this.child = new Child(
      { program: program.target, args, cwd: request.cwd, env: { ...env, ...program.env }, files },
      {
        stdout: (bytes) => (reader.stdout(bytes), reader.turn.backlog),
        stderr: (bytes) => reader.stderr(bytes),
        exit: (status) => {
          this.alive = false;
          reader.turn.exited(status);
          exited.resolve();
        },
      },
      (cleanup) => undo.push(cleanup),
    );
  }

  /** Spawns in the caller's tick. */
  static async start(plan: Plan, program: Program, turn: Turn): Promise<Session> {
    const undo: Promise<void>[] = [];
    try {
      return new Session(plan, program, turn, undo);
    } catch (error) {
      await Promise.all(undo);
      throw spawnError(error, { definition: plan.definition, program, cwd: plan.request.cwd });
    }
  }

  get protocol(): LiveParser {
    return this.reader.parser as LiveParser;
  }

  /** Live: lets the process exit by itself. */
  dismiss(): Promise<void> {
    return this.#patiently(EXIT_GRACE_MS, () => this.child.closeStdin());
  }

  /** Live: has a process that never got a prompt remove what it saved. */
  discard(): Promise<void> {
    const { protocol } = this;
    return this.#patiently(
      DISCARD_MS,
      (done) => protocol.discard ? protocol.discard(done) : done(),
    );
  }

  /** Waits for `ask` to call back, or for the exit, for at most `ms`. */
  async #patiently(ms: number, ask: (done: () => void) => void): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, ms);
    ask(resolve);
    await Promise.race([this.exited, promise]);
    clearTimeout(timer);
  }

  /** Ends the process and all that it started, and gives its current turn's result. */
  finish(): Promise<InvokeResult> {
    return this.#finished ??= this.#finish();
  }

  async #finish(): Promise<InvokeResult> {
    const { turn } = this.reader;
    this.alive = false;
    turn.end();
    try {
      // An agent may have been asked to start a server. Whether it succeeded shows only once its
      // last output is read, so its group goes first and the rest waits for the verdict.
      const mayLeave = this.plan.request.mode === "agent" && !turn.live && !turn.stopped;
      const survivors = await this.child.stop(mayLeave);
      this.reader.end();
      const result = await turn.result();
      if (survivors.length === 0) return result;
      const { helpers = [] } = this.plan.definition;
      const left = survivors.filter(({ name }) => !helpers.some((own) => name.startsWith(own)));
      if (result.error || left.length === 0) await this.child.stop(false);
      else {
        const names = left.map(({ name, pid }) => `${name} (pid ${pid})`);
        result.warnings.push(`The agent left running: ${names.join(", ")}`);
      }
      return result;
    } finally {
      await this.child.release();
    }
  }
}
