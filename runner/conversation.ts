import type { HarnessDefinition } from "../harnesses/definition.ts";
import type { InvokeOptions, InvokeResult, RunError, TurnOptions } from "../harnesses/types.ts";
import type { Connection } from "./connection/connection.ts";
import { connect, diagnosed } from "./connection/launch.ts";
import { HarnessError, refuse } from "./errors.ts";
import { History } from "./history.ts";
import { type Call, playLive, playOnce } from "./invoke.ts";
import { fingerprint } from "./plan/fingerprint.ts";
import { turnOptions } from "./plan/options.ts";
import { draft, planLive } from "./plan/plan.ts";
import { locate } from "./plan/program.ts";
import { loadSchema } from "./plan/schema.ts";
import { claimSession, watchSession } from "./sessions.ts";
import type { Sink } from "./turn/events.ts";
import { aborted } from "./turn/limits.ts";
import { Turn } from "./turn/turn.ts";
import { waitFor } from "./wait.ts";

/** How a CLI fails when the session to resume is not there. */
function mayLackSession({ kind }: RunError): boolean {
  return kind === "failed" || kind === "incomplete";
}

function isRefusal(error: unknown): boolean {
  return error instanceof HarnessError && error.reason === "refused";
}

/** The turns of one conversation: on one live process where the CLI has that, else by resuming. */
export class Conversation {
  readonly #definition: HarnessDefinition;
  readonly #options: InvokeOptions;
  readonly #use: "conversation" | "pool";
  readonly #closing = new AbortController();
  /** Processes that have ended, and whose agent's servers live until the conversation closes. */
  readonly #kept: Connection[] = [];
  #history: History;
  #connection: Connection | undefined;
  /** What that process took from the machine, where a change must replace it. */
  #fingerprint: string | undefined;
  /** Whether another run has added to the session since that process loaded it. */
  #isStale = false;
  /** Whether the install has shown that each turn must be a run of its own. */
  #cannotStayLive = false;
  #watch: Disposable | undefined;
  #starting: Promise<void> | undefined;
  #current: { turn: Turn; result: Promise<InvokeResult> } | undefined;
  #closed: Promise<void> | undefined;

  constructor(definition: HarnessDefinition, options: InvokeOptions, use: "conversation" | "pool") {
    this.#definition = definition;
    this.#options = options;
    this.#use = use;
    this.#history = new History(options.resume);
  }

  get sessionId(): string | undefined {
    return this.#history.sessionId;
  }

  /** Makes sure that it can take a prompt, with a process waiting if it can have one. */
  start(): Promise<void> {
    return this.#starting ??= this.#start().finally(() => this.#starting = undefined);
  }

  /** Begins a new session in the same process, if that can. */
  reset(): boolean {
    const connection = this.#connection;
    if (!connection?.canReset) return false;
    this.#history = new History(undefined);
    this.#watchSession();
    this.#starting = connection.reset().finally(() => this.#starting = undefined);
    return true;
  }

