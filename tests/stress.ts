// deno task stress [runs] [seed]: mixed runs, 100 at a time, each checked against what it must give.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { ended, machine } from "./support/host.ts";
import {
  brood,
  delta,
  final,
  processesWith,
  ROOT,
  say,
  sleeper,
  standIn,
} from "./support/stand_in.ts";

const [count = 2000, seed = 1] = Deno.args.map(Number);
const AT_ONCE = 100;
const HANG_MS = 60_000;
const child = sleeper();

/** Each kind gives its script, its options, and its exit code and error kind. */
const KINDS = {
  normal: (text) => [say(delta(text), final(text)), {}, 0],
  littering: (text) => [`${brood(child.command)} ${say(final(text))}`, {}, 0],
  crashing: (text) => [`${say(delta(text))}; ${child.command} & exit 3`, {}, 3, "failed"],
  killed: (text) => [`${say(delta(text))}; ${brood(child.command)} kill -9 $$`, {}, null, "failed"],
  late: (_, ms) => [`${brood(child.command)} wait`, { timeoutMs: ms }, null, "timeout"],
  aborted: (text) => [`${say(delta(text))}; ${brood(child.command)} wait`, {}, null, "aborted"],
  hostile: (text) => [
    `trap '' TERM INT HUP; ${say(delta(text))}; while :; do ${
      brood(child.command)
    } sleep 0.2; done`,
    {},
    null,
    "aborted",
  ],
};

/** The live processes that carry a run's mark. */
function marked(mark) {
  return [...Deno.readDirSync("/proc")].filter(({ name }) => {
    try {
      return Deno.readTextFileSync(`/proc/${name}/environ`).includes(`STRESS_RUN=${mark}\0`);
    } catch {
      return false;
    }
  });
}

const descriptors = () => [...Deno.readDirSync("/proc/self/fd")].length;
const tally = { left: 0, wrong: 0 };

async function play([kind, ms], index) {
  const text = `run ${index}`;
  const [script, options, exitCode, error] = KINDS[kind](text, ms);
  const controller = new AbortController();
  const env = { STRESS_RUN: `${Deno.pid}.${index}` };
  const run = standIn(script).stream("x", { ...options, env, signal: controller.signal });
  const hang = setTimeout(() => {
    console.log(`${text} (${kind}) hangs\n0 passed, 1 failed`);
    Deno.exit(1);
  }, HANG_MS);
  for await (const { type } of run) {
    if (type === "text" && error === "aborted") setTimeout(() => controller.abort(), ms % 50);
  }
  const result = await run.result;
  clearTimeout(hang);
  tally.left += marked(env.STRESS_RUN).length;
  const got = [result.exitCode, result.error?.kind, result.text];
  if (JSON.stringify(got) === JSON.stringify([exitCode, error, kind === "late" ? "" : text])) {
    return;
  }
  tally.wrong++;
  console.log(`${text} (${kind}) gave`, got, result.error);
}

async function mixedRuns() {
  // Deno opens two descriptors of its own in its first second.
  await standIn(`sleep 2; ${say(final("warm"))}`).invoke("x");
  const before = descriptors();
  const plan = fc.tuple(fc.constantFrom(...Object.keys(KINDS)), fc.integer({ min: 1, max: 300 }));
  const queue = (await fc.sample(plan, { seed, numRuns: count, unbiased: true })).entries();
  await Promise.all(Array.from({ length: AT_ONCE }, async () => {
    for (const [index, run] of queue) await play(run, index);
  }));
  const seen = { ...tally, strays: await child.count(), descriptors: descriptors() - before };
  console.log(`${count} runs, seed ${seed}:`, seen);
  assert.ok(Object.values(seen).every((value) => value === 0));
}

async function outOfDescriptors() {
  using home = machine();
  home.install("claude", `${brood(child.command)} sleep 1; ${say(final("ok"))}`);
  const script = home.write(
    "host.ts",
    `import { getHarness } from "${ROOT}/mod.ts";
    const calls = Array.from({ length: 200 }, () => getHarness("claude").invoke("x"));
    const ends = calls.map((call) => call.then(({ text, error }) => error?.message ?? text, ({ message }) => message));
    console.log([...new Set(await Promise.all(ends))].sort().join("\\n"));`,
  );
  for (const limit of [96, 97, 98, 99]) {
    const args = [
      "-c",
      `ulimit -n ${limit}; exec "$@"`,
      "sh",
      Deno.execPath(),
      ...home.argv(script),
    ];
    const pipes = { stdout: "piped", stderr: "piped" };
    const host = new Deno.Command("sh", { args, env: home.env, clearEnv: true, ...pipes }).spawn();
    const { stdout, stderr } = await ended(host);
    assert.match(
      stdout,
      /^Cannot start claude: too many open files[^\n]*\n(ok\n)?$/,
      stdout + stderr,
    );
    assert.deepEqual([await child.count(), await processesWith(home.path)], [0, []]);
  }
}

let failed = 0;
for (const check of [mixedRuns, outOfDescriptors]) {
  await check().catch((error) => (failed++, console.error(check.name, error)));
}
console.log(`stress: ${2 - failed} passed, ${failed} failed`);
Deno.exit(failed);
