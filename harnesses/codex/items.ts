// The items of a turn, from exec or from app-server.
import type { Json, Report } from "../definition.ts";
import { obj, objects, str, textOf } from "../shared/json.ts";
import type { RunError } from "../types.ts";
import { camelCase, snakeCase } from "./spelling.ts";

type Send = (report: Report) => void;

const UNAPPROVED = /requires approval/;
/** A call that is refused outright leaves no item, only this line in the log. */
const REJECTED = /\btools::router: error=(.*\b(?:reject(?:ed)?|blocked)\b.*)/;
/** Nor does a command that the sandbox stops at once. */
const VIOLATION = /\brecorded sandbox violation: (.*)/;
// deno-lint-ignore no-control-regex
const COLOUR = /\x1b\[[\d;]*m/g;

/** An object's own keys in camel case. */
function camel(value: unknown): Json {
  return Object.fromEntries(
    Object.entries(obj(value)).map(([key, item]) => [camelCase(key), item]),
  );
}

function toolOf(
  type: string,
  item: Json,
): { name: string; input: unknown; output?: string } | void {
  switch (type) {
    case "commandExecution":
      return {
        name: "exec_command",
        input: { command: item.command },
        output: str(item.aggregatedOutput),
      };
    case "fileChange":
      return {
        name: "apply_patch",
        input: { changes: item.changes },
        output: objects(item.changes).flatMap(({ path }) => str(path) ?? []).join("\n"),
      };
    case "mcpToolCall":
      return {
        name: `mcp__${str(item.server)}__${str(item.tool)}`,
        input: item.arguments,
        output: str(obj(item.error).message) ?? textOf(obj(item.result).content, "\n"),
      };
    case "webSearch":
      return { name: "web_search", input: { query: item.query } };
    case "imageView":
      return { name: "view_image", input: { path: item.path } };
    case "collabToolCall":
    case "collabAgentToolCall":
      return { name: snakeCase(str(item.tool) ?? "agent"), input: { prompt: item.prompt } };
    case "subAgentActivity":
      if (item.kind === "started") return { name: "spawn_agent", input: { name: item.agentPath } };
  }
}

export class Items {
  readonly #report: Send;
  /** The calls that have no result yet. One that began under an earlier prompt is `stale`. */
  readonly #open = new Map<string, { command?: string; stale?: boolean }>();
  /** Whether the last message was only said on the way to an answer. */
  #isRemark = false;
  /** Why a message was cut short, unless the model has gone back to work since. */
  #cut: RunError | undefined;

  constructor(report: Send) {
    this.#report = report;
  }

  /** Why a turn that Codex calls complete has no answer. */
  get shortfall(): RunError | undefined {
    if (this.#cut || !this.#isRemark) return this.#cut;
    return { kind: "incomplete", message: "The model stopped before it gave an answer" };
  }

  /** The commands that have not ended. */
  get running(): string[] {
    return [...this.#open.values()].flatMap(({ command }) => command ?? []);
  }

  /** Rules out the last message as the answer. */
  discountMessage(): void {
    this.#isRemark = true;
  }

  /** Reports a retry. After a filter, Codex asks the model to explain, not to answer again. */
  retry(report: Extract<Report, { type: "retry" }>): void {
    if (report.error.kind === "incomplete") this.#cut = report.error;
    this.#report(report);
  }

  /** Begins a new prompt, to which a command that is still running does not belong. */
  reset(): void {
    this.#isRemark = false;
    this.#cut = undefined;
    for (const call of this.#open.values()) call.stale = true;
  }

  /** Takes an item that began or, with `completed`, ended. Returns `false` for an unknown kind. */
  add(given: unknown, completed: boolean): false | void {
    const item = camel(given);
    const type = camelCase(str(item.type) ?? "");
    if (type === "userMessage") return;
    if (type === "agentMessage") return completed ? this.#message(item) : undefined;
    // app-server has sent its reasoning as deltas, and gives no `text` here.
    if (type === "reasoning") {
      return this.#report({ type, text: completed && str(item.text) || "" });
    }
    if (type === "error") return this.#report({ type: "warning", message: textOf(item.message) });
    const tool = toolOf(type, item);
    if (!tool) return false;
    const id = str(item.id) ?? "";
    const { name, input, output = "" } = tool;
    const call = this.#open.get(id) ?? { command: str(item.command) };
    if (!this.#open.has(id)) {
      this.#cut = undefined;
      this.#report({ type: "tool_call", id, name, input });
    }
    if (!completed) return void this.#open.set(id, call);
    this.#open.delete(id);
    if (call.stale) return false;
    const denied = item.status === "declined" || UNAPPROVED.test(textOf(obj(item.error).message));
    const isError = denied || item.status === "failed";
    this.#report({ type: "tool_result", id, output, isError, denied });
  }

  stderr(line: string): void {
    const plain = line.replace(COLOUR, "");
    const reason = REJECTED.exec(plain)?.[1];
    if (reason) this.#report({ type: "warning", message: `A tool call was denied: ${reason}` });
    const violation = VIOLATION.exec(plain)?.[1].replace(/ (backend=\S+|path=unknown)/g, "");
    if (!violation) return;
    this.#report({ type: "warning", message: `A command was denied by the sandbox: ${violation}` });
  }

  #message({ text, phase, delivery }: Json): void {
    if (text) this.#isRemark = phase === "commentary" || delivery === "async";
    this.#report({ type: "message", text: str(text) });
  }
}
