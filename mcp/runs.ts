// The runs of one server: those in progress, and finished ones that a client may still read.
import type { HarnessEvent, InvokeOptions, InvokeResult } from "../harnesses/types.ts";
import { messageOf, refuse, show } from "../runner/errors.ts";
import type { Harness } from "../runner/harness.ts";
import { randomId } from "../runner/process/scratch.ts";
import { WarmConversations } from "./conversations.ts";

export const MAX_RUNNING = 8;
const MAX_KEPT = 100;
const MAX_KEPT_CHARACTERS = 256 * 1024 * 1024;
const EARLIER_CHARACTERS = 1024 * 1024;
const KEEP_MS = 60 * 60_000;

export class Job {
  readonly id: string = randomId();
  readonly harness: Harness;
  readonly options: InvokeOptions;
  /** Resolves, and never rejects, once `result` or `failure` is set. */
  readonly finished: Promise<void>;
  result?: InvokeResult;
  /** Why there is no result: the run could not start, or could not be cleaned up. */
  failure?: string;
  endedAt?: number;
  activity = "starting";
  /** The end of what the model has written, while it is at work. */
  textSoFar = "";
  readonly #controller = new AbortController();

  constructor(harness: Harness, prompt: string, options: InvokeOptions, warm: WarmConversations) {
    this.harness = harness;
    this.options = options;
    const own = {
      signal: this.#controller.signal,
      onEvent: (event: HarnessEvent) => this.#note(event),
    };
    this.finished = warm.invoke(harness, prompt, { ...options, ...own })
      .then((result) => this.result = result, (error) => this.failure = messageOf(error))
      .then(() => {
        this.endedAt = Date.now();
        this.textSoFar = "";
      });
  }

  cancel(): Promise<void> {
    this.#controller.abort();
    return this.finished;
  }

  #note(event: HarnessEvent): void {
    if (event.type === "text") {
      this.activity = "writing";
      this.textSoFar += event.text;
    } else if (event.type === "retry") {
      this.activity = `retrying (${event.error.kind})`;
      this.textSoFar = this.textSoFar.slice(0, this.textSoFar.length - (event.voids ?? 0));
    } else if (event.type === "tool_call") {
      this.activity = `calling ${event.name}`;
      const kept = this.textSoFar.slice(-EARLIER_CHARACTERS).trimEnd();
      this.textSoFar = kept && `${kept}\n\n`;
    } else if (event.type === "reasoning" || event.type === "tool_result") {
      this.activity = "thinking";
    }
  }
}

export class Jobs {
  readonly #jobs = new Map<string, Job>();
  readonly #warm = new WarmConversations();
  #closed = false;

  start(harness: Harness, prompt: string, options: InvokeOptions): Job {
    this.#forgetOld();
    if (this.#closed) refuse("The server is shutting down");
    const running = [...this.#jobs.values()].filter(({ endedAt }) => !endedAt);
    if (running.length >= MAX_RUNNING) {
      const ids = running.map(({ id }) => id).join(", ");
      refuse(
        `${MAX_RUNNING} runs are in progress (${ids}); retry after harnesses_wait or harnesses_cancel on one`,
      );
    }
    const job = new Job(harness, prompt, options, this.#warm);
    this.#jobs.set(job.id, job);
    return job;
  }

  get(id: string): Job {
    this.#forgetOld();
    return this.#jobs.get(id) ?? refuse(
      `Unknown runId ${
        show(id)
      }: the last ${MAX_KEPT} finished runs are kept for an hour; start another with harnesses_run`,
    );
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#jobs.values()].map((job) => job.cancel()));
    await this.#warm.close();
  }

  #forgetOld(): void {
    const newestFirst = [...this.#jobs.values()].filter(({ endedAt }) => endedAt)
      .sort((a, b) => b.endedAt! - a.endedAt!);
    let characters = 0;
    newestFirst.forEach(({ id, endedAt, result }, rank) => {
      const full = rank >= MAX_KEPT || characters > MAX_KEPT_CHARACTERS;
      if (full || Date.now() - endedAt! > KEEP_MS) this.#jobs.delete(id);
      characters += result?.stdout.length ?? 0;
    });
  }
}
