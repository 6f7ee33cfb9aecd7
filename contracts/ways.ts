// Sends a case's prompts in one way of running.
import type { InvokeOptions, Run, StopOptions } from "../harnesses/types.ts";
import type { Harness, Speaker } from "../runner/harness.ts";
import type { Way } from "./case.ts";

/** Starts the run of a prompt. */
export type Send = (prompt: string, limits: StopOptions) => Run;

/** Keeps a conversation or a pool for as long as the turns have the same options. */
export class Sender implements AsyncDisposable {
  readonly #harness: Harness;
  #held?: { speaker: Speaker; options: string };

  constructor(harness: Harness) {
    this.#harness = harness;
  }

  /** Starts what this way keeps warm, unless it is running. */
  async prepare(way: Way, options: InvokeOptions): Promise<Send> {
    const key = JSON.stringify(options);
    if (this.#held?.options !== key) await this.close();
    if (way !== "conversation" && way !== "pool") {
      return (prompt, limits) => this.#harness.stream(prompt, { ...options, ...limits });
    }
    if (!this.#held) {
      const pool = way === "pool" ? this.#harness.pool(options) : undefined;
      this.#held = { speaker: pool ?? await this.#harness.open(options), options: key };
      await pool?.ready();
    }
    const { speaker } = this.#held;
    return (prompt, limits) => speaker.stream(prompt, limits);
  }

  async close(): Promise<void> {
    const held = this.#held;
    this.#held = undefined;
    await held?.speaker.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
