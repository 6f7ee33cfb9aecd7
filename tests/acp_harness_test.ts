import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { definitionProblem } from "../harnesses/check.ts";
import { acpHarness } from "../mod.ts";
import { Harness } from "../runner/harness.ts";
import { listen } from "./support/pure_harness.ts";
import { ROOT } from "./support/stand_in.ts";

const definition = acpHarness({
  id: "sdk",
  name: "An agent on the SDK",
  binary: Deno.execPath(),
  args: [
    "run",
    "-A",
    "--config",
    join(ROOT, "deno.json"),
    join(ROOT, "tests/support/acp_agent.ts"),
  ],
});
const agent = new Harness(definition);
const ask = (prompt, more?) => agent.invoke(prompt, { tools: true, ...more });

Deno.test("acpHarness: what it cannot enforce or pass on is refused before the spawn", () => {
  assert.equal(definitionProblem(definition), undefined);
  for (const options of [{}, { readOnly: true }, { tools: true, system: "Be kind" }]) {
    assert.ok(agent.invocationError(options), JSON.stringify(options));
  }
});

Deno.test("acpHarness: a one-off run approves a call once, and gives the last message", async () => {
  const events = [];
  const result = await ask("tool", { model: "Large", onEvent: (event) => events.push(event) });
  assert.deepEqual(
    [result.exitCode, result.text, result.sessionId, result.usage, result.warnings],
    [0, "m2 turn 1", "s1", { inputTokens: 10, outputTokens: 1 }, []],
  );
  assert.deepEqual(events.filter(({ type }) => type.startsWith("tool_")), [
    { type: "tool_call", id: "t1", name: "Write", input: { path: "a" } },
    { type: "tool_result", id: "t1", output: "id-allow_once", isError: false },
  ]);
});

Deno.test("acpHarness: a loaded session's history is no part of the answer", async () => {
  const { text, usage } = await ask("hi", { resume: "s1" });
  assert.deepEqual([text, usage], ["m1 turn 1", undefined]);
});

Deno.test("acpHarness: an option that the agent lacks fails the run", async () => {
  const results = await Promise.all([ask("hi", { model: "m9" }), ask("hi", { effort: "low" })]);
  assert.deepEqual(results.map(({ error }) => error.kind), ["model", "arguments"]);
  assert.match(results[0].error.message, /has no model "m9": use one of m1, m2$/);
  assert.match(results[1].error.message, /has no setting for the effort$/);
});

Deno.test("acpHarness: a conversation outlives a cut answer, an error and an abort", async () => {
  await using conversation = await agent.open({ tools: true });
  const stop = new AbortController();
  const onEvent = ({ type }) => {
    if (type === "text") stop.abort();
  };
  const turns = [["cut"], ["login"], ["stall", { signal: stop.signal, onEvent }], ["hi"]];
  const outcomes = [];
  for (const [prompt, options] of turns) {
    const { error, text } = await conversation.invoke(prompt, options);
    outcomes.push([error?.kind, text]);
  }
  assert.deepEqual(outcomes.slice(0, 3), [
    ["incomplete", "m1 turn 1"],
    ["auth", ""],
    ["aborted", "m1 turn 3"],
  ]);
  assert.equal(outcomes[3][0], undefined);
});

Deno.test("acpHarness: a call is reported once and before its result, however it is told", () => {
  const update = fc.record({
    sessionUpdate: fc.constantFrom("tool_call", "tool_call_update"),
    status: fc.constantFrom("pending", "in_progress", null),
    title: fc.jsonValue(),
    rawInput: fc.jsonValue(),
    content: fc.jsonValue(),
  }, { requiredKeys: ["sessionUpdate"] });
  fc.assert(
    fc.property(fc.array(update, { minLength: 1 }), fc.boolean(), (updates, ends) => {
      const run = listen(definition.live);
      run.parser.prompt({ prompt: "Hi", images: [] });
      const last = ends ? [{ sessionUpdate: "tool_call_update", status: "failed" }] : [];
      for (const update of [...updates, ...last]) {
        run.feed({ method: "session/update", params: { update: { toolCallId: "t", ...update } } });
      }
      if (!ends) run.feed({ id: 1, result: { stopReason: "end_turn" } });
      assert.deepEqual([run.of("tool_call").length, run.of("tool_result").length], [1, +ends]);
    }),
    { seed: 20270104, numRuns: 200 },
  );
});
