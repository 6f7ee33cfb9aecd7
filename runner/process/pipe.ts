const TICK_MS = 5;
const QUIET_TICKS = 3;
/** What arrives faster than this in a tick may still be the pipe's backlog. */
const BACKLOG_BYTES = 16 * 1024;
/** No pipe holds more. */
const PIPE_BYTES = 1024 * 1024;

type Listener = (text: string) => void | Promise<void>;

/** Reads a child's output as text. */
export class Pipe {
  readonly #reader: ReadableStreamDefaultReader<Uint8Array>;
  readonly #ended: Promise<void>;
  #bytes = 0;

  constructor(stream: ReadableStream<Uint8Array>, onText: Listener) {
    this.#reader = stream.getReader();
    this.#ended = this.#pump(onText);
  }

  async #pump(onText: Listener): Promise<void> {
    const decoder = new TextDecoder();
    while (true) {
      const { value, done } = await this.#reader.read();
      this.#bytes += value?.length ?? 0;
      const text = decoder.decode(value, { stream: !done });
      const pause = text && onText(text);
      if (pause) await pause;
      if (done) return;
    }
  }

  /** Once the writers are dead, reads what they left, and lets go of a pipe that a survivor holds. */
  async drain(): Promise<void> {
    const first = this.#bytes;
    let seen = first;
    let quiet = 0;
    const timer = setInterval(() => {
      if (this.#bytes - seen < BACKLOG_BYTES) quiet++;
      seen = this.#bytes;
      if (quiet >= QUIET_TICKS || seen - first > PIPE_BYTES) this.#reader.cancel().catch(() => {});
    }, TICK_MS);
    await this.#ended.finally(() => clearInterval(timer));
  }
}
