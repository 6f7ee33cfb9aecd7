// Where Qwen Code's stream-json departs from Claude Code's.
import { StreamJsonParser } from "../protocols/stream_json.ts";
import type { Json, Report } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { unwrapError } from "../gemini/events.ts";
import { num, obj, objects, str } from "../shared/json.ts";
import type { ErrorKind, RunError, Usage } from "../types.ts";

const RETRY = /^Retrying (?:in (\d+)s \(attempt (\d+)\/\d+\):? ?|provider attempt )(.*)/;
const EMPTY = /^Model stream ended with(out| empty)/;

/** The terminal reasons that say more than the message. The CLI calls the last two a success. */
const FAILURES: ReadonlyMap<unknown, ErrorKind> = new Map([
  ["structured_output_missing", "schema"],
  ["max_tokens", "incomplete"],
  ["max_turns", "incomplete"],
  ["loop_detected", "incomplete"],
  ["budget_exceeded", "incomplete"],
  ["cancelled", "incomplete"],
  ["session_token_limit", "incomplete"],
  ["user_prompt_blocked", "incomplete"],
]);

function errorOf({ is_error, terminal_reason, error, result }: Json): RunError | undefined {
  const message = unwrapError(str(obj(error).message) ?? str(result));
  const kind = EMPTY.test(message ?? "") ? "incomplete" : FAILURES.get(terminal_reason);
  if (kind) return { kind, message: message || `The turn ended as ${terminal_reason}` };
  return is_error === true ? failure(message) : undefined;
}

export class QwenParser extends StreamJsonParser {
  /** Whether the message in hand has text, which a retry may yet void. */
  #writing = false;
  /** An API error arrives as the model's text. Only what follows shows whether it was one. */
  #held = "";
  readonly #resumed: boolean;

  constructor(report: (report: Report) => void, resumed: boolean) {
    super(report, resumed);
    this.#resumed = resumed;
  }

  override event(event: Json): false | void {
    if (event.parent_tool_use_id) return false;
    switch (event.type) {
      case "stream_event":
        return this.#streamEvent(event);
      case "assistant": {
        // The text came as deltas, and a broken attempt is repeated here as if it had finished.
        const content = objects(obj(event.message).content).filter(({ type }) => type !== "text");
        if (content.some(({ type }) => type === "tool_use")) this.#finishMessage();
        return super.event({ ...event, message: { content } });
      }
      case "system":
        if (event.subtype === "retry") return this.#retry(obj(event.data));
        if (event.subtype === "init") this.#begin(event);
        return super.event(event);
      case "result":
        return this.#result(event);
      default:
        return super.event(event);
    }
  }

  stderr(line: string): void {
    if (line.startsWith("Project hooks ")) return this.report({ type: "warning", message: line });
    const [notice, seconds, attempt, reason] = RETRY.exec(line) ?? [];
    if (!notice) return;
    // The reason for a retry is here alone, but a late line must not void the next attempt's text.
    // A line with neither a delay nor a diagnosis only marks the end of a wait.
    if (this.#writing || !seconds && !reason.includes("[")) {
      return this.report({ type: "keepalive" });
    }
    const error = failure(seconds ? reason : notice);
    if (error.kind === "failed") error.kind = "network";
    this.report({ type: "retry", error, attempt: num(+attempt), delayMs: num(+seconds * 1000) });
  }

  /** The counts are the whole session's, and that of the input includes the cached tokens. */
  protected override usage(result: Json): Usage {
    const usage = this.#resumed ? {} : obj(result.usage);
    return {
      inputTokens: num(usage.input_tokens),
      cachedInputTokens: num(usage.cache_read_input_tokens),
      outputTokens: num(usage.output_tokens),
    };
  }

  #begin({ permission_mode }: Json): void {
    // A hook can put a turn of its own first. Text, even none, takes back that turn's result.
    this.report({ type: "text", text: "" });
    if (permission_mode !== "default") return;
    const message = "The CLI does not trust this folder, and would decline every edit and " +
      "command; trust the folder in Qwen Code, or pass trustProject";
    this.report({ type: "fatal", error: { kind: "mode", message } });
  }

  #streamEvent(event: Json): false | void {
    const { type, delta } = obj(event.event);
    if (type === "message_start") return this.#finishMessage();
    const text = str(obj(delta).text);
    if (!text) return super.event(event);
    this.#release();
    if (text.startsWith("[API Error: ")) this.#held = text;
    else this.#write(text);
  }

  #write(text: string): void {
    this.#writing = true;
    this.report({ type: "text", text });
  }

  #release(): void {
    if (this.#held) this.#write(this.#held);
    this.#held = "";
  }

  #finishMessage(): void {
    this.#release();
    if (this.#writing) this.report({ type: "message" });
    this.#writing = false;
  }

  #retry({ preserveText }: Json): void {
    if (preserveText === true) {
      const message = "The answer broke off, and the CLI asked the model for the rest";
      return this.report({ type: "warning", message });
    }
    const error: RunError = { kind: "network", message: "The answer broke off" };
    this.report(this.#writing ? { type: "retry", error } : { type: "keepalive" });
    this.#writing = false;
    this.#held = "";
  }

  #result(result: Json): void {
    const error = errorOf(result);
    const reason = str(result.terminal_reason);
    // A subagent's failure has the form of a result, though the run goes on.
    if (error && reason === undefined && result.duration_ms === 0) {
      return this.report({ type: "warning", message: `A subagent failed: ${error.message}` });
    }
    if (reason === "model_refusal" || reason === "hook_stopped") {
      this.report({ type: "warning", message: `The turn ended as ${reason}` });
    }
    if (!error) this.#finishMessage();
    this.report({ type: "session", id: str(result.session_id) });
    this.report({ type: "usage", usage: this.usage(result) });
    this.report({
      type: "done",
      text: str(result.result),
      output: result.structured_result,
      error,
    });
  }
}
