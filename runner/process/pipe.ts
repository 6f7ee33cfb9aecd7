const TICK_MS = 5;
/** Timers on Windows are coarse. */
const ON_TIME_MS = Deno.build.os === "windows" ? 25 : 9;
const QUIET_TICKS = 4;
const LATE_TICK_WORTH = 0.01;
/** Less than this in so many ticks is a survivor's chatter, not the pipe's backlog. */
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
    let last = performance.now();
    const timer = setInterval(() => {
      const now = performance.now();
      // Deno's event loop, while it is busy, runs timers for dozens of turns without a look at its
      // pipes. Only a tick that comes on time shows that there was nothing to read.
      quiet += now - last < ON_TIME_MS ? 1 : LATE_TICK_WORTH;
      last = now;
      if (this.#bytes - seen >= BACKLOG_BYTES) [seen, quiet] = [this.#bytes, 0];
      if (quiet >= QUIET_TICKS || seen - first > PIPE_BYTES) this.#reader.cancel().catch(() => {});
    }, TICK_MS);
    await this.#ended.finally(() => clearInterval(timer));
  }
}
