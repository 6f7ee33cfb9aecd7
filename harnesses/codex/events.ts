// The lines of `codex exec --json`.
import type { Json, Parser, Report, Request } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { obj, str } from "../shared/json.ts";
import { Items, usageOf } from "./items.ts";

const RECONNECTING = /^Reconnecting\.\.\. *(?:(\d+)\/\d+)?(?:[^(]*\(([^]*)\)$)?/;

/** The report for a notice that Codex will try again. */
export function retryOf(notice: string, details?: string, status?: number): Report {
  const [, attempt, reason] = RECONNECTING.exec(notice) ?? [];
  const error = failure(details ?? reason ?? notice, status);
  return { type: "retry", error, attempt: Number(attempt) || undefined };
}

export function execParser(report: (report: Report) => void, { resume }: Request): Parser {
  const items = new Items(report);
  /** An error that no `turn.failed` has repeated. */
  let unexplained: string | undefined;
  return {
    end: () => unexplained && report({ type: "warning", message: unexplained }),
    stderr: (line) => items.stderr(line),
    event(event: Json): false | void {
      switch (event.type) {
        case "thread.started":
          return report({ type: "session", id: str(event.thread_id) });
        case "turn.started":
          return;
        case "item.started":
        case "item.updated":
        case "item.completed":
          return items.add(event.item, event.type === "item.completed");
        case "error": {
          const message = str(event.message) ?? "";
          if (RECONNECTING.test(message)) return report(retryOf(message));
          unexplained = message;
          return;
        }
        case "turn.completed":
          // The counts are the whole thread's, and so a turn's own only on the first.
          if (resume === undefined) report({ type: "usage", usage: usageOf(event.usage) });
          return report({ type: "done" });
        case "turn.failed":
          unexplained = undefined;
          return report({ type: "done", error: failure(str(obj(event.error).message)) });
        default:
          return false;
      }
    },
  };
}
