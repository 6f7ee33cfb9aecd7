// Gemini CLI's stream-json format, and the notes that our preload adds to it.
import type { Json, Parser, Report, Request } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { backgroundOf, cutShort, noPreload, unwrapError } from "../shared/gemini_family.ts";
import { strayWarning } from "../shared/instructions.ts";
import { num, obj, str } from "../shared/json.ts";
import { NOTE } from "../shared/preload.ts";
import type { RunError, Usage } from "../types.ts";

const DENIED = /^(policy_violation|tool_not_registered|path_not_in_workspace)$/i;
const RETRY = /^Attempt (\d+) failed.*Retrying/;
/** A field of the error that the CLI dumps when a request fails. */
const STATUS = /^ {2}(?:status|code): ([45]\d\d),?$/;
const REMEDY = "install it from npm, and run it on Node";
const BLOCKED = /^Agent execution blocked: /;
const SIGNED_OUT = /Manual authorization is required/;
const POLICY_DROPPED = /Ignoring --admin-policy|\[ADMIN\] Policy file error/;

function usageOf(stats: Json): Usage {
  const [inputTokens, total] = [num(stats.input_tokens), num(stats.total_tokens)];
  const written = num(stats.output_tokens);
  // Thinking is counted in the total alone.
  const outputTokens = total && inputTokens ? Math.max(total - inputTokens, written ?? 0) : written;
  return { inputTokens, cachedInputTokens: num(stats.cached), outputTokens };
}

export class GeminiParser implements Parser {
  readonly #report: (report: Report) => void;
  readonly #restricted: boolean;
  readonly #ephemeral: boolean;
  /** Why the turn was cut short. The result that follows leaves it out, and may claim success. */
  #problem: RunError | undefined;
  /** What a hook said as it blocked a step. It stands unless the model is heard after it. */
  #blocked: RunError | undefined;
  #preloaded = false;
  /** Why the model's last reply ended. */
  #finish: string | undefined;
  /** The calls that failed, though their results say success. */
  readonly #failedCalls = new Set<string>();
  /** A failed result's reason. It waits for the end, as its status is on stderr alone. */
  #failed: { reason?: string; status?: number } | undefined;
  #status: number | undefined;

  constructor(report: (report: Report) => void, { mode, ephemeral }: Request) {
    this.#report = report;
    this.#restricted = mode === "advisor";
    this.#ephemeral = ephemeral === true;
  }

  event(event: Json): false | void {
    const id = str(event.tool_id) ?? "";
    switch (event.type) {
      case NOTE:
        return this.#note(event);
      case "init":
        if (this.#ephemeral && !this.#preloaded) {
          const message = `The CLI ran without our preload, and would save the session; ${REMEDY}`;
          this.#report({ type: "fatal", error: { kind: "failed", message } });
        }
        return this.#report({ type: "session", id: str(event.session_id) });
      case "message":
        if (event.role !== "assistant") return;
        this.#blocked = undefined;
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
          isError: this.#failedCalls.delete(id) || event.status !== "success",
          denied: DENIED.test(str(type) ?? "") || undefined,
        });
      }
      case "error":
        return this.#error(str(event.message) ?? "The CLI gave no reason", event.severity);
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
    if (SIGNED_OUT.test(line)) {
      this.#failed = { reason: "The CLI is not logged in, or its login has lapsed" };
    }
    // The stack trace under a retry notice is no more progress than the notice.
    if (/^[\s}]/.test(line)) this.#report({ type: "keepalive" });
  }

  end(): void {
    if (!this.#failed) return;
    const error = failure(this.#failed.reason, this.#failed.status ?? this.#status);
    if (error.status === 404) error.kind = "model";
    this.#report({ type: "done", error });
  }

  #note(note: Json): false | void {
    const value = obj(note.value);
    switch (note.note) {
      case "ready":
        this.#preloaded = true;
        return;
      case "request":
        this.#finish = undefined;
        return this.#report({ type: "keepalive" });
      case "finished":
        this.#finish = str(value.reason);
        return;
      case "retry":
        this.#finish = undefined;
        return this.#report({
          type: "retry",
          error: { kind: "network", message: "The answer broke off" },
        });
      case "agent_execution_stopped": {
        const message = `A hook stopped the turn: ${str(value.systemMessage) || str(value.reason)}`;
        if (this.#finish === "STOP") return this.#report({ type: "warning", message });
        this.#problem = { kind: "failed", message };
        return;
      }
      case "usage":
        return this.#report({ type: "usage", usage: usageOf(obj(note.stats)) });
      case "failed":
        this.#failedCalls.add(str(note.tool_id) ?? "");
        return;
      case "background":
        return this.#report(backgroundOf(note.commands));
      case "mcp": {
        const message = `The MCP server ${str(note.server)} did not connect`;
        return this.#report({ type: "warning", message });
      }
      case "stray":
        return this.#report({ type: "warning", message: strayWarning(str(note.path) ?? "") });
      default:
        return false;
    }
  }

  #error(message: string, severity: unknown): void {
    if (severity === "error" || message.startsWith("Loop detected")) {
      this.#problem = { kind: "incomplete", message };
      return;
    }
    if (BLOCKED.test(message)) {
      this.#blocked = {
        kind: "failed",
        message: message.replace(BLOCKED, "A hook blocked the turn: "),
      };
      // A hook that turns an answer down has the model write another.
      this.#report({ type: "message" });
    }
    this.#report({ type: "warning", message });
  }

  #result(event: Json): void {
    if (!this.#preloaded) this.#report({ type: "usage", usage: usageOf(obj(event.stats)) });
    const reason = unwrapError(str(obj(event.error).message));
    const problem = this.#problem ?? this.#blocked;
    if (reason === undefined && problem) return this.#report({ type: "done", error: problem });
    if (event.status !== "success") {
      this.#failed = { reason, status: num(obj(event.error).status) };
      return;
    }
    if (!this.#preloaded) {
      this.#report(
        noPreload(
          "a cut answer could not be told from a whole one",
          REMEDY,
        ),
      );
    }
    this.#report({ type: "done", error: this.#preloaded ? cutShort(this.#finish) : undefined });
  }
}
