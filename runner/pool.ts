import type { HarnessDefinition } from "../harnesses/definition.ts";
import type { InvokeOptions, InvokeResult, PoolOptions, TurnOptions } from "../harnesses/types.ts";
import { Dialogue, turnOptions } from "./conversation.ts";
import { refuse } from "./errors.ts";
import { ABORTED } from "./turn/limits.ts";
import { type Sink, Turn } from "./turn/turn.ts";

const DEFAULT_MAX_AGE_MS = 5 * 60_000;

interface Spare {
  dialogue: Dialogue;
  started: Promise<void>;
  expiry: ReturnType<typeof setTimeout>;
}

/** Keeps conversations started ahead, and gives each to one call. */
export class Spares {
  readonly #definition: HarnessDefinition;
  readonly #options: InvokeOptions;
  readonly #size: number;
  readonly #maxAgeMs: number;
  readonly #spares: Spare[] = [];
  readonly #queue = new Set<() => void>();
  readonly #turns = new Set<Turn>();
  /** Calls and retirements that disposal must wait for. */
  readonly #pending = new Set<Promise<unknown>>();
  #active = 0;
  #refill: ReturnType<typeof setTimeout> | undefined;
  #cleanupError: unknown;
  #closed = false;

  constructor(definition: HarnessDefinition, { size, maxAgeMs, ...options }: PoolOptions) {
    this.#definition = definition;
    this.#options = options;
    this.#size = size ?? 1;
    this.#maxAgeMs = maxAgeMs ?? DEFAULT_MAX_AGE_MS;
    this.#fill();
  }

  /** Resolves when every waiting conversation can take a prompt. */
  async ready(): Promise<void> {
    this.#fill();
    await Promise.all(this.#spares.map(({ started }) => started));
  }

  #fill(): void {
    clearTimeout(this.#refill);
    while (!this.#closed && this.#spares.length + this.#active < this.#size) {
      const dialogue = new Dialogue(this.#definition, this.#options);
      const spare: Spare = {
        dialogue,
        started: dialogue.warm(),
        expiry: setTimeout(() => {
          this.#spares.splice(this.#spares.indexOf(spare), 1);
          this.#retire(dialogue);
          this.#fill();
        }, this.#maxAgeMs),
      };
      Deno.unrefTimer(Number(spare.expiry));
      // The call that gets a spare that failed starts a process of its own, and reports the cause.
      spare.started.catch(() => {});
      this.#spares.push(spare);
    }
  }

  #track(work: Promise<unknown>): void {
    const settled = work.catch(() => {}).finally(() => this.#pending.delete(settled));
    this.#pending.add(settled);
  }

  #retire(dialogue: Dialogue, after?: Promise<void>): void {
    const closed = after ? after.then(() => dialogue.close()) : dialogue.close();
    this.#track(closed.catch((error) => this.#cleanupError ??= error));
  }

  async say(prompt: string, given: TurnOptions, sink?: Sink): Promise<InvokeResult> {
    const options = turnOptions(this.#definition, this.#options, prompt, given);
    if (this.#closed) refuse("The pool is closed: make another");
    const turn = new Turn(this.#definition, options, sink);
    this.#turns.add(turn);
    const call = this.#call(prompt, options, turn).finally(() => this.#turns.delete(turn));
    this.#track(call);
    return await call;
  }

  /** Waits for one of the `size` places. False when the turn is stopped first. */
  #admit(turn: Turn): boolean | Promise<boolean> {
    if (turn.stopped) return false;
    if (this.#active < this.#size) return ++this.#active > 0;
    return new Promise((resolve) => {
      const enter = () => resolve(true);
      this.#queue.add(enter);
      turn.over.then(() => this.#queue.delete(enter) && resolve(false));
    });
  }

  async #call(prompt: string, options: InvokeOptions, turn: Turn): Promise<InvokeResult> {
    if (!await this.#admit(turn)) return await turn.result();
    const spare = this.#spares.shift();
    clearTimeout(spare?.expiry);
    const dialogue = spare?.dialogue ?? new Dialogue(this.#definition, this.#options);
    try {
      return await dialogue.play(prompt, options, turn);
    } finally {
      // The caller gets its result before the old process is ended and the new one spawned.
      this.#retire(dialogue, new Promise((resolve) => setTimeout(resolve)));
      clearTimeout(this.#refill);
      if (!this.#closed) this.#refill = setTimeout(() => this.#fill());
      const [next] = this.#queue;
      if (next && this.#queue.delete(next)) next();
      else this.#active--;
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#refill);
    for (const turn of this.#turns) turn.interrupt({ ...ABORTED });
    for (const { dialogue, expiry } of this.#spares.splice(0)) {
      clearTimeout(expiry);
      this.#retire(dialogue);
    }
    while (this.#pending.size > 0) await Promise.all(this.#pending);
    if (this.#cleanupError) throw this.#cleanupError;
  }
}
