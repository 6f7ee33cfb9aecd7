// The contract cases, on recordings.
import assert from "node:assert/strict";
import { loadCases, modesFor, skipReason } from "../contracts/cases.ts";
import { playCase } from "../contracts/play.ts";
import { readRecording } from "../fake_clis/recording.ts";
import { recordingPath, replayerFor } from "../fake_clis/replayer.ts";
import { getHarness, listHarnesses } from "../mod.ts";
import { recordingsOf } from "./support/recordings.ts";
import { tempDir } from "./support/stand_in.ts";

const cases = (await loadCases()).filter(({ replay }) => replay);
/** Only the CLI's saved session tells of the retry, and a recording holds no file. */
const NEED_FILES = ["grok dropped-stream.advisor", "grok dropped-stream.readOnly"];
const SYNTHETIC_CASES = ["answers", "structured", "http-401", "listing"];

for (const harness of listHarnesses()) {
  const { id, binary, definition: { provenVersion } } = harness;

  Deno.test(`${id} keeps the contracts on its recordings`, async () => {
    const { rig } = await harness.definition.rig?.() ?? {};
    const standIn = ({ name }, mode, { root }) =>
      replayerFor(binary, { file: recordingPath(id, `${name}.${mode}`), root, pace: 0 });
    const queue = cases.filter(({ name }) => provenVersion || SYNTHETIC_CASES.includes(name))
      .flatMap((test) => modesFor(test, harness).map((mode) => ({ test, mode })))
      .filter(({ test, mode }) => !NEED_FILES.includes(`${id} ${test.name}.${mode}`))
      .filter(({ test, mode }) => !skipReason(test, harness, mode, rig)).values();
    const misses = [];
    await Promise.all([1, 2, 3].map(async () => {
      for (const { test, mode } of queue) {
        const found = await playCase({ harness, rig, real: false, standIn }, test, mode);
        misses.push(...found.map((miss) => `${test.name}.${mode}: ${miss}`));
      }
    }));
    assert.deepEqual(misses, []);
  });

  Deno.test(`${id}'s recordings say where they came from, and hold no machine path`, () => {
    const recordings = recordingsOf(harness);
    assert.ok(recordings.length > 0);
    for (const { file, version, synthetic = false } of recordings) {
      assert.equal(synthetic, !provenVersion, file);
      if (provenVersion) assert.equal(version, provenVersion, file);
      assert.doesNotMatch(
        Deno.readTextFileSync(file),
        /[^\w}.]\/(tmp|root|work|home|Users)\/\w/,
        file,
      );
    }
  });
}

Deno.test("a fake refuses arguments that it did not record", async () => {
  using dir = tempDir();
  const file = recordingPath("claude", "answers.agent");
  const binary = replayerFor("claude", { file, root: dir.path });
  const result = await getHarness("claude").invoke("x", { binary, tools: true, model: "other" });
  assert.deepEqual([result.exitCode, result.error.kind], [2, "arguments"]);
});

Deno.test("a recording opens with a BOM, and one of a later format is named as such", () => {
  using dir = tempDir();
  const saved = dir.write("a.json", '\ufeff{\r\n"format": 1, "runs": []}\r\n');
  assert.deepEqual(readRecording(saved).runs, []);
  const later = dir.write("b.json", '{"format": 2, "runs": []}');
  assert.throws(() => readRecording(later), /has format 2, and this release reads 1/);
});

Deno.test("a rig leaves out only the settings that its CLI is known not to have", async () => {
  const all = new Set((await loadCases()).flatMap(({ scenes = [] }) => scenes));
  // These two are holes that only Codex has.
  const wanted = all.difference(new Set(["approvingHook", "userPlugin"]));
  const lacking = [];
  for (
    const { id, definition } of listHarnesses().filter(({ definition }) => definition.provenVersion)
  ) {
    const { rig } = await definition.rig();
    for (const scene of (id === "codex" ? all : wanted).difference(new Set(rig.scenes))) {
      lacking.push(`${id} ${scene}`);
    }
  }
  assert.deepEqual(lacking, [
    "codex slowEndHook",
    "pi projectDeny",
    "omp slowEndHook",
    "omp blockingHook",
    "github-copilot projectDeny",
    "github-copilot userShellDeny",
    "qwen slowEndHook",
  ]);
});
