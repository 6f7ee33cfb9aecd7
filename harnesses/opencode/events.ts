// OpenCode's JSON lines, which have no deltas and no final event, and its log on stderr.
import { stripVTControlCharacters } from "node:util";
import type { Json, Parser, Report, Request } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { addUsage, num, obj, parseJson, str, sum } from "../shared/json.ts";
import type { RunError, Usage } from "../types.ts";

const MAX_ERROR_LENGTH = 4000;
const DENIED = /^The user (has specified a rule|rejected permission)/;

/** The reasons for a step's end that leave the turn without a whole answer. */
const UNFINISHED = new Map<unknown, string>([
  ["length", "The answer was cut off at the model's output limit"],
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
  const found = failure(str(data.message) ?? str(error.name), num(data.statusCode));
  if (error.name === "ProviderAuthError") return { ...found, kind: "auth" };
  return error.name === "MessageAbortedError" ? { ...found, kind: "incomplete" } : found;
}

/** The `key=value` pairs of a log line. */
function fields(line: string): Map<string, string> {
  const pairs = line.matchAll(/(?:^| )([\w.]+)=("(?:[^"\\]|\\.)*"|\S*)/g);
  return new Map([...pairs].map(([, key, value]) => [key, str(parseJson(value)) ?? value]));
}

export class OpenCodeParser implements Parser {
  readonly #report: (report: Report) => void;
  readonly #restricted: boolean;
  #usage: Usage = {};
  /** The text parts of the latest step, and why it ended. */
  #texts: string[] = [];
  #reason: string | undefined;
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
    this.#report({ type: "session", id: str(event.sessionID) });
    switch (event.type) {
      case "step_start":
        return this.#stepStart();
      case "text":
        return this.#text(str(part.text)?.trim());
      case "reasoning":
        return this.#report({ type: "reasoning", text: str(part.text) ?? "" });
      case "tool_use":
        return this.#tool(part);
      case "step_finish":
        this.#reason = str(part.reason) ?? "stop";
        this.#usage = addUsage(this.#usage, usageOf(part));
        return this.#report({ type: "usage", usage: this.#usage });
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
    const unfinished = UNFINISHED.get(this.#reason);
    if (this.#error) {
      const vague = this.#cause && this.#error.message.startsWith("Unexpected server error");
      this.#report({ type: "done", error: vague ? failure(this.#cause) : this.#error });
    } else if (unfinished) {
      this.#report({ type: "done", error: { kind: "incomplete", message: unfinished } });
    } else if (this.#reason) {
      this.#report({ type: "done", text: this.#texts.join("\n"), recovered: this.#recovered });
    } else if (this.#said) {
      this.#report({ type: "done", error: failure(this.#said.replace("Error: ", "")) });
    }
  }

  #stepStart(): void {
    // A request that overflowed the context is compacted and sent again, yet the exit code is 1.
    if (this.#error) [this.#failed, this.#recovered] = [this.#error, true];
    this.#retried();
    this.#started = true;
    this.#texts = [];
    this.#reason = this.#error = undefined;
  }

  #text(text: string | undefined): void {
    if (!text) return;
    this.#texts.push(text);
    this.#report({ type: "message", text });
  }

  #tool(part: Json): void {
    const state = obj(part.state);
    const id = str(part.callID) ?? "";
    const isError = state.status === "error";
    const output = str(isError ? state.error : state.output) ?? "";
    const denied = isError && DENIED.test(output) || undefined;
    this.#report({ type: "tool_call", id, name: str(part.tool) ?? "", input: state.input });
    this.#report({ type: "tool_result", id, output, isError, denied });
  }

  #log(log: ReadonlyMap<string, string>): void {
    this.#report({ type: "keepalive" });
    const message = log.get("message");
    if (message === "creating instance") this.#instance(log.get("directory"));
    else if (message === "failed") this.#cause = log.get("error");
    else if (message === "stream error") {
      this.#retried();
      this.#failed = failure(log.get("error.error")?.replace(/^AI_\w+: /, ""));
      // These are sure to be retried, after as long a wait as the provider asks for.
      if (this.#failed.kind === "rate_limit" || this.#failed.kind === "network") this.#retried();
    }
  }

  #retried(): void {
    if (this.#failed) this.#report({ type: "retry", error: this.#failed });
    this.#failed = undefined;
  }

  /** A session from another directory would run there unseen, and the CLI would never exit. */
  #instance(directory: string | undefined): void {
    this.#directory ??= directory;
    if (this.#started || directory === this.#directory) return;
    const message = `The session belongs to ${directory}, and can be resumed only there`;
    this.#report({ type: "fatal", error: { kind: "failed", message } });
  }
}
