// Our side of each row.
import { sleeperRuns } from "../contracts/processes.ts";
import { StreamJsonParser } from "../harnesses/protocols/stream_json.ts";
import { compare, getHarness, type InvokeResult } from "../mod.ts";
import { Harness } from "../runner/harness.ts";
import { floors, TICKER, wallClock } from "./floors.ts";
import { libraryTrials, said } from "./library.ts";
import { ANSWER, median, PROMPT, serve, settle, timed } from "./worker.ts";

const DEAF_SECONDS = "60.5";
const DEAF = `trap "" TERM; setsid sleep ${DEAF_SECONDS} & wait`;

function aborting(controller: AbortController, result: Promise<InvokeResult>): Promise<string> {
  controller.abort();
  return result.then(said);
}

function program(binary: string, args: string[], events: boolean): Harness {
  return new Harness({
    ...{ id: "bench", name: "Bench", binary, modes: { advisor: { args } } },
    parser: events ? (report) => new StreamJsonParser(report, false) : undefined,
  });
}

await serve({
  ...floors,
  ...libraryTrials(getHarness),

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
    return await timed(() => aborting(controller, run.result), "aborted");
  },

  /** Aborts a CLI that ignores SIGTERM, as does its detached child. */
  async kill(): Promise<number> {
    const controller = new AbortController();
    const pending = program("sh", ["-c", DEAF], false).invoke("x", { signal: controller.signal });
    await settle();
    return await timed(() => aborting(controller, pending), "aborted");
  },

  /** From the SIGKILL of a host to the end of the last process of the same run. */
  async orphans(): Promise<number> {
    const code = `import { Harness } from "${import.meta.resolve("../runner/harness.ts")}";
      const modes = { advisor: { args: ["-c", ${JSON.stringify(DEAF)}] } };
      await new Harness({ id: "bench", name: "Bench", binary: "sh", modes }).invoke("x");`;
    const config = `${import.meta.dirname}/../deno.json`;
    const host = new Deno.Command("deno", { args: ["eval", "--config", config, code] }).spawn();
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
