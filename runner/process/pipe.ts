const GRACE_MS = 10;
const QUIET_TURNS = 200;
/** Less than this in so many turns is a survivor's chatter, not the pipe's backlog. */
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
    let turns = 0;
    let immediate: ReturnType<typeof setImmediate> | undefined;
    // A busy event loop can run many timers before it delivers a read that is ready, so silence is
    // measured in its turns.
    const watch = () => {
      if (this.#bytes - seen >= BACKLOG_BYTES) [seen, turns] = [this.#bytes, 0];
      if (++turns < QUIET_TURNS && seen - first <= PIPE_BYTES) immediate = setImmediate(watch);
      else this.#reader.cancel().catch(() => {});
    };
    const timer = setTimeout(watch, GRACE_MS);
    await this.#ended.finally(() => (clearTimeout(timer), clearImmediate(immediate)));
  }
}
