// The lines of `codex exec --json`.
import type { Host, Json, Parser, Report, Request } from "../definition.ts";
import { obj, str } from "../shared/json.ts";
import type { RunError } from "../types.ts";
import { errorOf, RECONNECTING, retryOf, wrongSandbox } from "./errors.ts";
import { Items } from "./items.ts";
import { usageBefore } from "./rollout.ts";
import { since, usageOf } from "./usage.ts";

/** exec does not say which sandbox it chose until that refuses an edit. */
const READ_ONLY = /patch rejected: writing is blocked by read-only sandbox/;

const LOOSE_SUBAGENT: RunError = {
  kind: "incomplete",
  message: "The model stopped without waiting for its subagent, which codex exec then ends; " +
    "a run without structured and extraArgs waits for it",
};

export function execParser(report: (report: Report) => void, request: Request, host: Host): Parser {
  const items = new Items(report);
  const before = usageBefore(request, host);
  /** An error that no `turn.failed` has repeated. */
  let unexplained: string | undefined;
  /** Whether the model has started a subagent since it last waited for one. */
  let hasLooseSubagent = false;
  return {
    end: () => unexplained && report({ type: "warning", message: unexplained }),
    stderr(line: string): void {
      items.stderr(line);
      if (request.mode !== "agent" || !READ_ONLY.test(line)) return;
      report({ type: "fatal", error: wrongSandbox(request, "readOnly") });
    },
    event(event: Json): false | void {
      switch (event.type) {
        case "thread.started":
          return report({ type: "session", id: str(event.thread_id) });
        case "turn.started":
          return;
        case "item.started":
        case "item.updated":
        case "item.completed":
          if (obj(event.item).type === "collab_tool_call") {
            const { tool } = obj(event.item);
            hasLooseSubagent = tool === "spawn_agent" || hasLooseSubagent && tool !== "wait";
          }
          return items.add(event.item, event.type === "item.completed");
        case "error":
          if (RECONNECTING.test(str(event.message) ?? "")) return items.retry(retryOf(event));
          unexplained = str(event.message);
          return;
        case "turn.completed":
          if (before) report({ type: "usage", usage: since(before, usageOf(event.usage)) });
          for (const command of items.running) {
            report({
              type: "warning",
              message: `Codex ended a command that was still running: ${command}`,
            });
          }
          return report({
            type: "done",
            error: hasLooseSubagent ? LOOSE_SUBAGENT : items.shortfall,
          });
        case "turn.failed":
          unexplained = undefined;
          return report({ type: "done", error: errorOf(str(obj(event.error).message)) });
        default:
          return false;
      }
    },
  };
}
