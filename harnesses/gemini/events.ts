// Gemini CLI's stream-json format.
import type { Json, Parser, Report } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { num, obj, str } from "../shared/json.ts";

const DENIED = /^(policy_violation|tool_not_registered|path_not_in_workspace)$/i;
const RETRY = /^Attempt (\d+) failed.*Retrying/;
/** A field of the error that the CLI dumps when a request fails. */
const STATUS = /^ {2}(?:status|code): ([45]\d\d),?$/;
const POLICY_DROPPED = /Ignoring --admin-policy|\[ADMIN\] Policy file error/;

/** The reason inside "[API Error: …]". */
export function unwrapError(message: string | undefined): string | undefined {
  return message?.replace(/^\[API Error: ([^]*)\]/, "$1");
}

export class GeminiParser implements Parser {
  readonly #report: (report: Report) => void;
  readonly #restricted: boolean;
  /** Why the turn was cut short. The result that follows leaves it out, and may claim success. */
  #problem: string | undefined;
  /** A failed result's reason. It waits for the end, as its status is on stderr alone. */
  #failed: { reason?: string } | undefined;
  #status: number | undefined;

  constructor(report: (report: Report) => void, restricted: boolean) {
    this.#report = report;
    this.#restricted = restricted;
  }

  event(event: Json): false | void {
    const id = str(event.tool_id) ?? "";
    switch (event.type) {
      case "init":
        return this.#report({ type: "session", id: str(event.session_id) });
      case "message":
        if (event.role !== "assistant") return;
        return this.#report({ type: "text", text: str(event.content) ?? "" });
      case "tool_use": {
        const name = str(event.tool_name) ?? "";
        return this.#report({ type: "tool_call", id, name, input: event.parameters });
      }
      case "tool_result": {
        const { type, message } = obj(event.error);
        return this.#report({
          type: "tool_result",
          id,
          output: str(message) ?? str(event.output) ?? "",
          isError: event.status !== "success",
          denied: DENIED.test(str(type) ?? "") || undefined,
        });
      }
      case "error": {
        const message = str(event.message) ?? "The CLI gave no reason";
        if (event.severity !== "error" && !message.startsWith("Loop detected")) {
          return this.#report({ type: "warning", message });
        }
        this.#problem = message;
        return;
      }
      case "result":
        return this.#result(event);
      default:
        return false;
    }
  }

  stderr(line: string): void {
    const attempt = RETRY.exec(line)?.[1];
    const status = STATUS.exec(line)?.[1];
    if (status) this.#status = Number(status);
    else if (line.startsWith("Error when talking to")) this.#status = undefined;
    else if (attempt) {
      const delayMs = num(Number(/Retrying after (\d+)ms/.exec(line)?.[1]));
      this.#report({ type: "retry", error: failure(line), attempt: num(+attempt), delayMs });
    } else if (this.#restricted && POLICY_DROPPED.test(line)) {
      const message = `The CLI dropped the policy that takes its tools away: ${line}`;
      this.#report({ type: "fatal", error: { kind: "mode", message } });
    }
    // The stack trace under a retry notice is no more progress than the notice.
    if (/^[\s}]/.test(line)) this.#report({ type: "keepalive" });
  }

  end(): void {
    if (!this.#failed) return;
    const error = failure(this.#failed.reason, this.#status);
    if (error.status === 404) error.kind = "model";
    this.#report({ type: "done", error });
  }

  #result(event: Json): void {
    const stats = obj(event.stats);
    const [inputTokens, total] = [num(stats.input_tokens), num(stats.total_tokens)];
    const written = num(stats.output_tokens);
    // Thinking is counted in the total alone.
    const outputTokens = total && inputTokens
      ? Math.max(total - inputTokens, written ?? 0)
      : written;
    this.#report({
      type: "usage",
      usage: { inputTokens, cachedInputTokens: num(stats.cached), outputTokens },
    });
    const reason = unwrapError(str(obj(event.error).message));
    if (reason === undefined && this.#problem) {
      return this.#report({ type: "done", error: { kind: "incomplete", message: this.#problem } });
    }
    if (event.status === "success") this.#report({ type: "done" });
    else this.#failed = { reason };
  }
}
