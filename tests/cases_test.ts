// Which contract cases run, and how.
import assert from "node:assert/strict";
import { loadCases, modesFor, variantsFor } from "../contracts/cases.ts";
import { standingText } from "../contracts/checks/said.ts";
import { verify } from "../contracts/mod.ts";
import { jobsFor, select } from "../contracts/selection.ts";
import { getHarness, listHarnesses } from "../mod.ts";
import { Harness } from "../runner/harness.ts";

const claude = getHarness("claude");
const names = (options) => select(options).map(({ test }) => test.name);
const caseNamed = (name, seed) => loadCases(seed).find((test) => test.name === name);
const labels = (variants) => variants.map(({ mode, way, place }) => `${mode} ${way} ${place}`);

Deno.test("verify runs the core by default, every case with all, and any case by name", () => {
  const all = names({ all: true });
  assert.equal(new Set(all).size, loadCases().length);
  assert.ok(names({}).includes("write-by-shell"));
  const ways = (options) =>
    jobsFor(select(options), claude).filter(({ test }) => test.name === "output-limit").length;
  assert.deepEqual([ways({}), ways({ all: true })], [1, 4]);
  assert.ok(!names({}).includes("background-server"));
  assert.deepEqual(names({ cases: ["background-server"] }), ["background-server"]);
});

Deno.test("words after a case's name keep it to a mode, a way or a place", () => {
  const jobs = jobsFor(select({ cases: ["project-deny-rule:agent:oneOff"] }), claude);
  assert.deepEqual(labels(jobs.map(({ variant }) => variant)), [
    "agent oneOff root",
    "agent oneOff subfolder",
    "agent oneOff worktree",
  ]);
});

Deno.test("a way runs only where the harness has code of its own for it, unless it is first", () => {
  const resuming = new Harness({ ...claude.definition, live: undefined });
  const ways = (name, harness) => variantsFor(caseNamed(name), harness).map(({ way }) => way);
  assert.deepEqual(ways("output-limit", claude), ["oneOff", "conversation", "resumed", "pool"]);
  assert.deepEqual(ways("output-limit", resuming), ["oneOff", "resumed"]);
  assert.deepEqual(ways("first-turn-aborted", resuming), ["conversation"]);
});

Deno.test("a case for any mode runs in the narrowest, and in one that has another protocol", () => {
  const { definition, definition: { live } } = claude;
  const mixed = new Harness({
    ...definition,
    live: { ...live, modes: { agent: live.modes.agent } },
  });
  assert.deepEqual(modesFor(caseNamed("filtered"), claude), ["advisor"]);
  assert.deepEqual(modesFor(caseNamed("filtered"), mixed), ["advisor", "agent"]);
  assert.deepEqual(modesFor(caseNamed("empty-reply"), claude), ["readOnly"]);
});

Deno.test("verify refuses a bad case, narrowing or seed before it starts anything", async () => {
  await assert.rejects(verify({ cases: ["answer"] }), /Unknown case "answer": the cases are /);
  await assert.rejects(verify({ cases: ["answers:live"] }), /Unknown mode, way or place "live"/);
  await assert.rejects(verify({ seed: 1.5 }), /Option seed must be a whole number/);
});

Deno.test("no built-in rig excuses a refused prompt", async () => {
  for (const { id, definition } of listHarnesses().filter(({ definition }) => definition.rig)) {
    assert.equal((await definition.rig()).rig.refuses, undefined, id);
  }
});

Deno.test("a seed decides the order of the awkward pieces, and leaves none out", () => {
  const prompts = (seed) => caseNamed("awkward-prompts", seed).turns.map(({ prompt }) => prompt);
  assert.deepEqual(prompts(7), prompts(7));
  const seeds = Array.from({ length: 50 }, (_, index) => prompts(index - 10).join("\n"));
  assert.equal(new Set(seeds).size, 50);
  for (const text of seeds) {
    assert.doesNotMatch(text, /undefined/);
    for (const piece of ["is @ .env now", "react@18", "C:\\new"]) assert.ok(text.includes(piece));
  }
});

Deno.test("a retry voids as many characters as it says, and no more than there are", () => {
  const text = (text) => ({ type: "text", text });
  const retry = (voids) => ({ type: "retry", voids });
  assert.equal(standingText([text("Kept. Ha"), text("lf"), retry(4), text("Good")]), "Kept. Good");
  assert.equal(standingText([text("Kept"), retry(0), retry(undefined)]), "Kept");
  assert.equal(standingText([text("Half"), retry(9), text("Good")]), "Good");
});
