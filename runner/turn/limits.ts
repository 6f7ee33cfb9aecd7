import type { RunError, TurnOptions } from "../../harnesses/types.ts";

/** How long a CLI may go on retrying with nothing to show for it. */
const RETRY_BUDGET_MS = 5 * 60_000;
/** A timer that is later than this shows that the host was suspended or busy. */
const LATE_MS = 25;
/** Such a host reads on until its CLI has been silent for the first, or the second has passed. */
const CATCH_UP_STEP_MS = 100;
const CATCH_UP_MS = 1000;

export function aborted(): RunError {
  return { kind: "aborted", message: "The run was aborted" };
}

/** The clocks and the signal of one turn. Each calls `stop` with its reason. */
export class Limits {
  #began = performance.now();
  #lastOutput = this.#began;
  #lastProgress = this.#began;
  #authFailures = 0;
  #retrying: RunError | undefined;
  readonly #timers = new Map<string, ReturnType<typeof setTimeout>>();
  readonly #signal: AbortSignal | undefined;
  readonly #stop: (error: RunError) => void;
  readonly #onAbort = () => this.#stop(aborted());
  #cleared = false;
  /** Ends a wait for our own consumer, while there is one. */
  #endExcuse: (() => void) | undefined;

  constructor({ timeoutMs, signal }: TurnOptions, stop: (error: RunError) => void) {
    this.#stop = stop;
    this.#signal = signal;
    signal?.addEventListener("abort", this.#onAbort);
    this.start(timeoutMs);
  }

  /** Sets the deadline, and counts the time from now. */
  start(timeoutMs: number | undefined): void {
    this.#began = performance.now();
    this.#lastOutput = this.#began;
    if (!timeoutMs) return;
    const message = `The run passed its deadline of ${timeoutMs} ms`;
    this.#afterReading("deadline", timeoutMs, () => this.#stop({ kind: "timeout", message }));
  }

  get elapsedMs(): number {
    return Math.round(performance.now() - this.#began);
  }

  get silentMs(): number {
    return Math.round(performance.now() - this.#lastOutput);
  }

  /** Starts the idle clock. It does not run while a call waits for its process. */
  watchIdle(limitMs: number | undefined): void {
    this.#lastProgress = performance.now();
    if (!limitMs) return;
    const check = () => {
      const left = this.#endExcuse ? limitMs : limitMs - (performance.now() - this.#lastProgress);
      if (left > 0) this.#afterReading("idle", left, check);
      else this.#stop({ kind: "timeout", message: `The run made no progress for ${limitMs} ms` });
    };
    check();
  }

  /** Holds the idle clock while it is we who are not reading. */
  async excuse(wait: Promise<unknown>): Promise<void> {
    await new Promise<void>((resolve) => {
      this.#endExcuse = resolve;
      wait.then(() => resolve());
    });
    this.#endExcuse = undefined;
    this.heard(true);
  }

  /** Notes output. A retry notice is output without progress. */
  heard(progress: boolean): void {
    this.#lastOutput = performance.now();
    if (progress) this.#lastProgress = this.#lastOutput;
  }

  /** Notes a retry, and ends a run that cannot succeed. One 401 may be a token refresh. */
  retried(error: RunError): void {
    if (error.kind === "auth" && ++this.#authFailures > 1) return this.#stop(error);
    if (!this.#timers.has("retries")) {
      this.after("retries", RETRY_BUDGET_MS, () => {
        const { kind, message, status } = this.#retrying!;
        this.#stop({
          kind: kind === "auth" || kind === "rate_limit" ? kind : "network",
          message: `The CLI retried for 5 minutes without progress: ${message}`,
          ...status ? { status } : {},
        });
      });
    }
    this.#retrying = error;
  }

  /** Notes text, which stops the retries' clock until the next retry. */
  wrote(): void {
    if (this.#retrying) this.cancel("retries");
  }

  /** Notes that the model finished something, which ends a series of retries. */
  recovered(): void {
    if (!this.#retrying) return;
    this.#retrying = undefined;
    this.#authFailures = 0;
    this.cancel("retries");
  }

  /** Stops the clocks that watch a CLI at work. The deadline and the signal stay. */
  rest(): void {
    for (const name of ["idle", "retries", "exit"]) this.cancel(name);
    this.#endExcuse?.();
  }

  /** Like `after`, but a clock that has been set stays as it is. */
  once(name: string, ms: number, action: () => void): void {
    if (!this.#timers.has(name)) this.after(name, ms, action);
  }

  after(name: string, ms: number, action: () => void): void {
    this.cancel(name);
    if (!this.#cleared) this.#timers.set(name, setTimeout(action, ms));
  }

  cancel(name: string): void {
    clearTimeout(this.#timers.get(name));
    this.#timers.delete(name);
  }

  clear(): void {
    this.#cleared = true;
    for (const timer of this.#timers.values()) clearTimeout(timer);
    this.#signal?.removeEventListener("abort", this.#onAbort);
  }

  /** A host that was suspended may have the answer in its pipes, and reads that first. */
  #afterReading(name: string, ms: number, action: () => void): void {
    const due = performance.now() + ms;
    this.after(name, ms, () => {
      const woke = performance.now();
      const readOn = () => {
        const before = this.#lastOutput;
        this.after(name, CATCH_UP_STEP_MS, () => {
          if (this.#lastOutput > before && performance.now() - woke < CATCH_UP_MS) readOn();
          else action();
        });
      };
      if (woke - due > LATE_MS) readOn();
      else action();
    });
  }
}
