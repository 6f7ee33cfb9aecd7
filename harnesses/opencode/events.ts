// OpenCode's JSON lines, which have no deltas and no final event, our plugin's lines among them,
// and its log on stderr.
import { stripVTControlCharacters } from "node:util";
import type { Json, Parser, Report, Request } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { strayWarning } from "../shared/instructions.ts";
import { addUsage, num, obj, parseJson, str, sum } from "../shared/json.ts";
import type { RunError, Usage } from "../types.ts";

const MAX_ERROR_LENGTH = 4000;
const DENIED = /^The user (has specified a rule|rejected permission)/;
/** Runs that start together race to create or upgrade OpenCode's database, and one of them wins. */
const LOST_RACE = /(Failed query:\s*|CREATE TABLE|database is locked|SQLITE_BUSY).{0,80}/i;

/** The reasons for a step's end that leave the turn without a whole answer. */
const UNFINISHED = new Map<unknown, string>([
  ["length", "The answer was cut off at the model's output limit"],
  ["content-filter", "The answer was cut off by a content filter"],
  ["other", "The model stopped before the end of its answer"],
  ["tool-calls", "The turn ended at a tool call"],
  ["unknown", "The model's stream ended early"],
  ["error", "The model's stream ended in an error"],
]);

function usageOf(step: Json): Usage {
  const tokens = obj(step.tokens);
  const cache = obj(tokens.cache);
  return {
    inputTokens: sum(tokens.input, cache.read, cache.write),
    cachedInputTokens: num(cache.read),
    outputTokens: sum(tokens.output, tokens.reasoning),
    costUsd: num(step.cost),
  };
}

function errorOf(error: Json): RunError {
  const data = obj(error.data);
  const { code, type } = obj(obj(parseJson(str(data.responseBody) ?? "")).error);
  const message = str(data.message) ?? str(error.name);
  const found = failure(message, num(data.statusCode), str(code) ?? str(type));
  if (error.name === "ProviderAuthError") return { ...found, kind: "auth" };
  const isCut = error.name === "MessageAbortedError" || error.name === "ContentFilterError";
  return isCut ? { ...found, kind: "incomplete" } : found;
}

/** The `key=value` pairs of a log line. */
function fields(line: string): Map<string, string> {
  const pairs = line.matchAll(/(?:^| )([\w.]+)=("(?:[^"\\]|\\.)*"|\S*)/g);
  return new Map([...pairs].map(([, key, value]) => [key, str(parseJson(value)) ?? value]));
}

export function elsewhere(directory: string | undefined): Report {
  const message = `The session belongs to ${directory}, and can be resumed only there`;
  return { type: "fatal", error: { kind: "failed", message } };
}

export class OpenCodeParser implements Parser {
  readonly #report: (report: Report) => void;
  readonly #restricted: boolean;
  #session: string | undefined;
  #usage: Usage = {};
  /** The text of the latest step. */
  #answer = "";
  /** The text of the steps before it whose stream just ended, which the model goes on from. */
  #begun = "";
  /** Why the latest step ended. */
  #reason: string | undefined;
  /** What a live process has streamed of a step's first part, and the white space held back. */
  #streamed = "";
  #gap = "";
  #error: RunError | undefined;
  /** The cause that the log gave for what the events call an unexpected error. */
  #cause: string | undefined;
  /** The error that the CLI printed, without the log around it. */
  #said = "";
  /** A request's failure that has not been reported as retried. */
  #failed: RunError | undefined;
  #directory: string | undefined;
  #started = false;
  #recovered = false;

  constructor(report: (report: Report) => void, { mode }: Request) {
    this.#report = report;
    this.#restricted = mode !== "agent";
  }