  async invoke(prompt: string, given: TurnOptions, sink?: Sink): Promise<InvokeResult> {
    // The conversation's own images go with its first prompt alone.
    const images = this.#history.hasReplies ? undefined : this.#options.images;
    const options = turnOptions(this.#definition, prompt, { ...this.#options, images }, given);
    if (this.#closed) {
      refuse("The conversation is closed: open another, with resume to continue it");
    }
    if (this.#current) refuse("A turn is still running: await it first, or use a pool");
    using turn = new Turn(this.#definition, options, sink);
    return await this.play({ definition: this.#definition, prompt, options, turn });
  }

  /** Plays a turn whose options have been checked. */
  play(call: Call): Promise<InvokeResult> {
    const result = this.#play(call).finally(() => this.#current = undefined);
    this.#current = { turn: call.turn, result };
    return result;
  }

  /** Stops the turn in progress, and ends the process with all that it started. */
  close(): Promise<void> {
    return this.#closed ??= this.#close();
  }

  async #close(): Promise<void> {
    this.#closing.abort();
    this.#current?.turn.interrupt(aborted());
    await Promise.allSettled([this.#starting, this.#current?.result]);
    this.#watch?.[Symbol.dispose]();
    await Promise.all([this.#disconnect(), ...this.#kept.map((connection) => connection.close())]);
  }

  #resuming(options: InvokeOptions): InvokeOptions {
    return { ...options, resume: this.sessionId };
  }

  readonly #onOthersTurn = (): void => {
    this.#isStale = true;
  };

  #watchSession(): void {
    this.#watch?.[Symbol.dispose]();
    this.#watch = this.#connection && this.sessionId !== undefined
      ? watchSession(this.#definition, this.#resuming(this.#options), this.#onOthersTurn)
      : undefined;
  }

  #isCurrent({ plan }: Connection): boolean {
    return !this.#isStale &&
      (this.#fingerprint === undefined || this.#fingerprint === fingerprint(plan));
  }

  async #start(): Promise<void> {
    if (this.#connection?.isAlive) return;
    const { signal: own, timeoutMs, idleTimeoutMs } = this.#options;
    const signal = AbortSignal.any([this.#closing.signal, ...own ? [own] : []]);
    const connection = await this.#connect({ signal, timeoutMs, idleTimeoutMs });
    if (!connection && this.#use === "conversation" && this.#options.ephemeral) {
      refuse(
        `Harness ${this.#definition.id} resumes for each turn here, which takes a saved session; retry without ephemeral`,
      );
    }
    if (!connection) return void locate(this.#definition, this.#options);
    if (connection.isAlive) return;
    this.#connection = undefined;
    this.#watchSession();
    const message = `Cannot open ${this.#definition.id}: ${connection.failure.message}`;
    throw new HarnessError("spawn", message, { cause: connection.failure });
  }

  /** Replaces the live process. Gives none where each turn has to be a run of its own. */
  async #connect(limits: TurnOptions): Promise<Connection | undefined> {
    await this.#disconnect();
    const options = this.#resuming({ ...this.#options, images: undefined });
    const schema = options.schema && (await loadSchema(options.schema)).json;
    const plan = this.#cannotStayLive
      ? undefined
      : planLive(this.#definition, options, { use: this.#use, schema });
    // An agent's conversation would lose its servers with its process, and may edit its own rules.
    const follows = this.#use === "pool" || plan?.request.mode !== "agent";
    this.#fingerprint = plan && follows ? fingerprint(plan) : undefined;
    const connection = plan && await connect(plan, options, limits);
    this.#connection = connection;
    if (plan && !connection) this.#cannotStayLive = true;
    this.#isStale = false;
    this.#watchSession();
    // What a process leaves when it dies between turns goes at once. `close` reports a failure.
    connection?.ended.then(() => connection.close()).catch(() => {});
    return connection;
  }

  async #disconnect(): Promise<void> {
    const connection = this.#connection;
    this.#connection = undefined;
    await connection?.dismiss();
    await connection?.close();
  }

  async #play(call: Call): Promise<InvokeResult> {
    const { definition, options, turn } = call;
    if (this.#starting) await waitFor(this.#starting, { signal: turn.signal });
    if (turn.stopped) return await turn.result();
    using _claim = claimSession(definition, this.#resuming(options), this.#onOthersTurn);
    let connection: Connection | undefined;
    try {
      connection = await this.#attempt(call);
    } catch (error) {
      if (!this.#history.isDoubtful || !isRefusal(error) || this.#connection) throw error;
    }
    const { failure } = turn;
    const isUnheard = failure && mayLackSession(failure) && !turn.heardModel &&
      !turn.signal.aborted;
    if (!connection || this.#history.isDoubtful && isUnheard && !connection.isAlive) {
      if (connection) await Promise.all([connection.close(), turn.tryAgain(0)]);
      this.#history.forget();
      connection = await this.#attempt(call);
    }
    return await this.#finish(connection, call);
  }

  /** Plays the turn, and gives the connection that served it. */
  async #attempt(call: Call): Promise<Connection> {
    const { prompt, options, turn } = call;
    let connection = this.#connection;
    // A process that broke its mode between turns is there to fail this one.
    const serves = connection?.isAlive
      ? this.#isCurrent(connection)
      : connection?.failure.kind === "mode";
    if (!serves) {
      this.#history.refuseLoss();
      connection = await this.#connect({
        signal: turn.signal,
        idleTimeoutMs: options.idleTimeoutMs,
      });
    }
    if (connection) {
      const schema = options.schema && await loadSchema(options.schema);
      const message = draft(connection.plan, {
        prompt,
        images: options.images,
        schema: schema?.json,
      });
      await playLive(connection, message, { turn, schema });
    } else connection = await playOnce({ ...call, options: this.#resuming(options) });
    if (!serves) this.#history.warnOfLoss(turn);
    if (connection === this.#connection && !connection.isAlive) await this.#disconnect();
    return connection;
  }

  async #finish(connection: Connection, { options, turn }: Call): Promise<InvokeResult> {
    const isOwnRun = connection !== this.#connection;
    if (isOwnRun) this.#kept.push(connection);
    const result = await diagnosed(await turn.result(), connection.plan, options);
    this.#history.add(result, turn.heardModel);
    this.#watchSession();
    if (isOwnRun && (result.error || connection.survivors.length === 0)) {
      await this.#kept.pop()!.close();
    }
    return result;
  }
}
