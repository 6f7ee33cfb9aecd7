// Codex counts tokens by thread, from the thread's beginning. A result counts them from its prompt.
import type { Json } from "../definition.ts";
import { addUsage, num, obj } from "../shared/json.ts";
import type { Usage } from "../types.ts";
import { snakeCase } from "./spelling.ts";

const KEYS = ["inputTokens", "cachedInputTokens", "outputTokens"] as const;

function byKey(count: (key: typeof KEYS[number]) => unknown): Usage {
  return Object.fromEntries(KEYS.map((key) => [key, num(count(key))]));
}

/** Reads app-server's spelling and exec's. */
export function usageOf(value: unknown): Usage {
  const counts = obj(value);
  return byKey((key) => counts[key] ?? counts[snakeCase(key)]);
}

export function since(before: Usage, now: Usage): Usage {
  return byKey((key) => now[key]! - (before[key] ?? 0));
}

interface Account {
  /** The thread's running total. */
  total?: Usage;
  /** How much that has grown since the prompt. It lags until a request's tool calls have ended. */
  grown: Usage;
  /** The sum of the requests that ended since the prompt. A resumed thread does not give these. */
  requests: Usage;
}

/** Adds up what a thread and its subagents have used since a prompt. */
export class Meter {
  readonly #accounts = new Map<unknown, Account>();

  get usage(): Usage {
    return [...this.#accounts.values()].map(({ grown, requests }) =>
      (requests.inputTokens ?? -1) > (grown.inputTokens ?? -1) ? requests : grown
    ).reduce(addUsage, {});
  }

  reset(): void {
    for (const [thread, { total }] of this.#accounts) {
      this.#accounts.set(thread, { total, grown: {}, requests: {} });
    }
  }

  addRequest(thread: unknown, counts: unknown): void {
    const account = this.#account(thread);
    account.requests = addUsage(account.requests, usageOf(counts));
  }

  /** Takes a thread's `tokenUsage`, and says whether it holds a new request. A replay holds none. */
  update(thread: unknown, tokenUsage: Json, { replayed }: { replayed: boolean }): boolean {
    const account = this.#account(thread);
    const total = usageOf(tokenUsage.total);
    // A forked thread begins with its parent's total.
    const growth = account.total ? since(account.total, total) : usageOf(tokenUsage.last);
    account.total = total;
    if (replayed || !growth.inputTokens && !growth.outputTokens) return false;
    account.grown = addUsage(account.grown, growth);
    return true;
  }

  #account(thread: unknown): Account {
    const account = this.#accounts.get(thread) ?? { grown: {}, requests: {} };
    this.#accounts.set(thread, account);
    return account;
  }
}
