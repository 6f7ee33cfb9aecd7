// The CLI states usage only in a turn's result, which a stopped run never gets.
import type { Json } from "../definition.ts";
import { statedUsage } from "../protocols/stream_json.ts";
import { addUsage, num, obj, objects, sum } from "../shared/json.ts";
import type { Usage } from "../types.ts";

/** How many requests stay apart, so that a later event can correct their figures. */
const RECENT_REQUESTS = 200;

function larger(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined || b === undefined ? a ?? b : Math.max(a, b);
}

/** Both are lower bounds of the same thing. */
function atLeast(a: Usage, b: Usage): Usage {
  return {
    inputTokens: larger(a.inputTokens, b.inputTokens),
    cachedInputTokens: larger(a.cachedInputTokens, b.cachedInputTokens),
    outputTokens: larger(a.outputTokens, b.outputTokens),
    costUsd: larger(a.costUsd, b.costUsd),
  };
}

/** What all models used since the result before, subagents included. Older versions do not say. */
export function usageByModel(result: Json): Usage | undefined {
  const models = objects(Object.values(obj(result.model_usage_since_last_result)));
  if (models.length === 0) return;
  return models.map((model): Usage => ({
    inputTokens: sum(model.inputTokens, model.cacheReadInputTokens, model.cacheCreationInputTokens),
    cachedInputTokens: num(model.cacheReadInputTokens),
    outputTokens: num(model.outputTokens),
    costUsd: num(model.costUSD),
  })).reduce(addUsage);
}

/** What one prompt has used, by the requests that were seen and by the CLI's results. */
export class Meter {
  readonly #recent = new Map<unknown, Usage>();
  #older: Usage = {};
  #stated: Usage = {};

  /** The results miss a request that broke, and the events miss the CLI's side requests. */
  get total(): Usage {
    return atLeast(this.#stated, [...this.#recent.values()].reduce(addUsage, this.#older));
  }

  /** Takes the `usage` of an API message or event, which counts from the request's start. */
  request(id: unknown, usage: unknown): void {
    this.#recent.set(id, atLeast(this.#recent.get(id) ?? {}, statedUsage({ usage })));
    if (this.#recent.size <= RECENT_REQUESTS) return;
    const [[oldest, used]] = this.#recent;
    this.#recent.delete(oldest);
    this.#older = addUsage(this.#older, used);
  }

  result(usage: Usage): void {
    this.#stated = addUsage(this.#stated, usage);
  }
}
