// Copilot leaves token counts and finish reasons out of its output, and puts them in its session's
// file, a moment after each request.
import { join } from "node:path";
import type { Host, Json, Request } from "../definition.ts";
import { addUsage, num, obj, parseJson, str } from "../shared/json.ts";
import { agentDir } from "../shared/paths.ts";
import { sessionId } from "../shared/session_id.ts";
import type { RunError, Usage } from "../types.ts";

const RECORD = /^\{"type":"session\.usage_record".*$/gm;

export function copilotHome({ cwd }: Request, host: Host): string {
  return agentDir(host, cwd, "COPILOT_HOME", ".copilot");
}

export function sessionsDir(request: Request, host: Host): string {
  return join(copilotHome(request, host), "session-state");
}

/** The records of the requests, subagents' too, that followed the event whose id is `since`. */
export function requestsSince(since: string, request: Request, host: Host): Json[] {
  const folder = join(sessionsDir(request, host), sessionId(request));
  const log = host.read(join(folder, "events.jsonl")) ?? "";
  const start = log.indexOf(`"id":${JSON.stringify(since)}`);
  const lines = start < 0 ? [] : log.slice(start).match(RECORD) ?? [];
  return lines.map((line) => obj(obj(obj(parseJson(line)).data).usage));
}

export function usageOf(requests: readonly Json[]): Usage {
  // A record's `cost` counts premium requests, and not dollars.
  return requests.map((record): Usage => ({
    inputTokens: num(record.inputTokens),
    cachedInputTokens: num(record.cacheReadTokens),
    outputTokens: num(record.outputTokens),
  })).reduce(addUsage, {});
}

/** Why the reply to a request is not a whole answer, if it is not. */
export function cutOf({ finishReason, contentFilterTriggered }: Json): RunError | undefined {
  const reason = contentFilterTriggered ? "content_filter" : str(finishReason) ?? "";
  if (!/length|max_tokens|filter|refusal|safety|recitation|malformed|error/i.test(reason)) return;
  return { kind: "incomplete", message: `The model's answer was cut off: ${reason}` };
}
