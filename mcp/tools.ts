import { type CallToolResult, McpServer, type ServerContext } from "@modelcontextprotocol/server";
import { z } from "zod";
import { VERSION } from "../runner/version.ts";
import type { Mode } from "../harnesses/types.ts";
import { idsWith, knownIds, loadHarness } from "../runner/known.ts";
import { refuse } from "../runner/errors.ts";
import { MAX_TIMEOUT_MS, modeOf, refuseNested } from "../runner/plan/options.ts";
import { MODE_LABELS, modeLabels, summarize } from "../runner/summary.ts";
import { waitFor } from "../runner/wait.ts";
import { errorReply, RUN_REPLY, runReply } from "./reply.ts";
import type { Job, Jobs } from "./runs.ts";

const MODES: readonly string[] = Object.values(MODE_LABELS);
const MODELS_PER_PAGE = 100;
const LISTING_TIMEOUT_MS = 45_000;
const HEARTBEAT_MS = 500;
const READS = { readOnlyHint: true, destructiveHint: false, idempotentHint: true };

export interface Settings {
  jobs: Jobs;
  maxMode: string;
  waitMs: number;
  /** Whether a harness run started this server. */
  nested: boolean;
}

function jsonReply(value: Record<string, unknown>): CallToolResult {
  return { content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: value };
}

/** Waits for the job, up to `waitMs`, with progress for the client. A cancelled call stops it. */
async function attend(
  job: Job,
  { mcpReq: { signal, _meta, notify } }: ServerContext,
  waitMs: number,
): Promise<void> {
  const cancel = () => job.cancel();
  const progressToken = _meta?.progressToken;
  let progress = 0;
  const heartbeat = progressToken === undefined ? undefined : setInterval(() => {
    const params = {
      progressToken,
      progress: ++progress,
      message: `${job.harness.id}: ${job.activity}`,
    };
    if (!signal.aborted) notify({ method: "notifications/progress", params }).catch(() => {});
  }, HEARTBEAT_MS);
  if (signal.aborted) cancel();
  signal.addEventListener("abort", cancel);
  await waitFor(job.finished, { ms: waitMs });
  signal.removeEventListener("abort", cancel);
  clearInterval(heartbeat);
}

function describeRun(allowed: readonly string[]): string {
  const having = (mode: Mode) => idsWith(mode).join(", ");
  return [
    "Ask another coding-agent CLI. Pick the narrowest mode that can do the task:",
    `- Neither flag: an advisor that sees only your prompt, so paste in what it needs (${
      having("advisor")
    }).`,
    allowed.includes("read-only") &&
    `- readOnly: true: it reads the project and changes nothing (${having("readOnly")}).`,
    allowed.includes("agent") &&
    "- tools: true: it edits files, runs commands and has the network (any id).",
    'A long run returns status "running" and a runId for harnesses_wait.',
  ].filter(Boolean).join("\n");
}

