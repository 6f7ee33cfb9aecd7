// One side of a row, in a process of its own. It runs on Deno and on Node.
import { readFileSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";

/** Does one round, and gives its time in milliseconds. */
export type Trial = (...args: never[]) => Promise<number>;

export const ANSWER = "The lock is taken after the read, so two writers can interleave.";

/** A word of the answer, which a CLI's events may split anywhere else. */
export const ANSWERED = "interleave";

/** A prompt at which the model stalls, in the rows that abort a turn. */
export const STALLING = "Think this over for as long as it takes.";

/** About 2 KB: a question and a patch. */
export const PROMPT: string = "Review this patch for races, and say which line to change.\n\n" +
  Array.from(
    { length: 24 },
    (_, n) =>
      `+  const row${n} = await store.read(keys[${n}]); await store.write(keys[${n}], row${n} + 1);`,
  ).join("\n");

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Lets a process that was started ahead finish what it does in the background. */
export const settle = (): Promise<void> => delay(1000);

/** Times `work`, whose text must hold `wanted`, so that a fast failure cannot pass for speed. */
export async function timed(work: () => Promise<string>, wanted: string = ANSWER): Promise<number> {
  const began = performance.now();
  const text = await work();
  const ms = performance.now() - began;
  if (!text.includes(wanted)) throw new Error(`Expected ${wanted}, got: ${text.slice(0, 2000)}`);
  return ms;
}

export async function serve(trials: Record<string, Trial>): Promise<void> {
  for await (const line of createInterface({ input: process.stdin })) {
    const [name, ...args] = JSON.parse(line);
    const ms = await trials[name](...args as never[]);
    const peakKb = Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))![1]);
    console.log(JSON.stringify({ ms, peakMb: peakKb * 1024 / 1e6 }));
  }
  process.exit(0);
}
