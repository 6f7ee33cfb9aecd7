import type { HarnessDefinition } from "../harnesses/definition.ts";
import type { InvokeOptions, InvokeResult, PoolOptions, TurnOptions } from "../harnesses/types.ts";
import { Conversation } from "./conversation.ts";
import { refuse } from "./errors.ts";
import type { Call } from "./invoke.ts";
import { turnOptions } from "./plan/options.ts";
import { unrefTimer } from "./runtime/system.ts";
import type { Sink } from "./turn/events.ts";
import { aborted } from "./turn/limits.ts";
import { Turn } from "./turn/turn.ts";

const DEFAULT_MAX_AGE_MS = 5 * 60_000;

type Timer = ReturnType<typeof setTimeout>;

/** Keeps conversations started ahead, and gives each to one call. */
export class Pool {
  readonly #definition: HarnessDefinition;
  readonly #options: InvokeOptions;
  readonly #size: number;
  readonly #maxAgeMs: number;
  /** The waiting conversations, oldest first, each with the timer that replaces it. */
  readonly #waiting = new Map<Conversation, Timer>();
  readonly #queue = new Set<() => void>();
  readonly #turns = new Set<Turn>();
  /** The calls and closings that disposal must wait for. */
  readonly #pending = new Set<Promise<unknown>>();
  #running = 0;
  #refill: Timer | undefined;
  #cleanupError: unknown;
  #closed = false;

  constructor(definition: HarnessDefinition, { size, maxAgeMs, ...options }: PoolOptions) {
    this.#definition = definition;
    this.#options = options;
    this.#size = size ?? 1;
    this.#maxAgeMs = maxAgeMs ?? DEFAULT_MAX_AGE_MS;
    this.#fill();
  }

  /** Resolves when every waiting conversation can take a prompt. One that cannot is tried again. */
  async ready(): Promise<void> {
    this.#refuseClosed();
    this.#fill();
    await Promise.all([...this.#waiting.keys()].map((conversation) => conversation.start()));
  }

  async invoke(prompt: string, given: TurnOptions, sink?: Sink): Promise<InvokeResult> {
    const definition = this.#definition;
    const options = turnOptions(definition, prompt, this.#options, given);
    this.#refuseClosed();
    using turn = new Turn(definition, options, sink);
    this.#turns.add(turn);
    const result = this.#play({ definition, prompt, options, turn });
    this.#track(result.finally(() => this.#turns.delete(turn)));
    return await result;
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#refill);
    for (const turn of this.#turns) turn.interrupt(aborted());
    for (const conversation of this.#waiting.keys()) this.#closeLater(this.#take(conversation));
    while (this.#pending.size > 0) await Promise.all(this.#pending);
    if (this.#cleanupError) throw this.#cleanupError;
  }

  #refuseClosed(): void {
    if (this.#closed) refuse("The pool is closed: make another");
  }

  #open(): Conversation {
    return new Conversation(this.#definition, this.#options, "pool");
  }

  #fill(): void {
    clearTimeout(this.#refill);
    while (!this.#closed && this.#waiting.size + this.#running < this.#size) {
      const conversation = this.#open();
      // The call that gets one that failed starts a process of its own, and reports the cause.
      conversation.start().catch(() => {});
      const expiry = setTimeout(() => {
        this.#closeLater(this.#take(conversation));
        this.#fill();
      }, this.#maxAgeMs);
      unrefTimer(expiry);
      this.#waiting.set(conversation, expiry);
    }
  }

  #take(conversation: Conversation): Conversation {
    clearTimeout(this.#waiting.get(conversation));
    this.#waiting.delete(conversation);
    return conversation;
  }

  #track(work: Promise<unknown>): void {
    const settled = work.catch(() => {}).finally(() => this.#pending.delete(settled));
    this.#pending.add(settled);
  }

  /** A caller gets its result before its process is ended. */
  #closeLater(conversation: Conversation): void {
    const closed = new Promise((resolve) => setTimeout(resolve)).then(() => conversation.close());
    this.#track(closed.catch((error) => this.#cleanupError ??= error));
  }

  /** Waits for one of the `size` places. False when `signal` aborts first. */
  #enter(signal: AbortSignal): boolean | Promise<boolean> {
    if (signal.aborted) return false;
    if (this.#running < this.#size) {
      this.#running++;
      return true;
    }
    return new Promise((resolve) => {
      const admit = () => resolve(true);
      this.#queue.add(admit);
      signal.addEventListener("abort", () => resolve(!this.#queue.delete(admit)));
    });
  }

  #leave(): void {
    const [next] = this.#queue;
    this.#queue.delete(next);
    if (next) next();
    else this.#running--;
    clearTimeout(this.#refill);
    if (this.#closed) return;
    this.#refill = setTimeout(() => this.#fill());
  }

  async #play(call: Call): Promise<InvokeResult> {
    if (!await this.#enter(call.turn.signal)) return await call.turn.result();
    const [waiting] = this.#waiting.keys();
    const conversation = waiting ? this.#take(waiting) : this.#open();
    try {
      return await conversation.play(call);
    } finally {
      this.#closeLater(conversation);
      this.#leave();
    }
  }
}
