// Where Qwen Code's stream-json departs from Claude Code's, and the notes that our preload adds.
import type { Json, Report, Request } from "../definition.ts";
import { StreamJsonParser } from "../protocols/stream_json.ts";
import { failure } from "../shared/failure.ts";
import { backgroundOf, cutShort, noPreload } from "../shared/gemini_family.ts";
import { addUsage, num, obj, objects, str } from "../shared/json.ts";
import { NOTE } from "../shared/preload.ts";
import type { RunError, Usage } from "../types.ts";
import { resultError } from "./outcome.ts";

const RETRY = /^Retrying (?:in (\d+)s \(attempt (\d+)\/\d+\):? ?|provider attempt )(.*)/;
const MCP_FAILED = /^Warning: (MCP server\(s\) failed to start: .*?)\. Continuing/;
const RAN = /^(Command: [^]*\n)?Directory: .*\nOutput/;
const REMEDY = "install it from npm, and run it on Node 22.15 or later";

/** A command that ran was not denied, whatever it printed. */
function undenied(report: Report): Report {
  const ran = report.type === "tool_result" && report.denied && RAN.test(report.output);
  return ran ? { ...report, denied: undefined } : report;
}

export class QwenParser extends StreamJsonParser {
  /** Whether the message in hand has text, which a retry may yet void. */
  #writing = false;
  /** An API error arrives as the model's text. Only what follows shows whether it was one. */
  #held = "";
  readonly #request: Request;
  #preloaded = false;
  #begun = false;
  /** The turn's usage so far. What the CLI asks after its result is no part of it. */
  #usage: Usage | undefined = {};
  /** Why the model's last reply ended, until the next one begins. */
  #finish: string | undefined;
  /** Whether a hook had the model answer again. The result then joins both answers. */
  #answeredAgain = false;
  /** What a hook said as it blocked the prompt. */
  #blocked: string | undefined;
  /** The background commands, by id. */
  readonly #commands = new Map<unknown, string>();
  /** Whether the model has answered, and the CLI only waits for those commands. */
  #idle = false;

  constructor(report: (report: Report) => void, request: Request) {
    super((made) => report(undenied(made)), request.resume !== undefined);
    this.#request = request;
  }

  override event(event: Json): false | void {
    if (event.parent_tool_use_id) return false;
    switch (event.type) {
      case NOTE:
        return this.#note(event);
      case "stream_event":
        return this.#streamEvent(event);
      case "assistant": {
        // The text came as deltas, and a broken attempt is repeated here as if it had finished.
        const content = objects(obj(event.message).content).filter(({ type }) => type !== "text");
        if (content.some(({ type }) => type === "tool_use")) this.#finishMessage();
        return super.event({ ...event, message: { content } });
      }
      case "system":
        return this.#system(event);
      case "result":
        return this.#result(event);
      default:
        return super.event(event);
    }
  }

  stderr(line: string): void {
    if (line.startsWith("Project hooks ")) return this.report({ type: "warning", message: line });
    const servers = MCP_FAILED.exec(line)?.[1];
    if (servers) return this.report({ type: "warning", message: servers });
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
    const usage = obj(result.usage);
    return {
      inputTokens: num(usage.input_tokens),
      cachedInputTokens: num(usage.cache_read_input_tokens),
      outputTokens: num(usage.output_tokens),
    };
  }

  #note(note: Json): false | void {
    switch (note.note) {
      case "ready":
        this.#preloaded = true;
        return;
      case "request":
        if (!this.#idle) return this.report({ type: "keepalive" });
        this.report({ type: "unprompted" });
        return this.#setIdle(false);
      case "finished":
        this.#finish = str(obj(note.value).reason);
        return;
      case "user_prompt_submit_blocked":
        this.#blocked = str(obj(note.value).reason);
        return;
      case "idle":
        this.#finishMessage();
        this.#setIdle(true);
        return this.report({ type: "done", error: cutShort(this.#finish) });
      case "background":
        return this.report(backgroundOf(note.commands));
      case "usage":
        if (!this.#usage) return;
        this.#usage = addUsage(this.#usage, {
          inputTokens: num(note.input_token_count),
          cachedInputTokens: num(note.cached_content_token_count),
          outputTokens: num(note.output_token_count),
        });
        return this.report({ type: "usage", usage: this.#usage });
      default:
        return false;
    }
  }

  #setIdle(idle: boolean): void {
    this.#idle = idle;
    this.report(backgroundOf(idle ? [...this.#commands.values()] : []));
  }

  #system(event: Json): false | void {
    const data = obj(event.data);
    switch (event.subtype) {
      case "retry":
        return this.#retry(data);
      case "task_started":
        // The CLI itself waits for a subagent, before it is idle.
        if (!data.subagent_type) this.#commands.set(data.task_id, str(data.description) ?? "");
        return;
      case "task_notification":
        this.#commands.delete(data.task_id);
        return;
      case "init":
        this.#begin(event);
    }
    return super.event(event);
  }

  #begin({ permission_mode }: Json): void {
    this.#begun = true;
    if (permission_mode === "default") {
      const message = "The CLI does not trust this folder, and would decline every edit and " +
        "command; trust the folder in Qwen Code, or pass trustProject";
      return this.report({ type: "fatal", error: { kind: "mode", message } });
    }
    if (this.#preloaded) return;
    if (!this.#request.system) return this.report(noPreload("a resumed turn has no usage", REMEDY));
    const message = `The CLI ran without our preload, which hands it the system prompt; ${REMEDY}`;
    this.report({ type: "fatal", error: { kind: "failed", message } });
  }

  #streamEvent(event: Json): false | void {
    const { type, delta } = obj(event.event);
    if (type === "message_start") return this.#finishMessage();
    const text = str(obj(delta).text);
    if (!text) return super.event(event);
    if (this.#finish === "STOP" && this.#writing) {
      this.#answeredAgain = true;
      this.#finishMessage();
    }
    this.#finish = undefined;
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
    this.#finish = undefined;
    if (preserveText === true) return;
    const error: RunError = { kind: "network", message: "The answer broke off" };
    this.report(this.#writing ? { type: "retry", error } : { type: "keepalive" });
    this.#writing = false;
    this.#held = "";
  }

  #result(result: Json): void {
    const error = resultError(result, this.#blocked);
    const reason = str(result.terminal_reason);
    // A subagent's failure has the form of a result, though the run goes on.
    if (error && this.#begun && reason === undefined && result.duration_ms === 0) {
      return this.report({ type: "warning", message: `A subagent failed: ${error.message}` });
    }
    // An error in the middle of a stream has no status to tell its kind by.
    if (error?.kind === "failed" && reason === "api_error" && !error.status && this.#writing) {
      error.kind = "incomplete";
    }
    if (reason === "hook_stopped") {
      this.report({ type: "warning", message: "A hook stopped the turn" });
    }
    if (!error) this.#finishMessage();
    if (this.#idle) this.#setIdle(false);
    this.report({ type: "session", id: str(result.session_id) });
    if (!this.#preloaded && this.#request.resume === undefined) {
      this.report({ type: "usage", usage: this.usage(result) });
    }
    this.#usage = undefined;
    // The value may be in the text, which the runner checks against the schema as for any CLI.
    if (reason === "structured_output_missing" && this.#writing) {
      return this.report({ type: "done", error: cutShort(this.#finish), recovered: true });
    }
    const output = result.structured_result;
    const text = this.#answeredAgain && output === undefined ? undefined : str(result.result);
    this.report({ type: "done", text, output, error });
  }
}
