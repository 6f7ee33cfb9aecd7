import type { HarnessEvent, TurnOptions } from "../../harnesses/types.ts";

/** A queue of a turn's events, for a consumer that iterates. */
export interface Sink {
  push(event: HarnessEvent): void;
  /** The size of the events that nobody has read yet. */
  readonly bytes: number;
  /** Sets what happens when the consumer leaves early. */
  onLeave(action: () => void): void;
}

/** Hands a turn's events to the caller: to a stream's queue, and to `onEvent`. */
export class Events {
  readonly #sink: Sink | undefined;
  readonly #onEvent: TurnOptions["onEvent"];
  readonly #abort: () => void;
  readonly #pending = new Set<Promise<unknown>>();
  #thrown: { error: unknown } | undefined;

  /** `abort` is called when the caller wants no more. */
  constructor(onEvent: TurnOptions["onEvent"], sink: Sink | undefined, abort: () => void) {
    this.#onEvent = onEvent;
    this.#sink = sink;
    this.#abort = abort;
    sink?.onLeave(abort);
  }

  get unreadBytes(): number {
    return this.#sink?.bytes ?? 0;
  }

  /** Pending while `onEvent` is still at work. */
  get backlog(): Promise<unknown> | undefined {
    return this.#pending.size > 0 ? Promise.allSettled(this.#pending) : undefined;
  }

  emit(event: HarnessEvent): void {
    this.#sink?.push(event);
    if (!this.#onEvent || this.#thrown) return;
    try {
      const work = this.#onEvent(event);
      if (work instanceof Promise && !this.#pending.has(work)) this.#track(work);
    } catch (error) {
      this.#fail(error);
    }
  }

  /** Throws what `onEvent` threw. */
  rethrow(): void {
    if (this.#thrown) throw this.#thrown.error;
  }

  #track(work: Promise<unknown>): void {
    this.#pending.add(work);
    work.catch((error) => this.#fail(error)).finally(() => this.#pending.delete(work));
  }

  #fail(error: unknown): void {
    this.#thrown ??= { error };
    this.#abort();
  }
}
