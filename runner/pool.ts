import type { HarnessDefinition } from "../harnesses/definition.ts";
import type { InvokeOptions, InvokeResult, PoolOptions, TurnOptions } from "../harnesses/types.ts";
import { Conversation } from "./conversation.ts";
import { refuse } from "./errors.ts";
import type { Call } from "./invoke.ts";
import { modeOf, turnOptions } from "./plan/options.ts";
import { unrefTimer } from "./runtime/system.ts";
import type { Sink } from "./turn/events.ts";
import { aborted } from "./turn/limits.ts";
import { Turn } from "./turn/turn.ts";

const DEFAULT_MAX_AGE_MS = 5 * 60_000;
/** A CLI's memory grows with each session that it has held. */
const MAX_USES = 100;
/** A call's first moments go to sending its prompt, which a process that starts would slow. */
const REPLACE_AFTER_MS = 150;

type Timer = ReturnType<typeof setTimeout>;

/** One of the pool's processes. */
interface Member {
  conversation: Conversation;
  uses: number;
  isOld: boolean;
  expiry: Timer;
}

/** Keeps processes started ahead, and gives each call a session that nobody has used. */
export class Pool {
  readonly #definition: HarnessDefinition;
  readonly #options: InvokeOptions;
  readonly #size: number;
  readonly #maxAgeMs: number;
  /** An agent can leave anything behind in its process, so that serves one call. */
  readonly #reuses: boolean;
  /** Those that no call holds, longest waiting first. */
  readonly #waiting = new Set<Member>();
  readonly #queue = new Set<() => void>();
  readonly #turns = new Set<Turn>();
  /** The calls and closings that disposal must wait for. */
  readonly #pending = new Set<Promise<unknown>>();
  #running = 0;
  #refill: Timer | undefined;
  #cleanupError: unknown;
  #closed = false;

  constructor(definition: HarnessDefinition, { size, maxAgeMs, ...options }: PoolOptions) {
    this.#definition = definition;
    this.#options = options;
    this.#size = size ?? 1;
    this.#maxAgeMs = maxAgeMs ?? DEFAULT_MAX_AGE_MS;
    this.#reuses = modeOf(options) !== "agent";
    this.#fill();
  }

  /** Resolves when every waiting process can take a prompt. One that cannot is tried again. */
  async ready(): Promise<void> {
    this.#refuseClosed();
    this.#fill();
    await Promise.all([...this.#waiting].map(({ conversation }) => conversation.start()));
  }

  async invoke(prompt: string, given: TurnOptions, sink?: Sink): Promise<InvokeResult> {
    const definition = this.#definition;
    const options = turnOptions(definition, prompt, this.#options, given);
    this.#refuseClosed();
    using turn = new Turn(definition, { ...options, timeoutMs: undefined }, sink);
    this.#turns.add(turn);
    const result = this.#play({ definition, prompt, options, turn });
    this.#track(result.finally(() => this.#turns.delete(turn)));
    return await result;
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#refill);
    for (const turn of this.#turns) turn.interrupt(aborted());
    for (const member of this.#waiting) this.#remove(member);
    while (this.#pending.size > 0) await Promise.all(this.#pending);
    if (this.#cleanupError) throw this.#cleanupError;
  }

  #refuseClosed(): void {
    if (this.#closed) refuse("The pool is closed: make another");
  }

  #newMember(): Member {
    const conversation = new Conversation(this.#definition, this.#options, "pool");
    const expiry = setTimeout(() => {
      member.isOld = true;
      if (this.#waiting.has(member)) this.#remove(member);
      this.#fill();
    }, this.#maxAgeMs);
    unrefTimer(expiry);
    const member = { conversation, uses: 0, isOld: false, expiry };
    return member;
  }

  #fill(): void {
    clearTimeout(this.#refill);
    this.#refill = undefined;
    const comingBack = this.#reuses ? this.#running : 0;
    while (!this.#closed && this.#waiting.size + comingBack < this.#size) {
      const member = this.#newMember();
      // The call that gets one that failed starts a process of its own, and reports the cause.
      member.conversation.start().catch(() => {});
      this.#waiting.add(member);
    }
  }

  #fillAfter(ms: number): void {
    clearTimeout(this.#refill);
    if (!this.#closed) this.#refill = setTimeout(() => this.#fill(), ms);
  }

  #track(work: Promise<unknown>): void {
    const settled = work.catch(() => {}).finally(() => this.#pending.delete(settled));
    this.#pending.add(settled);
  }

  /** Ends a member's process, once the caller that it served has its result. */
  #remove(member: Member): void {
    clearTimeout(member.expiry);
    this.#waiting.delete(member);
    const closed = new Promise((resolve) => setTimeout(resolve)).then(() =>
      member.conversation.close()
    );
    this.#track(closed.catch((error) => this.#cleanupError ??= error));
  }

  /** Waits for one of the `size` places. False when `signal` aborts first. */
  #enter(signal: AbortSignal): boolean | Promise<boolean> {
    if (signal.aborted) return false;
    if (this.#running < this.#size) {
      this.#running++;
      return true;
    }
    return new Promise((resolve) => {
      const admit = () => resolve(true);
      this.#queue.add(admit);
      signal.addEventListener("abort", () => resolve(!this.#queue.delete(admit)));
    });
  }

  #leave(member: Member, succeeded: boolean): void {
    const isFit = this.#reuses && succeeded && !this.#closed && !member.isOld &&
      member.uses < MAX_USES;
    if (isFit && member.conversation.reset()) this.#waiting.add(member);
    else {
      this.#remove(member);
      this.#fillAfter(0);
    }
    const [next] = this.#queue;
    this.#queue.delete(next);
    if (next) next();
    else this.#running--;
  }

  async #play(call: Call): Promise<InvokeResult> {
    const { turn, options } = call;
    if (!await this.#enter(turn.signal)) return await turn.result();
    turn.leaveQueue(options.timeoutMs);
    const [member = this.#newMember()] = this.#waiting;
    this.#waiting.delete(member);
    member.uses++;
    if (!this.#reuses && this.#refill === undefined) this.#fillAfter(REPLACE_AFTER_MS);
    let result: InvokeResult | undefined;
    try {
      result = await member.conversation.play(call);
      return result;
    } finally {
      this.#leave(member, result?.exitCode === 0);
    }
  }
}
