// Claude Code's stream-json format, which other CLIs have adopted.
import type { Json, Parser, Report } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { num, obj, objects, str, strings, sum, textOf } from "../shared/json.ts";
import type { RunError, Usage } from "../types.ts";

const DENIED = /permission|denied|No such tool available|declined/i;

/** An event's `usage` and `total_cost_usd`, as they stand. */
export function statedUsage(event: Json): Usage {
  const usage = obj(event.usage);
  const cached = num(usage.cache_read_input_tokens);
  return {
    inputTokens: sum(usage.input_tokens, cached, usage.cache_creation_input_tokens),
    cachedInputTokens: cached,
    outputTokens: num(usage.output_tokens),
    costUsd: num(event.total_cost_usd),
  };
}

/** The failure that a result event states. `code` is the CLI's name for it, where it gave one. */
export function resultError(result: Json, code?: string): RunError | undefined {
  if (result.is_error !== true && (result.subtype ?? "success") === "success") return;
  const message = str(result.result) || strings(result.errors).join("\n") ||
    str(obj(result.error).message) || str(result.subtype);
  const error = failure(message, num(result.api_error_status), code);
  if (result.subtype === "error_max_structured_output_retries") error.kind = "schema";
  else if (str(result.terminal_reason)?.startsWith("aborted")) error.kind = "incomplete";
  return error;
}

export class StreamJsonParser implements Parser {
  protected readonly report: (report: Report) => void;
  #firstOfSession: boolean;

  constructor(report: (report: Report) => void, resumed: boolean) {
    this.report = report;
    this.#firstOfSession = !resumed;
  }

  event(event: Json): false | void {
    // A subagent's messages are its own business, not the answer.
    if (event.parent_tool_use_id) return false;
    switch (event.type) {
      case "stream_event":
        return this.#streamEvent(obj(event.event));
      case "assistant":
        return this.#assistant(event);
      case "user":
        return this.#toolResults(event);
      case "system":
        return this.#system(event);
      case "keep_alive":
      case "tool_progress":
        return this.report({ type: "keepalive" });
      case "result":
        this.report({ type: "session", id: str(event.session_id) });
        this.report({ type: "usage", usage: this.usage(event) });
        return this.report({
          type: "done",
          text: str(event.result),
          output: event.structured_output,
          error: resultError(event),
        });
      default:
        return false;
    }
  }

  protected usage(result: Json): Usage {
    const usage = statedUsage(result);
    // The cost is the whole session's, and so a turn's own only on the first.
    if (!this.#firstOfSession) usage.costUsd = undefined;
    this.#firstOfSession = false;
    return usage;
  }

  protected retry(retry: Extract<Report, { type: "retry" }>): void {
    this.report(retry);
  }

  #streamEvent(event: Json): void {
    if (event.type === "ping") return this.report({ type: "keepalive" });
    if (event.type !== "content_block_delta") return;
    const { type, text, thinking } = obj(event.delta);
    if (type === "text_delta") this.report({ type: "text", text: str(text) ?? "" });
    else if (type === "thinking_delta") {
      this.report({ type: "reasoning", text: str(thinking) ?? "" });
    }
  }

  #assistant(event: Json): void {
    const message = obj(event.message);
    // An API error is dressed as a message from the model. The result repeats it.
    if (event.error || message.model === "<synthetic>") return;
    for (const block of objects(message.content)) {
      if (block.type === "text") this.report({ type: "message", text: str(block.text) });
      else if (block.type === "tool_use") {
        const [id = "", name = ""] = [str(block.id), str(block.name)];
        this.report({ type: "tool_call", id, name, input: block.input });
      }
    }
  }

  #toolResults(event: Json): void {
    for (const block of objects(obj(event.message).content)) {
      if (block.type !== "tool_result") continue;
      const output = textOf(block.content, "\n");
      const isError = block.is_error === true;
      const id = str(block.tool_use_id) ?? "";
      const stated = objects(event.tool_result_meta).find((meta) => meta.id === id)?.refused_by;
      // "Exit code" opens the output of a command that ran, whatever it went on to say.
      const worded = !output.startsWith("Exit code") && DENIED.test(output.slice(0, 500));
      const refused = isError && (stated !== undefined || worded);
      this.report({ type: "tool_result", id, output, isError, denied: refused || undefined });
    }
  }

  #system(event: Json): false | void {
    switch (event.subtype) {
      case "init": {
        const source = str(event.apiKeySource);
        const authSource = source === "none" ? undefined : source;
        this.report({ type: "session", id: str(event.session_id), authSource });
        return this.report({ type: "offered", tools: strings(event.tools) });
      }
      case "status":
        return this.report({ type: "keepalive" });
      case "api_retry": {
        const status = num(event.error_status);
        const what = status ? `HTTP ${status} (${str(event.error)})` : "The connection failed";
        const [attempt, delayMs] = [num(event.attempt), num(event.retry_delay_ms)];
        return this.retry({ type: "retry", error: failure(what, status), attempt, delayMs });
      }
      case "model_fallback":
        return this.report({ type: "warning", message: str(event.content) ?? "The model changed" });
      default:
        return false;
    }
  }
}
