// The least that a program could do in each row: bare spawns, bare reads and whole processes.
import { getHarness, type InvokeOptions } from "../mod.ts";
import { hostFor } from "../runner/plan/host.ts";
import { plan, requestFor } from "../runner/plan/plan.ts";
import { locate } from "../runner/plan/program.ts";
import { readySpawn } from "./library.ts";
import { ANSWER, ANSWERED, median, PROMPT, settle, timed, type Trial } from "./worker.ts";

/** Writes a text event that holds the time, 50 times. */
export const TICKER: string = 'for i in $(seq 50); do sleep 0.01; date +\'{"type":"stream_event",' +
  '"event":{"type":"content_block_delta","delta":{"type":"text_delta","text":"%s%N"}}}\'; done';

export const wallClock = (): number => performance.timeOrigin + performance.now();

/** Talks to a process in lines of JSON. */
export function converse(command: string, options: Deno.CommandOptions) {
  const child = new Deno.Command(command, { ...options, stdin: "piped", stdout: "piped" }).spawn();
  const stdin = child.stdin.getWriter();
  const output = child.stdout.pipeThrough(new TextDecoderStream()).values({ preventCancel: true });
  return {
    /** Sends a value, and gives the output up to the end of the line that holds `wanted`. */
    async ask(value: unknown, wanted = ""): Promise<string> {
      await stdin.write(new TextEncoder().encode(`${JSON.stringify(value)}\n`));
      for (let text = "";;) {
        const { value, done } = await output.next();
        if (done) throw new Error(`${command} ended early: ${text}`);
        text += value;
        if (value.endsWith("\n") && text.includes(wanted)) return text;
      }
    },
    async [Symbol.asyncDispose](): Promise<void> {
      await stdin.close().catch(() => {});
      while (!(await output.next()).done);
      await child.status;
    },
  };
}

async function output(command: string, options: Deno.CommandOptions, input = ""): Promise<string> {
  const pipes = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
  const child = new Deno.Command(command, { ...options, ...pipes }).spawn();
  new Blob([input]).stream().pipeTo(child.stdin).catch(() => {});
  const { stdout, stderr } = await child.output();
  return new TextDecoder().decode(stdout) + new TextDecoder().decode(stderr);
}

/** Gets ready to spawn what `invoke` would: the same program, flags, variables and files. */
function bare(id: string, options: InvokeOptions, prompt = PROMPT) {
  const harness = getHarness(id);
  const { target, env } = locate(harness.definition, {});
  const spawn = readySpawn(harness.buildInvocation(prompt, options)!, env);
  return {
    ...spawn,
    run: () => output(target, { args: spawn.args, cwd: spawn.cwd, env: spawn.env }, spawn.stdin),
  };
}

async function* batches(command: string, args: string[]): AsyncGenerator<string[]> {
  const child = new Deno.Command(command, { args, stdout: "piped" }).spawn();
  const decoder = new TextDecoder();
  let rest = "";
  for await (const bytes of child.stdout) {
    const lines = decoder.decode(bytes, { stream: true }).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    yield lines;
  }
  await child.status;
}

const CLIENT = {
  protocolVersion: "2025-06-18",
  capabilities: {},
  clientInfo: { name: "bench", version: "1" },
};
const rpc = (method: string, params: object) => ({ jsonrpc: "2.0", id: 1, method, params });

export const floors: Record<string, Trial> = {
  async bare(ids: string[], options: InvokeOptions, repeat: number = 1): Promise<number> {
    using stack = new DisposableStack();
    const spawns = ids.map((id) => stack.use(bare(id, options, PROMPT.repeat(repeat))));
    return await timed(
      async () => (await Promise.all(spawns.map(({ run }) => run()))).join(),
      ANSWERED,
    );
  },

  /** A bare spawn for each turn. The session's id is the first in the output. */
  resumed: (id: string, turns: number) =>
    timed(async () => {
      let [text, resume]: [string, string?] = [""];
      for (let turn = 0; turn < turns; turn++) {
        using spawn = bare(id, { resume });
        resume = /"id":"([^"]+)"/.exec(text = await spawn.run())![1];
      }
      return text;
    }),

  /** Claude Code, started with our flags and driven with no library. */
  async waiting(): Promise<number> {
    const { definition } = getHarness("claude");
    const request = requestFor(definition, {});
    using spawn = readySpawn(plan(definition, request, {}, hostFor({})).invocation);
    await using claude = converse("claude", { args: spawn.args, cwd: spawn.cwd, env: spawn.env });
    await claude.ask({
      type: "control_request",
      request_id: "1",
      request: { subtype: "initialize" },
    });
    await settle();
    const message = JSON.parse(
      definition.stdin!({ prompt: PROMPT, images: [] }, request, hostFor({})),
    );
    return await timed(() => claude.ask(message, '"type":"result"'));
  },

  /** Whole processes, all at once, each with `repeat` prompts on stdin. */
  processes: (commands: string[][], wanted: string = ANSWER, repeat: number = 1) =>
    timed(async () => {
      const input = PROMPT.repeat(repeat);
      const all = commands.map(([command, ...args]) => output(command, { args }, input));
      return (await Promise.all(all)).join();
    }, wanted),

  budget: (ms: number) => Promise.resolve(ms),

  parse: (file: string) =>
    timed(async () => {
      let last: { result?: string } = {};
      for await (const lines of batches("cat", [file])) {
        for (const line of lines) last = JSON.parse(line);
      }
      return last.result!;
    }),

  async pipeLatency(): Promise<number> {
    const lags: number[] = [];
    for await (const lines of batches("sh", ["-c", TICKER])) {
      const now = wallClock();
      for (const line of lines) lags.push(now - Number(/\d+/.exec(line)![0]) / 1e6);
    }
    return median(lags);
  },

  async mcpStart(args: string[]): Promise<number> {
    await using stack = new AsyncDisposableStack();
    const start = () => stack.use(converse("deno", { args })).ask(rpc("initialize", CLIENT));
    return await timed(start, "serverInfo");
  },

  /** The median of `times` calls to a server that has already served as many. */
  async mcpCall(
    args: string[],
    tool: string,
    input: object,
    wanted: string,
    times: number,
    repeat?: number,
  ) {
    await using server = converse("deno", { args });
    await server.ask(rpc("initialize", CLIENT));
    const prompt = repeat && PROMPT.repeat(repeat);
    const call = rpc("tools/call", { name: tool, arguments: { ...input, prompt } });
    const all: number[] = [];
    while (all.length < 2 * times) all.push(await timed(() => server.ask(call), wanted));
    return median(all.slice(times));
  },

  /** A call that begins a session or goes on with one, on a server that has served one before. */
  async mcpTurn(args: string[], id: string, followsUp: boolean): Promise<number> {
    await using server = converse("deno", { args });
    await server.ask(rpc("initialize", CLIENT));
    const call = (resume?: string) =>
      server.ask(
        rpc("tools/call", { name: "harnesses_run", arguments: { id, prompt: PROMPT, resume } }),
      );
    const { sessionId } = JSON.parse(await call()).result.structuredContent;
    await settle();
    return await timed(() => call(followsUp ? sessionId : undefined));
  },

  /** Like `mcpCall`, for the library. */
  async libraryCall(times: number, repeat: number): Promise<number> {
    const prompt = PROMPT.repeat(repeat);
    const call = async () => (await getHarness("claude").invoke(prompt)).text;
    const all: number[] = [];
    while (all.length < 2 * times) all.push(await timed(call));
    return median(all.slice(times));
  },
};
