import type { OnBytes, Reading, Spawned } from "../runtime/spawned.ts";
import { OS } from "../runtime/system.ts";

const TICK_MS = 5;
/** Timers on Windows are coarse. */
const ON_TIME_MS = OS === "windows" ? 25 : 9;
const QUIET_TICKS = 4;
const LATE_TICK_WORTH = 0.01;
/** Less than this in so many ticks is a survivor's chatter, not the pipe's backlog. */
const BACKLOG_BYTES = 16 * 1024;
/** No pipe holds more. */
const PIPE_BYTES = 1024 * 1024;

/** Reads a child's output. */
export class Pipe {
  readonly #reading: Reading;
  #bytes = 0;
  #draining = false;
  #resume = () => {};

  constructor(child: Spawned, stream: "stdout" | "stderr", onBytes: OnBytes) {
    this.#reading = child.read(stream, (bytes) => {
      this.#bytes += bytes.length;
      const pause = onBytes(bytes);
      // A pipe that is paused would look quiet to `drain`, and lose what it holds.
      if (!pause || this.#draining) return;
      return new Promise((resolve, reject) => pause.then(this.#resume = resolve, reject));
    });
  }

  /** Once the writers are dead, reads what they left, and lets go of a pipe that a survivor holds. */
  async drain(): Promise<void> {
    this.#draining = true;
    this.#resume();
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
      if (quiet >= QUIET_TICKS || seen - first > PIPE_BYTES) this.#reading.cancel();
    }, TICK_MS);
    await this.#reading.ended.finally(() => clearInterval(timer));
  }
}
