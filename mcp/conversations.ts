// Recent conversations, kept so that a follow-up with `resume` is a turn of a live process.
import type { Conversation, Harness, InvokeOptions, InvokeResult } from "../mod.ts";
import { HarnessError } from "../runner/errors.ts";
import { modeOf, refuseInvalid } from "../runner/plan/options.ts";
import { unrefTimer } from "../runner/runtime/system.ts";

const MAX_WARM = 4;
const KEEP_MS = 5 * 60_000;

/** Opens a conversation under one call's limits, which its later turns do not inherit. */
async function open(
  harness: Harness,
  { signal, onEvent: _, ...options }: InvokeOptions,
): Promise<Conversation | undefined> {
  const starting = new AbortController();
  const abort = () => starting.abort();
  signal?.addEventListener("abort", abort);
  try {
    return await harness.open({ ...options, signal: starting.signal });
  } catch (error) {
    // A one-off run gives the same failure as a result.
    if (error instanceof HarnessError && error.reason === "spawn") return undefined;
    throw error;
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}

export class WarmConversations {
  /** By harness, options and session, oldest first. */
  readonly #waiting = new Map<
    string,
    { chat: Conversation; expiry: ReturnType<typeof setTimeout> }
  >();
  readonly #closing = new Set<Promise<unknown>>();

  /** Like `harness.invoke`. An agent's run stays one-off, since it may leave a server running. */
  async invoke(harness: Harness, prompt: string, options: InvokeOptions): Promise<InvokeResult> {
    const mode = modeOf(options);
    const keeps = mode !== "agent" && !options.structured && harness.definition.live?.modes[mode];
    if (!keeps) return await harness.invoke(prompt, options);
    refuseInvalid(harness.definition, prompt, options);
    const { signal, onEvent, timeoutMs, model, effort, cwd, system, schema } = options;
    const keyOf = (session?: string) =>
      JSON.stringify([harness.id, mode, model, effort, cwd, system, schema, session]);
    const began = performance.now();
    const chat = this.#take(keyOf(options.resume)) ?? await open(harness, options);
    const left = timeoutMs && Math.max(1, Math.ceil(timeoutMs - (performance.now() - began)));
    if (!chat) return await harness.invoke(prompt, { ...options, timeoutMs: left });
    let result: InvokeResult | undefined;
    try {
      result = await chat.invoke(prompt, { signal, onEvent, timeoutMs: left });
      return { ...result, durationMs: Math.round(performance.now() - began) };
    } finally {
      if (result?.sessionId && !result.error) this.#keep(keyOf(result.sessionId), chat);
      else await chat.close();
    }
  }

  async close(): Promise<void> {
    for (const key of this.#waiting.keys()) this.#drop(key);
    await Promise.all(this.#closing);
  }

  #take(key: string): Conversation | undefined {
    const kept = this.#waiting.get(key);
    clearTimeout(kept?.expiry);
    this.#waiting.delete(key);
    return kept?.chat;
  }

  #keep(key: string, chat: Conversation): void {
    this.#drop(key);
    const expiry = setTimeout(() => this.#drop(key), KEEP_MS);
    unrefTimer(expiry);
    this.#waiting.set(key, { chat, expiry });
    if (this.#waiting.size > MAX_WARM) this.#drop(this.#waiting.keys().next().value!);
  }

  #drop(key: string): void {
    const closed = this.#take(key)?.close()
      .catch((error) => console.error(error.message))
      .finally(() => this.#closing.delete(closed!));
    if (closed) this.#closing.add(closed);
  }
}
