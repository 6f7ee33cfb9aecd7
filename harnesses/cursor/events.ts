// Cursor's stream-json format. It has Claude Code's first and last events, and its own in between.
import { StreamJsonParser } from "../protocols/stream_json.ts";
import type { Json, Report } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { isObject, num, obj, parseJson, str, sum, textOf } from "../shared/json.ts";
import type { Usage } from "../types.ts";

/** A result has one key, which names the outcome. */
const REFUSALS = /^(rejected|\w*[pP]ermissionDenied)$/;

/** A call is `{ readToolCall: { args } }` and the like, or `{ function: { name, arguments } }`. */
function callOf(wrapper: Json): { name: string; input: unknown; result: Json } {
  const kind = Object.keys(wrapper).find((key) => key.endsWith("ToolCall")) ?? "function";
  const call = obj(wrapper[kind]);
  return {
    name: str(call.name) ?? kind.replace(/ToolCall$/, ""),
    input: call.args ?? parseJson(str(call.arguments) ?? "") ?? call.arguments,
    result: obj(call.result),
  };
}

function outputOf(outcome: Json): string {
  const streams = [outcome.stdout, outcome.stderr].flatMap((text) => str(text) || []).join("\n");
  return str(outcome.content) ?? (streams || str(outcome.reason) || JSON.stringify(outcome));
}

export class CursorParser extends StreamJsonParser {
  #wrote = false;

  constructor(report: (report: Report) => void) {
    // The result joins all the turn's messages, and the answer is the last one alone.
    super((item) => {
      report(item.type === "done" && this.#wrote ? { ...item, text: undefined } : item);
    }, false);
  }

  override event(event: Json): false | void {
    switch (event.type) {
      case "assistant":
        return this.#text(event);
      case "thinking":
        return this.report({ type: "reasoning", text: str(event.text) ?? "" });
      case "tool_call":
        return this.#tool(event);
      case "connection":
        return this.report({ type: "keepalive" });
      case "retry": {
        if (event.subtype !== "starting") return this.report({ type: "keepalive" });
        const error = failure("The connection was lost");
        return this.report({ type: "retry", error, attempt: num(event.attempt) });
      }
      default:
        return super.event(event);
    }
  }

  protected override usage(result: Json): Usage {
    const usage = obj(result.usage);
    return {
      inputTokens: sum(usage.inputTokens, usage.cacheReadTokens, usage.cacheWriteTokens),
      cachedInputTokens: num(usage.cacheReadTokens),
      outputTokens: num(usage.outputTokens),
    };
  }

  /** Only an event with a time and no call id is new text. The others repeat what was streamed. */
  #text({ message, timestamp_ms, model_call_id }: Json): void {
    const text = textOf(obj(message).content);
    if (timestamp_ms === undefined || model_call_id !== undefined) {
      return this.report({ type: "message", text: this.#wrote ? undefined : text });
    }
    this.#wrote ||= text !== "";
    this.report({ type: "text", text });
  }

  #tool(event: Json): false | void {
    const id = str(event.call_id) ?? "";
    const { name, input, result } = callOf(obj(event.tool_call));
    if (event.subtype === "started") return this.report({ type: "tool_call", id, name, input });
    if (event.subtype !== "completed") return false;
    const outcome = Object.keys(result).find((key) => isObject(result[key])) ?? "success";
    this.report({
      type: "tool_result",
      id,
      output: outputOf(obj(result[outcome])),
      isError: outcome !== "success",
      denied: REFUSALS.test(outcome) || undefined,
    });
  }
}