/** What a handler throws, the SDK returns as an `isError` result with the message. */
export function createServer({ jobs, maxMode, waitMs, nested }: Settings): McpServer {
  const server = new McpServer({ name: "harnesses", version: VERSION });
  const allowed = MODES.slice(0, MODES.indexOf(maxMode) + 1);
  const writes = allowed.includes("agent");
  const id = z.string().describe("A harness id from harnesses_list");
  const runId = z.string().describe("From harnesses_run");

  server.registerTool("harnesses_run", {
    description: describeRun(allowed),
    inputSchema: z.strictObject({
      id,
      prompt: z.string(),
      tools: z.boolean().optional().describe("true for a full agent"),
      readOnly: z.boolean().optional().describe("true for an agent that can only read"),
      structured: z.boolean().optional().describe("Return the CLI's own JSON as the text"),
      model: z.string().optional().describe("From harnesses_models; the CLI's default if left out"),
      effort: z.string().optional().describe("Reasoning effort, such as low or high"),
      cwd: z.string().optional().describe("The project directory, absolute"),
      resume: z.string().optional().describe("A sessionId, to continue that conversation"),
      schema: z.record(z.string(), z.unknown()).optional().describe("A JSON Schema for the answer"),
      timeoutSeconds: z.number().min(0).max(Math.floor(MAX_TIMEOUT_MS / 1000)).optional()
        .describe("600 by default, 3600 for a full agent; 0 for none"),
    }),
    outputSchema: RUN_REPLY,
    annotations: {
      readOnlyHint: !writes,
      destructiveHint: writes,
      idempotentHint: false,
      openWorldHint: true,
    },
  }, async ({ id, prompt, timeoutSeconds, ...options }, context) => {
    refuseNested();
    if (nested) refuseNested("harness");
    const harness = await loadHarness(id);
    const mode = MODE_LABELS[modeOf(options)];
    if (!allowed.includes(mode) || !writes && !modeLabels(harness).includes(mode)) {
      const widest = modeLabels(harness).findLast((label) => allowed.includes(label));
      const retry = !widest
        ? "another id from harnesses_list"
        : widest === "advisor"
        ? "neither tools nor readOnly"
        : "readOnly: true";
      refuse(
        `Harness ${id} cannot run as ${mode} on this server (--max-mode ${maxMode}); retry with ${retry}`,
      );
    }
    const timeoutMs = Math.ceil((timeoutSeconds ?? (mode === "agent" ? 3600 : 600)) * 1000);
    const job = jobs.start(harness, prompt, { ...options, timeoutMs });
    await attend(job, context, waitMs);
    return runReply(job);
  });

  server.registerTool("harnesses_wait", {
    description: "Wait for a run that is still going, or read the next page of a long answer.",
    inputSchema: z.strictObject({
      runId,
      offset: z.number().int().min(0).optional().describe("The nextOffset of the page before"),
    }),
    outputSchema: RUN_REPLY,
    annotations: { ...READS, openWorldHint: false },
  }, async ({ runId, offset }, context) => {
    const job = jobs.get(runId);
    await attend(job, context, waitMs);
    return runReply(job, offset);
  });

  server.registerTool("harnesses_cancel", {
    description: "Stop a run and all that it started. Returns the text so far.",
    inputSchema: z.strictObject({ runId }),
    outputSchema: RUN_REPLY,
    annotations: {
      readOnlyHint: false,
      destructiveHint: true,
      idempotentHint: true,
      openWorldHint: false,
    },
  }, async ({ runId }) => {
    const job = jobs.get(runId);
    await job.cancel();
    return runReply(job, undefined, true);
  });

  server.registerTool("harnesses_models", {
    description: "List the models that a harness can use.",
    inputSchema: z.strictObject({
      id,
      search: z.string().optional().describe("Keep the models that match"),
      offset: z.number().int().min(0).optional().describe("The nextOffset of the page before"),
    }),
    outputSchema: z.object({
      models: z.array(z.looseObject({ provider: z.string(), id: z.string() })),
      total: z.number(),
      nextOffset: z.number().optional(),
    }),
    annotations: { ...READS, openWorldHint: true },
  }, async ({ id, search, offset = 0 }, { mcpReq: { signal } }) => {
    const harness = await loadHarness(id);
    const listing = harness.listModels({ search, signal, timeoutMs: LISTING_TIMEOUT_MS });
    const { models, error } = await listing;
    if (error) return errorReply(`Error (${error.kind}): ${error.message}`);
    const end = offset + MODELS_PER_PAGE;
    const more = end < models.length ? { nextOffset: end } : {};
    return jsonReply({ models: models.slice(offset, end), total: models.length, ...more });
  });

  server.registerTool("harnesses_list", {
    description:
      "List the harnesses: which are installed, and the modes that each can run in here.",
    inputSchema: z.strictObject({}),
    outputSchema: z.object({
      harnesses: z.array(z.looseObject({
        id: z.string(),
        installed: z.boolean(),
        version: z.string().nullable(),
        modes: z.array(z.string()),
      })),
    }),
    annotations: { ...READS, openWorldHint: false },
  }, async () => {
    const all = await Promise.all(knownIds().map((id) => loadHarness(id).then(summarize)));
    const capped = all.map((one) => ({
      ...one,
      modes: one.modes.filter((mode) => allowed.includes(mode)),
    }));
    return jsonReply({ harnesses: capped });
  });

  return server;
}
