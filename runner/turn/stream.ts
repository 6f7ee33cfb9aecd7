import type { HarnessEvent, InvokeResult, Run } from "../../harnesses/types.ts";
import { refuse } from "../errors.ts";
import type { Sink } from "./events.ts";

type Step = IteratorResult<HarnessEvent>;

/** Roughly what an event's object costs beside its text. */
const EVENT_BYTES = 32;

function sizeOf(event: HarnessEvent): number {
  switch (event.type) {
    case "text":
    case "reasoning":
      return EVENT_BYTES + Buffer.byteLength(event.text);
    case "tool_result":
      return EVENT_BYTES + Buffer.byteLength(event.output);
    case "tool_call":
      return EVENT_BYTES + Buffer.byteLength(JSON.stringify(event.input) ?? "");
    case "raw":
      return EVENT_BYTES + Buffer.byteLength(event.line);
    default:
      return EVENT_BYTES;
  }
}

/** Runs `work`, and queues its events for one consumer. */
export class EventStream implements Run, Sink {
  readonly result: Promise<InvokeResult>;
  #bytes = 0;
  #onLeave = () => {};
  #queue: { event: HarnessEvent; bytes: number }[] = [];
  #head = 0;
  #waiting: ((step: Step | Promise<Step>) => void)[] = [];
  #settled = false;
  #finished = false;
  #left = false;
  #taken = false;

  constructor(work: (sink: Sink) => Promise<InvokeResult>) {
    this.result = work(this);
    // A consumer that only iterates gets a rejection from the loop, not an unhandled one.
    this.result.then((result) => this.push({ type: "end", result }), () => {}).then(() => {
      this.#settled = true;
      for (const resolve of this.#waiting.splice(0)) resolve(this.#finish());
    });
  }

  get bytes(): number {
    return this.#bytes;
  }

  onLeave(action: () => void): void {
    this.#onLeave = action;
  }

  push(event: HarnessEvent): void {
    if (this.#left) return;
    const waiting = this.#waiting.shift();
    if (waiting) return waiting({ done: false, value: event });
    const bytes = sizeOf(event);
    this.#bytes += bytes;
    this.#queue.push({ event, bytes });
  }

  [Symbol.asyncIterator](): AsyncIterator<HarnessEvent> {
    if (this.#taken) refuse("A run's events can be read only once: its result stays in run.result");
    this.#taken = true;
    return {
      next: () => this.#next(),
      return: () => {
        this.#left = true;
        this.#queue = [];
        this.#head = 0;
        this.#bytes = 0;
        this.#onLeave();
        return this.#finish();
      },
    };
  }

  #next(): Promise<Step> {
    if (this.#head === this.#queue.length) {
      return this.#settled ? this.#finish() : new Promise((resolve) => this.#waiting.push(resolve));
    }
    const { event, bytes } = this.#queue[this.#head++];
    this.#bytes -= bytes;
    if (this.#head * 2 >= this.#queue.length) {
      this.#queue = this.#queue.slice(this.#head);
      this.#head = 0;
    }
    return Promise.resolve({ done: false, value: event });
  }

  async #finish(): Promise<Step> {
    // As with a generator, the error is thrown once. Array.fromAsync never returns otherwise.
    if (!this.#finished) await this.result.finally(() => this.#finished = true);
    return { done: true, value: undefined };
  }
}
