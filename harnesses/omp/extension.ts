// OMP's events leave out some of what a result must tell. A private extension notes it in a file,
// since a line of its own on stdout could land in the middle of one of OMP's.
import { join } from "node:path";
import type { Host, Json, Request } from "../definition.ts";
import { NO_IMAGES } from "../protocols/pi_events.ts";
import { obj, parseJson } from "../shared/json.ts";

export const EXTENSION_FILE = "extension.mjs";
/** Cancels the jobs that began since the last prompt, which an abort leaves running. */
export const CANCEL_COMMAND = "harnesses-cancel-jobs";
const JOURNAL_FILE = "journal.jsonl";

/** OMP gives a handler 30 s. */
const WAIT_MS = 28_000;

/** Whether commands that were started with `&` get time to finish. OMP's exit would cut them off. */
export const waitsForCommands = ({ use }: Request): boolean => use !== "conversation";

/** It loads in subagents too. Each part does nothing on a version that lacks what it uses. */
export function extension(request: Request, live: boolean): string {
  return `import { appendFileSync } from "node:fs";

const journal = ${JSON.stringify(join(request.dir, JOURNAL_FILE))};
const note = (entry) => appendFileSync(journal, JSON.stringify(entry) + "\\n");
const isSubagent = (context) => context.agent?.kind === "sub";
const running = (context) => context.getAsyncJobSnapshot?.()?.running ?? [];
const sees = (model) => model.input.includes("image");

async function missingServers() {
  const { MCPManager } = await import("@oh-my-pi/pi-coding-agent/mcp");
  const { pending, failed } = await MCPManager.instance().waitForStartup(1);
  return [...failed, ...pending.map((name) => ({ name, error: "it is not ready" }))];
}

export default function (omp) {
  let missing = [];
  let promptedAt = Infinity;

  omp.on("input", ({ text }) => {
    if (text !== "/${CANCEL_COMMAND}") promptedAt = Date.now();
  });

  omp.registerCommand("${CANCEL_COMMAND}", {
    async handler(_, context) {
      for (const { id, startTime } of running(context)) {
        if (startTime >= promptedAt) context.cancelAsyncJob(id);
      }
    },
  });

  omp.on("session_start", (_, context) => {
    // A one-off run says this itself.
    if (${live} && !isSubagent(context)) missing = missingServers().catch(() => []);
  });

  omp.on("before_agent_start", async ({ images }, { model, modelRegistry }) => {
    for (const { name, error } of await missing) {
      note({ warning: \`MCP server "\${name}" failed to connect: \${error}\` });
    }
    missing = [];
    // OMP has another model describe an image, where there is one that can.
    if (images?.length && !sees(model) && !modelRegistry.getAvailable().some(sees)) {
      note({ warning: \`The model \${model.id} ${NO_IMAGES}\` });
    }
  });

  omp.on("message_end", ({ message }, context) => {
    if (isSubagent(context) && message.role === "assistant") note({ usage: message.usage });
  });

  omp.on("session_stop", async ({ signal, last_assistant_message: last }, context) => {
    if (!${waitsForCommands(request)} || last?.stopReason === "error") return;
    const deadline = Date.now() + ${WAIT_MS};
    while (running(context).length > 0 && Date.now() < deadline && !signal?.aborted) await Bun.sleep(50);
    for (const { label } of running(context)) {
      note({ warning: \`A background command was still running after ${
    WAIT_MS / 1000
  } s: \${label}\` });
    }
  });
}
`;
}

/** Reads what the extension has noted. */
export class Journal {
  readonly #request: Request;
  readonly #host: Host;
  #offset = 0;

  constructor(request: Request, host: Host) {
    this.#request = request;
    this.#host = host;
  }

  /** The entries that are new since the last call. */
  news(): Json[] {
    let text: string;
    try {
      text = this.#host.read(join(this.#request.dir, JOURNAL_FILE)) ?? "";
    } catch (error) {
      return [{ warning: `Subagents' usage and some warnings may be missing: ${error}` }];
    }
    const lines = text.slice(this.#offset, text.lastIndexOf("\n") + 1);
    this.#offset += lines.length;
    return lines.split("\n").slice(0, -1).map((line) => obj(parseJson(line)));
  }
}