  event(event: Json): false | void {
    const part = obj(event.part);
    this.#session ??= str(event.sessionID);
    this.#report({ type: "session", id: this.#session });
    switch (event.type) {
      case "step_start":
        return this.#stepStart();
      case "text":
        return this.#text(str(part.text) ?? "");
      case "reasoning":
        return this.#report({ type: "reasoning", text: str(part.text) ?? "" });
      case "tool_use":
        return this.#tool(part);
      case "step_finish":
        this.#reason = str(part.reason) ?? "stop";
        if (this.#reason !== "unknown") this.#report({ type: "message" });
        return this.#count(part);
      case "harnesses":
        return this.#news(event);
      case "error":
        // The first says what went wrong, and a second only that the request failed.
        this.#error ??= errorOf(obj(event.error));
        return;
      default:
        return false;
    }
  }

  stderr(line: string): void {
    if (line.startsWith("timestamp=")) return this.#log(fields(line));
    const plain = stripVTControlCharacters(line);
    if (this.#said || plain.startsWith("Error: ")) {
      this.#said = `${this.#said}${plain}\n`.slice(0, MAX_ERROR_LENGTH);
    }
    const notice = /^!\s+(.+)/.exec(plain)?.[1];
    if (!notice) return;
    if (this.#restricted && notice.endsWith("Falling back to default agent")) {
      const message = `The CLI dropped the restricted agent: ${notice}`;
      this.#report({ type: "fatal", error: { kind: "mode", message } });
    } else this.#report({ type: "warning", message: notice });
  }

  end(): void {
    const { outcome } = this;
    if (outcome) this.#report(outcome);
  }

  /** How the turn ended, if the lines so far are all that it had. */
  get outcome(): Report | undefined {
    const unfinished = UNFINISHED.get(this.#reason);
    if (this.#error) {
      const vague = this.#cause && this.#error.message.startsWith("Unexpected server error");
      return this.#failure(vague ? failure(this.#cause) : this.#error);
    }
    if (unfinished) return { type: "done", error: { kind: "incomplete", message: unfinished } };
    if (this.#reason) {
      return { type: "done", text: this.#answer.trim(), recovered: this.#recovered };
    }
    return this.#said ? this.#failure(failure(this.#said.replace("Error: ", ""))) : undefined;
  }

  #failure(error: RunError): Report {
    const cause = this.#started
      ? undefined
      : LOST_RACE.exec(error.message)?.[0].replace(/\s+/g, " ");
    if (!cause) return { type: "done", error };
    const message = `OpenCode could not open its database, which another run may hold: ${cause}`;
    return { type: "done", error: { kind: "failed", message }, again: true };
  }

  #count(step: Json): void {
    this.#usage = addUsage(this.#usage, usageOf(step));
    this.#report({ type: "usage", usage: this.#usage });
  }

  #news({ delta, step, warning, stray, refusal }: Json): void {
    if (typeof delta === "string" && !this.#answer) this.#delta(delta);
    if (step) this.#count(obj(step));
    const message = str(warning) ?? (str(stray) && strayWarning(String(stray)));
    if (message) this.#report({ type: "warning", message });
    if (typeof refusal === "string") this.#error = { kind: "model", message: refusal };
  }

  #stepStart(): void {
    // A request that overflowed the context is compacted and sent again, yet the exit code is 1.
    if (this.#error) [this.#failed, this.#recovered] = [this.#error, true];
    if (this.#reason) this.#begun = this.#reason === "unknown" ? this.#answer : "";
    this.#retried();
    this.#started = true;
    this.#answer = this.#begun;
    this.#reason = this.#error = undefined;
  }

  #delta(delta: string): void {
    const text = this.#streamed ? this.#gap + delta : delta.trimStart();
    const shown = text.trimEnd();
    this.#gap = text.slice(shown.length);
    this.#streamed += shown;
    this.#report({ type: "text", text: shown });
  }

  /** Like the plain command, this trims each part and puts it on a line of its own. */
  #text(part: string): void {
    if (!part.trim()) return;
    const before = this.#streamed || this.#answer.trim();
    this.#streamed = "";
    if (this.#answer === this.#begun) {
      this.#answer += part;
      const text = this.#answer.trim();
      // A plugin of the user's can rewrite a part as it ends.
      if (!text.startsWith(before)) return this.#report({ type: "message", text });
      return this.#report({ type: "text", text: text.slice(before.length) });
    }
    this.#answer = `${before}\n${part.trimStart()}`;
    this.#report({ type: "text", text: `\n${part.trim()}` });
  }

  #tool(part: Json): void {
    const state = obj(part.state);
    const id = str(part.callID) ?? "";
    const threw = state.status === "error";
    const output = str(threw ? state.error : state.output) ?? "";
    const denied = threw && DENIED.test(output) || undefined;
    // A command that timed out has a null exit code.
    const { exit = 0 } = obj(state.metadata);
    const isError = threw || exit !== 0;
    this.#report({ type: "tool_call", id, name: str(part.tool) ?? "", input: state.input });
    this.#report({ type: "tool_result", id, output, isError, denied });
  }

  #log(log: ReadonlyMap<string, string>): void {
    this.#report({ type: "keepalive" });
    const message = log.get("message");
    if (message === "creating instance") this.#instance(log.get("directory"));
    else if (message === "failed") this.#cause = log.get("error");
    else if (message === "server unavailable" && !this.#restricted) {
      const why = `${log.get("key")} is unavailable (${log.get("status")})`;
      this.#report({ type: "warning", message: `The MCP server ${why}; see "opencode mcp list"` });
    } else if (message === "stream error") this.#streamError(log);
  }

  #streamError(log: ReadonlyMap<string, string>): void {
    const error = failure(log.get("error.error")?.replace(/^AI_\w+: /, ""));
    const session = log.get("session.id");
    if (session && this.#session && session !== this.#session) {
      // A subagent's failure voids nothing that the model said before it called the subagent.
      this.#report({ type: "message" });
      return this.#report({ type: "retry", error });
    }
    this.#retried();
    this.#failed = error;
    // These are sure to be retried, after as long a wait as the provider asks for.
    if (error.kind === "rate_limit" || error.kind === "network") this.#retried();
  }

  #retried(): void {
    if (!this.#failed) return;
    this.#report({ type: "retry", error: this.#failed });
    this.#failed = undefined;
    this.#streamed = "";
    // A retry voids the whole unfinished message, of which the model repeats only the last piece.
    if (this.#reason === "unknown") this.#begun = this.#answer;
    else if (this.#reason) return;
    this.#answer = this.#begun;
    if (this.#begun) this.#report({ type: "text", text: this.#begun.trim() });
  }

  /** A session from another directory would run there unseen, and the CLI would never exit. */
  #instance(directory: string | undefined): void {
    this.#directory ??= directory;
    if (this.#started || directory === this.#directory) return;
    this.#report(elsewhere(directory));
  }
}
