// A run as a tool result. Some clients show a model only the text, and others only the structured
// content, so each holds everything.
import type { CallToolResult } from "@modelcontextprotocol/server";
import { z } from "zod";
import { defined } from "../harnesses/shared/json.ts";
import type { ErrorKind } from "../harnesses/types.ts";
import { answerOf, warningsOf } from "../runner/summary.ts";
import type { Job } from "./runs.ts";

/** Small enough that no common client truncates a page. */
export const PAGE_CHARACTERS = 16_000;

export const RUN_REPLY = z.object({
  status: z.enum(["running", "done", "failed", "cancelled"]),
  runId: z.string(),
  harness: z.string(),
  text: z.string().describe("The answer, or the text so far; one page of it"),
  offset: z.number().describe("Where this page starts"),
  totalCharacters: z.number(),
  nextOffset: z.number().optional().describe("Set when there is more: pass it to harnesses_wait"),
  next: z.string().optional().describe("What to do next"),
  warnings: z.array(z.string()),
  toolCallsAsText: z.boolean().optional(),
  output: z.unknown().optional().describe("The value that passed the schema, if it fits one page"),
  error: z.object({ kind: z.string(), message: z.string(), status: z.number().optional() })
    .optional(),
  exitCode: z.number().nullable().optional(),
  sessionId: z.string().optional().describe("Pass as resume to continue"),
  usage: z.record(z.string(), z.number()).optional(),
  durationMs: z.number().optional(),
});

const ELSEWHERE = "retry with another id from harnesses_list";
const RETRIES: Partial<Record<ErrorKind, string>> = {
  timeout: "Retry with a larger timeoutSeconds, a lower effort or a smaller task",
  auth: `The user must sign in to this CLI; until then, ${ELSEWHERE}`,
  rate_limit: `Wait, or ${ELSEWHERE}`,
  network: `Retry, or ${ELSEWHERE}`,
  model: "Retry without model, or with an id from harnesses_models",
  arguments: `This version of the CLI does not take these options; leave some out, or ${ELSEWHERE}`,
  mode: `This CLI cannot hold the mode here; ${ELSEWHERE}`,
  schema: "Retry, with a simpler schema or a prompt that describes it",
  incomplete: `Retry, or ${ELSEWHERE}`,
  output_limit: "Retry with a task that has a shorter answer",
};

const NO_NETWORK =
  "This read-only run had no network: its shell and web-fetch tools could not reach it. " +
  "A task that needs the web needs tools: true without readOnly";

export function errorReply(message: string): CallToolResult {
  return { isError: true, content: [{ type: "text", text: message }] };
}

/** The nearest index at or before `at` that does not split a surrogate pair. */
function boundary(text: string, at: number): number {
  const index = Math.max(0, Math.min(at, text.length));
  return (text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index;
}

/** `from` is the offset that the client asked for. `cancelling` makes a cancelled run a success. */
export function runReply(job: Job, from?: number, cancelling = false): CallToolResult {
  if (job.failure) return errorReply(job.failure);
  const { id: runId, harness, options, result } = job;
  const whole = result ? answerOf(result, options) : job.textSoFar;
  const offset = boundary(whole, from ?? (result ? 0 : whole.length - PAGE_CHARACTERS));
  const end = boundary(whole, offset + PAGE_CHARACTERS + (result ? 0 : 1));
  const nextOffset = end < whole.length ? end : undefined;
  const warnings = result ? [...warningsOf(result)] : [];
  if (options.readOnly && harness.readOnlyNetwork() === false) warnings.push(NO_NETWORK);
  const error = result?.error;
  const next = [
    !result &&
    `The run is not finished: call harnesses_wait with runId "${runId}", or harnesses_cancel`,
    (nextOffset || offset > 0) && `This is characters ${offset} to ${end} of ${whole.length}`,
    nextOffset && `For more, call harnesses_wait with runId "${runId}" and offset ${nextOffset}`,
    error && RETRIES[error.kind],
  ].filter(Boolean).join(". ") || undefined;
  const reply = defined({
    status: !result ? "running" : result.aborted ? "cancelled" : error ? "failed" : "done",
    runId,
    harness: harness.id,
    text: whole.slice(offset, end),
    offset,
    totalCharacters: whole.length,
    nextOffset,
    next,
    warnings,
    toolCallsAsText: result?.toolCallsAsText,
    output: whole.length <= PAGE_CHARACTERS ? result?.output : undefined,
    error,
    exitCode: result?.exitCode,
    sessionId: result?.sessionId,
    usage: result?.usage,
    durationMs: result?.durationMs,
  });
  const notes = [
    error && `Error (${error.kind}): ${error.message}`,
    ...warnings.map((warning) => `Warning: ${warning}`),
    next,
    result?.sessionId && result.text && `sessionId: ${result.sessionId}`,
  ].filter(Boolean).join("\n");
  return {
    content: [{ type: "text", text: [reply.text, notes].filter(Boolean).join("\n\n") }],
    structuredContent: reply,
    isError: !!error && !cancelling,
  };
}
