// The trials that need only the public API, and so run on Deno and on Node.
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import process from "node:process";
import type { Environment, Harness, Invocation, InvokeOptions, InvokeResult } from "../mod.ts";
import { ANSWER, median, PROMPT, settle, STALLING, timed, type Trial } from "./worker.ts";

const PRIVATE_DIR = /^.*\/harnesses-[\da-f]+-[\da-f]+/;
/** Twice the uses of one process, so that the window holds a whole life of one. */
const MEMORY_WINDOW = 200;

export const said = ({ error, text }: InvokeResult): string => error?.message ?? text;

/** Writes an invocation's files, which disposal removes, and gives the rest as spawn options. */
export function readySpawn(invocation: Invocation, launcherEnv?: Environment) {
  const { args, stdin = "", cwd, files = {} } = invocation;
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
  if (cwd) mkdirSync(cwd, { recursive: true });
  const set = Object.entries({ ...invocation.env, ...launcherEnv })
    .filter((entry): entry is [string, string] => entry[1] !== undefined);
  return {
    ...{ args, stdin, cwd, env: Object.fromEntries(set) },
    [Symbol.dispose](): void {
      const dir = PRIVATE_DIR.exec(Object.keys(files)[0] ?? cwd ?? "")?.[0];
      if (dir) rmSync(dir, { recursive: true });
    },
  };
}

/** Times `count` calls, `atOnce` at a time, of which each must answer. */
function timedCalls(call: () => Promise<InvokeResult>, count: number, atOnce: number) {
  const lane = async () => {
    while (count-- > 0) await timed(() => call().then(said));
  };
  return timed(() => Promise.all(Array.from({ length: atOnce }, lane)).then(() => ANSWER));
}

/** The resident memory of the largest process that descends from this one. */
function largestDescendantMb(): number {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss="], { encoding: "utf8" })
    .trim().split("\n").map((row) => row.trim().split(/\s+/).map(Number));
  const sizesBelow = (id: number): number[] =>
    rows.filter(([, parent]) => parent === id).flatMap(([pid, , kb]) => [kb, ...sizesBelow(pid)]);
  return Math.max(...sizesBelow(process.pid)) * 1024 / 1e6;
}

export function libraryTrials(getHarness: (id: string) => Harness): Record<string, Trial> {
  return {
    invoke: (id: string, options: InvokeOptions, wanted: string = ANSWER) =>
      timed(() => getHarness(id).invoke(PROMPT, options).then(said), wanted),

    async pool(id: string, options: InvokeOptions): Promise<number> {
      await using pool = getHarness(id).pool(options);
      await pool.ready();
      await settle();
      return await timed(() => pool.invoke(PROMPT).then(said));
    },

    /** The start of its processes is on the clock, unless it is `started` first. */
    async busyPool(
      id: string,
      options: InvokeOptions,
      count: number,
      size: number,
      started?: boolean,
    ) {
      const began = performance.now();
      await using pool = getHarness(id).pool({ ...options, size });
      const startMs = started ? 0 : performance.now() - began;
      if (started) await pool.ready().then(settle);
      return startMs + await timedCalls(() => pool.invoke(PROMPT), count, size);
    },

    busyCold: (id: string, options: InvokeOptions, count: number, atOnce: number) =>
      timedCalls(() => getHarness(id).invoke(PROMPT, options), count, atOnce),

    /** Gives megabytes: the most that one of the CLI's processes held during the last calls. */
    async poolMemory(id: string, options: InvokeOptions, count: number): Promise<number> {
      await using pool = getHarness(id).pool(options);
      let peak = 0;
      for (let left = count; left > 0; left--) {
        await timed(() => pool.invoke(PROMPT).then(said));
        if (left <= MEMORY_WINDOW && left % 5 === 2) peak = Math.max(peak, largestDescendantMb());
      }
      return peak;
    },

    async conversation(id: string, options: InvokeOptions, turns: number): Promise<number> {
      await using stack = new AsyncDisposableStack();
      return await timed(async () => {
        const chat = stack.use(await getHarness(id).open(options));
        for (let turn = 1; turn < turns; turn++) await chat.invoke(PROMPT);
        return said(await chat.invoke(PROMPT));
      });
    },

    /** The median of three later turns, each of which follows an aborted one if `aborts`. */
    async laterTurn(id: string, options: InvokeOptions, aborts?: boolean): Promise<number> {
      await using chat = await getHarness(id).open(options);
      const turn = () => timed(() => chat.invoke(PROMPT).then(said));
      await turn();
      await settle();
      const times: number[] = [];
      while (times.length < 3) {
        if (aborts) {
          const signal = AbortSignal.timeout(500);
          await timed(() => chat.invoke(STALLING, { signal }).then(said), "aborted");
        }
        times.push(await turn());
      }
      return median(times);
    },

    async resumedTurn(id: string, options: InvokeOptions): Promise<number> {
      const harness = getHarness(id);
      const { sessionId: resume, error } = await harness.invoke(PROMPT, options);
      if (!resume) throw new Error(`${id} gave no session to resume: ${error?.message}`);
      return await timed(() => harness.invoke(PROMPT, { ...options, resume }).then(said));
    },
  };
}
