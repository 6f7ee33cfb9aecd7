import type { HarnessDefinition } from "../harnesses/definition.ts";
import { defined } from "../harnesses/shared/json.ts";
import type { InvokeOptions, InvokeResult, TurnOptions } from "../harnesses/types.ts";
import { HarnessError, refuse } from "./errors.ts";
import { hostFor } from "./plan/host.ts";
import { ABORTED } from "./turn/limits.ts";
import { conclude, launch, playOnce, refuseInvalid } from "./once.ts";
import { modeOf, optionsProblem, TURN_OPTIONS } from "./plan/options.ts";
import { draft, type Plan, plan, requestFor } from "./plan/plan.ts";
import { locate } from "./plan/program.ts";
import { loadSchema } from "./plan/schema.ts";
import type { Session } from "./session.ts";
import { type Sink, Turn } from "./turn/turn.ts";

/** Checks one turn's call, and lays its options over the conversation's. */
export function turnOptions(
  definition: HarnessDefinition,
  base: InvokeOptions,
  prompt: string,
  options: TurnOptions,
): InvokeOptions {
  const problem = optionsProblem(options, TURN_OPTIONS);
  if (problem) refuse(problem);
  if (base.schema && options.schema) {
    refuse(
      "A schema was given at the start, and holds for every turn; leave it out of one or the other",
    );
  }
  const merged = { ...base, ...defined(options) };
  if (base.signal && options.signal) merged.signal = AbortSignal.any([base.signal, options.signal]);
  refuseInvalid(definition, prompt, merged);
  return merged;
}

/** The turns of one conversation: on one live process where the CLI has that, else by resuming. */
export class Dialogue {
  readonly #definition: HarnessDefinition;
  readonly #options: InvokeOptions;
  readonly #live: boolean;
  #session: Session | undefined;
  #sessionId: string | undefined;
  #starting: { turn: Turn; done: Promise<unknown> } | undefined;
  #current: { turn: Turn; done: Promise<unknown> } | undefined;
  #prompted = false;
  #spoken = false;
  #closed: Promise<void> | undefined;

  constructor(definition: HarnessDefinition, options: InvokeOptions) {
    this.#definition = definition;
    this.#options = options;
    this.#live = definition.live?.modes[modeOf(options)] !== undefined;
    this.#sessionId = options.resume;
  }

  get sessionId(): string | undefined {
    return this.#sessionId;
  }

  /** Starts the process ahead of the first turn. Throws when it cannot take a prompt. */
  async warm(): Promise<void> {
    const turn = new Turn(this.#definition, this.#options);
    const done = this.#warm(turn).finally(() => (turn.end(), this.#starting = undefined));
    this.#starting = { turn, done: done.catch(() => {}) };
    await done;
  }

  async #warm(turn: Turn): Promise<void> {
    if (this.#options.schema) await loadSchema(this.#options.schema);
    if (!this.#live) return void locate(this.#definition, this.#options);
    const planned = await this.#plan();
    turn.begin(planned);
    const { error } = await this.#connect(planned, turn) ?? {};
    if (!error) return;
    const message = `Cannot open ${this.#definition.id}: ${error.message}`;
    throw new HarnessError("spawn", message, { cause: error });
  }

  async #plan(): Promise<Plan> {
    const options = { ...this.#options, resume: this.#sessionId };
    const schema = options.schema && (await loadSchema(options.schema)).json;
    const request = requestFor(this.#definition, options, schema);
    return plan(this.#definition, request, options, hostFor(options.env));
  }

  /** Starts a live process under `turn`'s limits. Gives a result only when that failed. */
  async #connect(planned: Plan, turn: Turn): Promise<InvokeResult | undefined> {
    turn.live = true;
    const session = await launch(planned, this.#options, turn);
    if (!session) return await turn.result();
    if (!turn.stopped) session.protocol.start();
    const ready = await Promise.race([turn.over, session.ready.then(() => true)]);
    if (!ready) return await conclude(session);
    this.#session = session;
    // What a process leaves when it dies between turns goes at once. Its next use reports failure.
    session.exited.then(() => {
      if (session.reader.turn !== this.#current?.turn) session.finish().catch(() => {});
    });
  }

  async say(prompt: string, given: TurnOptions, sink?: Sink): Promise<InvokeResult> {
    const options = turnOptions(this.#definition, this.#options, prompt, given);
    if (this.#closed) {
      refuse("The conversation is closed: open another, with resume to continue it");
    }
    if (this.#current) refuse("A turn is still running: await it first, or use a pool");
    return await this.play(prompt, options, new Turn(this.#definition, options, sink));
  }

  /** Plays a turn whose options have been checked. */
  play(prompt: string, options: InvokeOptions, turn: Turn): Promise<InvokeResult> {
    const done = this.#play(prompt, options, turn).finally(() => {
      turn.end();
      this.#current = undefined;
    });
    this.#current = { turn, done: done.catch(() => {}) };
    return done;
  }

  async #play(prompt: string, options: InvokeOptions, turn: Turn): Promise<InvokeResult> {
    if (this.#starting) await Promise.race([this.#starting.done, turn.over]);
    const reused = this.#session?.alive;
    if (!reused) await this.#retire();
    if (!reused && this.#spoken && !this.#sessionId) {
      refuse("The conversation cannot go on: its last turn gave no session id; open another");
    }
    const skipped = turn.stopped !== undefined;
    const result = this.#live
      ? await this.#playLive(prompt, options, turn)
      : await playOnce(this.#definition, prompt, { ...options, resume: this.#sessionId }, turn);
    if (skipped) return result;
    this.#spoken ||= result.text !== "" || turn.fold.calledTool;
    // A turn that failed before the model spoke may not have been saved, and loses nothing.
    if (this.#spoken) this.#sessionId = result.sessionId ?? this.#sessionId;
    return result;
  }

  async #playLive(prompt: string, options: InvokeOptions, turn: Turn): Promise<InvokeResult> {
    if (options.schema) turn.schema = await loadSchema(options.schema);
    const planned = this.#session?.plan ?? await this.#plan();
    const said = { prompt, images: options.images, schema: turn.schema?.json };
    const message = draft(this.#definition, planned.request, hostFor(options.env), said);
    turn.begin(planned, message.warnings);
    if (turn.stopped) return await turn.result();
    if (!this.#session?.alive) {
      await this.#retire();
      const failed = await this.#connect(planned, turn);
      if (failed) return failed;
    }
    const session = this.#session!;
    // What the process reported before this turn, such as a warning about its flags, carries over.
    const before = session.reader.turn;
    if (!before.fold.done) { for (const warning of before.fold.warnings) turn.fold.warn(warning); }
    turn.live = true;
    turn.fold.sessionId = session.sessionId;
    session.reader.turn = turn;
    this.#prompted = true;
    session.protocol.prompt(message);
    await turn.over;
    if (session.alive && !turn.stopped) return await turn.result();
    this.#session = undefined;
    return await conclude(session);
  }

  async #retire(): Promise<void> {
    const session = this.#session;
    this.#session = undefined;
    if (session?.alive && !this.#prompted) await session.discard();
    else if (session?.alive && this.#spoken) await session.dismiss();
    await session?.finish();
  }

  /** Stops the turn in progress, and ends the process with all that it started. */
  close(): Promise<void> {
    return this.#closed ??= (async () => {
      const busy = [this.#starting, this.#current];
      for (const work of busy) work?.turn.interrupt({ ...ABORTED });
      await Promise.all(busy.map((work) => work?.done));
      await this.#retire();
    })();
  }
}
