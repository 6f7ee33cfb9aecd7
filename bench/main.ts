// Times each row, the two sides in turn, and prints a Markdown table.
import { cpus } from "node:os";
import { join } from "node:path";
import type { Sandbox } from "../contracts/sandbox.ts";
import { converse } from "./floors.ts";
import type { Row } from "./row.ts";
import { ROWS } from "./rows.ts";
import { stage } from "./stage.ts";
import { median } from "./worker.ts";

interface Sample {
  ms: number;
  peakMb: number;
}

const MOST_ROUNDS = Number(Deno.env.get("BENCH_ROUNDS") || Infinity);
if (!(MOST_ROUNDS >= 1)) {
  console.error("error: BENCH_ROUNDS must be a number of at least 1");
  Deno.exit(2);
}

function worker({ site, env }: Sandbox, row: Row, isPeer: boolean) {
  const at = (file: string) => join(import.meta.dirname!, file);
  const start = (command: string, ...args: string[]) =>
    converse(command, { args, cwd: site.project, env, clearEnv: true });
  if (isPeer && row.node) return start("node", at("peers.ts"));
  if (row.packed) return start("node", at("packed.ts"));
  return start("deno", "run", "-A", "--config", at("../deno.json"), at("ours.ts"));
}

async function measure(row: Row): Promise<Sample[][]> {
  await using sandbox = await stage(row);
  await using stack = new AsyncDisposableStack();
  const start = (side: number) => stack.use(worker(sandbox, row, side === 1));
  const workers = [start(0), start(1)];
  const samples: Sample[][] = [[], []];
  const rounds = Math.min(row.rounds ?? 15, MOST_ROUNDS);
  for (let round = row.cold ? 0 : -1; round < rounds; round++) {
    for (const side of round % 2 ? [1, 0] : [0, 1]) {
      // Peak memory belongs to a process, so each round that reports it has its own.
      const { ask } = row.target?.peakMb ? start(side) : workers[side];
      const sample = JSON.parse(await ask(round < 0 && row.warmUp || (side ? row.peer : row.ours)));
      if (round >= 0) samples[side].push(sample);
    }
  }
  return samples;
}

const short = (value: number) => Math.abs(value) >= 100 ? value.toFixed(0) : value.toPrecision(3);

function report({ name, against, target = {} }: Row, [ours, peer]: Sample[][]): string[] {
  const { faster, within, plusMs, peakMb } = target;
  const ratios = ours.map(({ ms }, round) => faster ? peer[round].ms / ms : ms / peer[round].ms);
  const gaps = ours.map(({ ms }, round) => ms - peer[round].ms);
  const byGap = plusMs && !within;
  const values = byGap ? gaps : ratios;
  const [peak, theirPeak] = [ours, peer].map((side) =>
    Math.max(...side.map((sample) => sample.peakMb))
  );
  const met = (faster ? median(ratios) >= faster : within && median(ratios) <= within) ||
    plusMs && median(gaps) <= plusMs;
  const wanted = [faster && `${faster}x faster`, within && `${within}x`, plusMs && `+${plusMs} ms`]
    .filter(Boolean).join(" or ") + (peakMb ? `, ${peakMb} MB` : "");
  const unit = byGap ? " ms more" : faster ? "x faster" : "x";
  const spread = values.length > 1
    ? ` (${short(Math.min(...values))} to ${short(Math.max(...values))})`
    : "";
  return [
    name,
    against,
    ...[ours, peer].map((side) => short(median(side.map(({ ms }) => ms)))),
    `${short(median(values))}${unit}${spread}${
      peakMb ? `, ${short(peak)} MB to their ${short(theirPeak)}` : ""
    }`,
    String(values.length),
    wanted && `${wanted}: ${met && peak < (peakMb ?? Infinity) ? "met" : "**missed**"}`,
  ];
}

const print = (cells: string[]) => console.log(`| ${cells.join(" | ")} |`);
const words = Deno.args.map((word) => word.toLowerCase());
const wanted = words.filter((word) => !word.startsWith("-"));
const unwanted = words.filter((word) => word.startsWith("-")).map((word) => word.slice(1));
const holds = ({ name }: Row, list: string[]) =>
  list.some((word) => name.toLowerCase().includes(word));
const chosen = ROWS.filter((row) =>
  (wanted.length === 0 || holds(row, wanted)) && !holds(row, unwanted)
);
console.log(`${cpus().length} cores of ${cpus()[0].model}, Deno ${Deno.version.deno}\n`);
const heading = ["What", "Against", "Ours, ms", "Theirs, ms", "Result", "Rounds", "Target"];
print(heading);
print(heading.map(() => "---"));
for (const row of chosen) {
  try {
    print(report(row, await measure(row)));
  } catch (error) {
    print([row.name, row.against, `failed: ${error}`]);
    Deno.exitCode = 1;
  }
}
