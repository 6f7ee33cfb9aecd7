// The peers, on Node.
import { createRequire } from "node:module";
import { ANSWER, PROMPT, serve, settle, timed } from "./worker.ts";

type Messages = AsyncIterable<{ type: string; result?: string }>;

const peers = createRequire(new URL("../.clis/peers/package.json", import.meta.url));
const load = (name: string, file: string) =>
  import(`${peers.resolve.paths(name)![0]}/${name}/${file}`);
const claudeSdk = () => load("@anthropic-ai/claude-agent-sdk", "sdk.mjs");

/** The same binary and the same mode as our advisor. */
const advisor = (binary: string) => ({
  pathToClaudeCodeExecutable: binary,
  tools: [],
  strictMcpConfig: true,
  settingSources: ["user"],
});

/** The time to the answer. The process is then left to end, off the clock. */
async function toResult(start: () => Messages, wanted?: string): Promise<number> {
  const answer = Promise.withResolvers<string>();
  let rest: Promise<void> | undefined;
  const ms = await timed(() => {
    rest = (async () => {
      for await (const { type, result } of start()) if (type === "result") answer.resolve(result!);
    })().catch(answer.reject);
    return answer.promise;
  }, wanted);
  await rest;
  return ms;
}

async function claudeTurns(binary: string, turns: number): Promise<string> {
  const { query } = await claudeSdk();
  let resume: string | undefined;
  let text = "";
  for (let turn = 0; turn < turns; turn++) {
    for await (
      const message of query({ prompt: PROMPT, options: { ...advisor(binary), resume } })
    ) {
      if (message.type === "result") [text, resume] = [message.result, message.session_id];
    }
  }
  return text;
}

const trials = {
  async query(binary: string, wanted: string = ANSWER): Promise<number> {
    const { query } = await claudeSdk();
    return await toResult(() => query({ prompt: PROMPT, options: advisor(binary) }), wanted);
  },

  async startup(binary: string): Promise<number> {
    const warm = await (await claudeSdk()).startup({ options: advisor(binary) });
    await settle();
    return await toResult(() => warm.query(PROMPT));
  },

  claudeTurns: (binary: string, turns: number) => timed(() => claudeTurns(binary, turns)),

  async codex(binary: string, sandboxMode: string, turns: number): Promise<number> {
    const { Codex } = await load("@openai/codex-sdk", "dist/index.js");
    const options = { sandboxMode, approvalPolicy: "never", skipGitRepoCheck: true };
    return await timed(async () => {
      const thread = new Codex({ codexPathOverride: binary }).startThread(options);
      for (let turn = 1; turn < turns; turn++) await thread.run(PROMPT);
      return (await thread.run(PROMPT)).finalResponse;
    });
  },

  async trivial(atOnce: number, times: number): Promise<number> {
    const { execa } = await load("execa", "index.js");
    const run = async () => (await execa("cat", { input: ANSWER })).stdout;
    let ms = 0;
    for (let time = 0; time < times; time++) {
      ms += await timed(async () =>
        (await Promise.all(Array.from({ length: atOnce }, run))).join()
      );
    }
    return ms / times;
  },
};

await serve(trials);
