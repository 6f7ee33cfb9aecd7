const TICK_MS = 5;
const QUIET_TICKS = 3;
/** What arrives faster than this in a tick may still be the pipe's backlog. */
const BACKLOG_BYTES = 16 * 1024;
/** No pipe holds more. */
const PIPE_BYTES = 1024 * 1024;

const READ_BYTES = 64 * 1024;

/** The bytes are overwritten by the next read. */
type Listener = (bytes: Uint8Array) => void | Promise<void>;

/** Reads a child's output. */
export class Pipe {
  readonly #reader: ReadableStreamBYOBReader;
  readonly #ended: Promise<void>;
  #bytes = 0;

  constructor(stream: ReadableStream<Uint8Array>, onBytes: Listener) {
    this.#reader = stream.getReader({ mode: "byob" });
    this.#ended = this.#pump(onBytes);
  }

  async #pump(onBytes: Listener): Promise<void> {
    for (let buffer = new ArrayBuffer(READ_BYTES);;) {
      const { value, done } = await this.#reader.read(new Uint8Array(buffer));
      if (done) return;
      buffer = value.buffer;
      this.#bytes += value.length;
      const pause = onBytes(value);
      if (pause) await pause;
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
