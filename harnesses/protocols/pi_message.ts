// What a model's message says of itself, in Pi's format.
import type { Json } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { num, obj, str, sum, textOf } from "../shared/json.ts";
import type { RunError, Usage } from "../types.ts";

export const CANCELLED: RunError = { kind: "incomplete", message: "The turn was cancelled" };

/** How each provider's adapter words a reply that the provider itself cut short. */
const CUT_SHORT =
  /^(Provider (finish_reason|stopped with)|Generation failed with finish reason): (?!(network_)?error)|^(Response incomplete|The model refused|Refusal\b)|^Stream ended without|stream closed before/i;

export function usageOf(usage: Json): Usage {
  return {
    inputTokens: sum(usage.input, usage.cacheRead, usage.cacheWrite),
    cachedInputTokens: num(usage.cacheRead),
    outputTokens: num(usage.output),
    costUsd: num(obj(usage.cost).total),
  };
}

export function errorOf(message: Json): RunError | undefined {
  const reason = str(message.errorMessage);
  switch (message.stopReason) {
    case "error": {
      const error = failure(reason, num(message.errorStatus));
      const cut = message.rawStopReason === "refusal" || CUT_SHORT.test(error.message);
      const brokeOff = error.kind === "failed" && textOf(message.content) !== "";
      return cut || brokeOff ? { ...error, kind: "incomplete" } : error;
    }
    case "aborted":
      return { ...CANCELLED, message: reason || CANCELLED.message };
    case "length":
      return { kind: "incomplete", message: "The answer was cut off at the model's output limit" };
  }
}

/** For a prompt that a hook kept from the model. `notice` is what the hook said. */
export function swallowedError(notice?: string): RunError {
  const said = notice ? `. It said: ${notice.slice(0, 2000)}` : "";
  const message = `An extension handled the prompt, and the model never saw it${said}`;
  return { kind: "failed", message };
}
