// Recordings in format 1, as version 0.1.0 wrote them. Their flags need not be today's.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { readRecording } from "../fake_clis/recording.ts";
import { getHarness } from "../mod.ts";
import { modeOptions } from "../runner/plan/options.ts";
import { planOnce } from "../runner/plan/plan.ts";
import { playBytes } from "./support/no_process.ts";
import { hostWith } from "./support/pure_harness.ts";

const DIR = join(import.meta.dirname, "released");
const ANSWERS = {
  answers: "Hello, wörld ✓\nSecond line",
  "reads-project": "I have read it.",
  conversation: "Second answer",
};

for (const name of readdirSync(DIR)) {
  Deno.test(`the released recording ${name} loads and parses`, async () => {
    const [id, test, mode] = name.split(".");
    const { format, harness, runs } = readRecording(join(DIR, name));
    assert.deepEqual([format, harness], [1, id]);
    const { steps } = runs.find(({ args }) => args.join() !== "--version");
    const plan = planOnce(getHarness(id).definition, "x", modeOptions(mode), { host: hostWith() });
    const { result } = await playBytes(plan, (pipes) => {
      for (const { stdout, stderr } of steps) {
        if (stdout) pipes.stdout(Buffer.from(stdout));
        if (stderr) pipes.stderr(Buffer.from(stderr));
      }
    });
    assert.deepEqual([result.error, result.text], [undefined, ANSWERS[test]]);
  });
}
