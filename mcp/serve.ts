import { PassThrough } from "node:stream";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { refuse, show } from "../runner/errors.ts";
import { MAX_PROMPT_BYTES } from "../runner/plan/options.ts";
import { MODE_LABELS } from "../runner/summary.ts";
import { insideRun } from "../runner/process/platform.ts";
import { Lines } from "../runner/connection/lines.ts";
import { Jobs } from "./runs.ts";
import { createServer } from "./tools.ts";

/** Room for the largest prompt, escaped. */
const MAX_MESSAGE_BYTES = 4 * MAX_PROMPT_BYTES;

/** The options of {@linkcode serve}. */
export interface ServeOptions {
  /** The widest mode that a client may ask for. `agent` by default. */
  maxMode?: "advisor" | "read-only" | "agent";
  /** How long a call waits before it returns a `runId`. 50 s by default. */
  waitMs?: number;
  /** Shuts the server down. */
  signal?: AbortSignal;
}

/**
 * Serves MCP on stdio, to clients of both protocol eras. Resolves once stdin has closed and no run
 * is left.
 *
 * @example
 * ```ts no-eval
 * import { serve } from "@agntn/harnesses/mcp";
 *
 * await serve({ maxMode: "read-only" });
 * ```
 */
export async function serve(
  { maxMode = "agent", waitMs = 50_000, signal }: ServeOptions = {},
): Promise<void> {
  if (!Object.values(MODE_LABELS).includes(maxMode)) {
    refuse(`Option maxMode must be advisor, read-only or agent: got ${show(maxMode)}`);
  }
  if (signal?.aborted) return;
  const settings = { jobs: new Jobs(), maxMode, waitMs, nested: await insideRun() };
  // The transport copies its whole buffer for each chunk, so it is handed whole lines.
  const input = new PassThrough();
  const transport = new StdioServerTransport(input, process.stdout, { maxBufferSize: Infinity });
  const lines = new Lines(MAX_MESSAGE_BYTES, (line) => input.write(`${line}\n`), () => {
    const error = { code: -32600, message: "The message is too large: a prompt can be 32 MiB" };
    transport.send({ jsonrpc: "2.0", error }).catch(() => {});
  });
  const server = serveStdio(() => createServer(settings), { transport });
  await new Promise((resolve) => {
    if (signal?.aborted) resolve(undefined);
    signal?.addEventListener("abort", resolve);
    process.stdout.once("error", resolve);
    process.stdin.on("data", (bytes: Uint8Array) => lines.add(bytes))
      .once("end", resolve).once("error", resolve);
  });
  process.stdin.destroy();
  await Promise.all([server.close(), settings.jobs.close()]);
}
