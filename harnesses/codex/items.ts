// The items of a turn, which exec spells in snake case and app-server in camel case.
import type { Json, Report } from "../definition.ts";
import { num, obj, objects, str, textOf } from "../shared/json.ts";
import type { Usage } from "../types.ts";

type Send = (report: Report) => void;

const UNAPPROVED = /requires approval/;
/** A call that is refused outright leaves no item, only this line in the log. */
const REJECTED = /\btools::router: error=(.*\b(?:reject(?:ed)?|blocked)\b.*)/;
// deno-lint-ignore no-control-regex
const COLOUR = /\x1b\[[\d;]*m/g;

/** An object's own keys in camel case. */
export function camel(value: unknown): Json {
  return Object.fromEntries(Object.entries(obj(value)).map(([key, item]) => [word(key), item]));
}

function word(text: string): string {
  return text.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());
}

export function usageOf(counts: unknown): Usage {
  const { inputTokens, cachedInputTokens, outputTokens } = camel(counts);
  return {
    inputTokens: num(inputTokens),
    cachedInputTokens: num(cachedInputTokens),
    outputTokens: num(outputTokens),
  };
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
      return { name: str(item.tool) ?? "agent", input: { prompt: item.prompt } };
  }
}

export class Items {
  readonly #report: Send;
  readonly #open = new Set<string>();

  constructor(report: Send) {
    this.#report = report;
  }

  /** Takes an item that began or, with `completed`, ended. Returns `false` for an unknown kind. */
  add(given: unknown, completed: boolean): false | void {
    const item = camel(given);
    const type = word(str(item.type) ?? "");
    if (type === "userMessage") return;
    if (type === "agentMessage") {
      return completed ? this.#report({ type: "message", text: str(item.text) }) : undefined;
    }
    // app-server has sent its reasoning as deltas, and gives no `text` here.
    if (type === "reasoning") {
      return this.#report({ type, text: completed && str(item.text) || "" });
    }
    if (type === "error") return this.#report({ type: "warning", message: textOf(item.message) });
    const tool = toolOf(type, item);
    if (!tool) return false;
    const id = str(item.id) ?? "";
    const { name, input, output = "" } = tool;
    if (!this.#open.has(id)) this.#report({ type: "tool_call", id, name, input });
    if (!completed) return void this.#open.add(id);
    this.#open.delete(id);
    const denied = item.status === "declined" || UNAPPROVED.test(textOf(obj(item.error).message));
    const isError = denied || item.status === "failed";
    this.#report({ type: "tool_result", id, output, isError, denied });
  }

  stderr(line: string): void {
    const reason = REJECTED.exec(line.replace(COLOUR, ""))?.[1];
    if (reason) this.#report({ type: "warning", message: `A tool call was denied: ${reason}` });
  }
}
