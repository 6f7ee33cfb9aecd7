// Our side of each row.
import { sleeperRuns } from "../contracts/actions.ts";
import { StreamJsonParser } from "../harnesses/protocols/stream_json.ts";
import { compare, getHarness, type InvokeOptions, type InvokeResult } from "../mod.ts";
import { Harness } from "../runner/harness.ts";
import { floors, median, TICKER, wallClock } from "./floors.ts";
import { ANSWER, PROMPT, serve, settle, timed } from "./worker.ts";

const DEAF_SECONDS = "60.5";
const DEAF = `trap "" TERM; setsid sleep ${DEAF_SECONDS} & wait`;

const said = ({ error, text }: InvokeResult): string => error?.message ?? text;

function program(binary: string, args: string[], events: boolean): Harness {
  return new Harness({
    ...{ id: "bench", name: "Bench", binary, modes: { advisor: { args } } },
    parser: events ? (report) => new StreamJsonParser(report, false) : undefined,
  });
}

await serve({
  ...floors,

  async pool(id: string, options: InvokeOptions): Promise<number> {
    await using pool = getHarness(id).pool(options);
    await pool.ready();
    await settle();
    return await timed(() => pool.invoke(PROMPT).then(said));
  },

  async conversation(id: string, options: InvokeOptions, turns: number): Promise<number> {
    await using stack = new AsyncDisposableStack();
    return await timed(async () => {
      const chat = stack.use(await getHarness(id).open(options));
      for (let turn = 1; turn < turns; turn++) await chat.invoke(PROMPT);
      return said(await chat.invoke(PROMPT));
    });
  },

  invoke: (id: string, options: InvokeOptions, wanted: string = ANSWER, repeat: number = 1) =>
    timed(() => getHarness(id).invoke(PROMPT.repeat(repeat), options).then(said), wanted),

  compare: (ids: string[]) =>
    timed(async () =>
      (await compare(ids, PROMPT)).map(said).find((text) => text !== ANSWER) ?? ANSWER
    ),

  models: (id: string) =>
    timed(async () => JSON.stringify((await getHarness(id).listModels()).models), '"id"'),

  async trivial(atOnce: number, times: number): Promise<number> {
    const cat = program("cat", [], false);
    const run = () => cat.invoke(ANSWER).then(said);
    let ms = 0;
    for (let time = 0; time < times; time++) {
      ms += await timed(async () =>
        (await Promise.all(Array.from({ length: atOnce }, run))).join()
      );
    }
    return ms / times;
  },

  /** Aborts a run in the middle of its answer. */
  async stop(id: string): Promise<number> {
    const controller = new AbortController();
    const run = getHarness(id).stream(PROMPT, { signal: controller.signal });
    const events = run[Symbol.asyncIterator]();
    while ((await events.next()).value.type !== "text");
    await settle();
    return await timed(() => (controller.abort(), run.result.then(said)), "aborted");
  },

  /** Aborts a CLI that ignores SIGTERM, as does its detached child. */
  async kill(): Promise<number> {
    const controller = new AbortController();
    const pending = program("sh", ["-c", DEAF], false).invoke("x", { signal: controller.signal });
    await settle();
    return await timed(() => (controller.abort(), pending.then(said)), "aborted");
  },

  /** From the SIGKILL of a host to the end of the last process of the same run. */
  async orphans(): Promise<number> {
    const code = `import { Harness } from "${import.meta.resolve("../runner/harness.ts")}";
      const modes = { advisor: { args: ["-c", ${JSON.stringify(DEAF)}] } };
      await new Harness({ id: "bench", name: "Bench", binary: "sh", modes }).invoke("x");`;
    const host = new Deno.Command("deno", { args: ["eval", "--no-config", code] }).spawn();
    while (!await sleeperRuns(DEAF_SECONDS));
    await settle();
    return await timed(async () => {
      host.kill("SIGKILL");
      while (await sleeperRuns(DEAF_SECONDS));
      return (await host.status).signal!;
    }, "SIGKILL");
  },

  fold: (file: string) => timed(() => program("cat", [file], true).invoke("x").then(said)),

  async latency(): Promise<number> {
    const lags: number[] = [];
    for await (const event of program("sh", ["-c", TICKER], true).stream("x")) {
      if (event.type === "text") lags.push(wallClock() - Number(event.text) / 1e6);
    }
    return median(lags);
  },
});
