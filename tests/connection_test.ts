// Which turn a report belongs to, and when that turn is over.
import assert from "node:assert/strict";
import { mock } from "node:test";
import * as fc from "fast-check";
import { jsonLine } from "../harnesses/shared/json.ts";
import { planLive, planOnce } from "../runner/plan/plan.ts";
import { COMMAND_WAIT_MS } from "../runner/turn/background.ts";
import { connectionFor, playBytes, turnOn } from "./support/no_process.ts";
import { hostWith } from "./support/pure_harness.ts";
import { done, reporting, tasks, text, UNPROMPTED } from "./support/reports.ts";

const host = hostWith();
const CALL = { type: "tool_call", id: "1", name: "Bash", input: {} };
const RAN = { type: "tool_result", id: "1", output: "", isError: false };

function live(use = "conversation", options = { tools: true }) {
  const made = connectionFor(planLive(reporting("", { live: {} }), options, { use, host }));
  made.connection.start();
  made.say({ type: "ready" });
  return made;
}

const once = (...reports) =>
  playBytes(
    planOnce(reporting(), "x", { tools: true }, { host }),
    (pipes) => pipes.stdout(Buffer.from(reports.map(jsonLine).join(""))),
  );

const isOver = ({ over }) =>
  Promise.race([over.then(() => true), new Promise((resolve) => setImmediate(resolve, false))]);

function standing(events) {
  return events.reduce((all, event) => {
    if (event.type === "retry") return all.slice(0, all.length - event.voids);
    return event.type === "text" ? all + event.text : all;
  }, "");
}

Deno.test("a prompt waits for the CLI's own turn, and gets none of it", async () => {
  const { connection, say, written } = live();
  const first = turnOn(connection);
  say(text("one"), tasks("command"), done(), UNPROMPTED, tasks(), text("a note"));
  const second = turnOn(connection);
  assert.equal(written.length, 2);
  say(text(" on the task"), done());
  assert.equal(written.length, 3);
  say(text("two"), done());
  assert.deepEqual([(await first.turn.result()).text, (await second.turn.result()).text], [
    "one",
    "two",
  ]);
  assert.equal(standing(second.events), "two");
});

Deno.test("a turn of the CLI's own that overtakes a prompt does not answer it", async () => {
  for (const between of [done(), { type: "prompted" }]) {
    const { connection, say } = live();
    const { turn } = turnOn(connection);
    say(UNPROMPTED, text("a note"), between, text("answer"), done());
    assert.equal((await turn.result()).text, "answer");
  }
});

Deno.test("a turn that is stopped before its prompt is sent leaves the process alive", async () => {
  const { connection, say, written } = live();
  say(UNPROMPTED);
  const controller = new AbortController();
  const { turn } = turnOn(connection, { signal: controller.signal });
  controller.abort();
  say(done());
  assert.deepEqual([(await turn.result()).aborted, connection.isAlive, written.length], [
    true,
    true,
    1,
  ]);
});

Deno.test("every turn waits for a subagent, and a pooled one for a command", async () => {
  for (
    const [use, kind] of [["conversation", "subagent"], ["pool", "subagent"], ["pool", "command"]]
  ) {
    const { connection, say } = live(use);
    const played = turnOn(connection);
    say(tasks(kind), text("Waiting"), done());
    assert.ok(!await isOver(played));
    say(UNPROMPTED, tasks(), text("Final"));
    assert.ok(!await isOver(played));
    say(done());
    assert.ok(await isOver(played));
    const { text: answer, warnings } = await played.turn.result();
    assert.deepEqual([answer, warnings], ["Final", []]);
  }
});

Deno.test("a command that never ends is waited for a while, and then named", async () => {
  mock.timers.enable({ apis: ["setTimeout"] });
  try {
    const { connection, say } = live("pool");
    const played = turnOn(connection);
    say(tasks("command"), text("Serving"), done());
    mock.timers.tick(COMMAND_WAIT_MS - 1);
    assert.ok(!await isOver(played));
    mock.timers.tick(1);
    assert.ok(await isOver(played));
    played.turn.report(tasks());
    played.turn.report(done({ error: { kind: "incomplete", message: "Cancelled" } }));
    const { exitCode, warnings } = await played.turn.result();
    assert.deepEqual([exitCode, warnings], [0, [
      'A background command was not seen to finish: "a command"',
    ]]);
  } finally {
    mock.timers.reset();
  }
});

Deno.test("an unfinished subagent is no answer, by a stop or by the CLI's exit", async () => {
  const reports = [tasks("subagent"), text("Waiting"), done()];
  const { connection, say } = live();
  const controller = new AbortController();
  const { turn } = turnOn(connection, { signal: controller.signal });
  say(...reports);
  controller.abort();
  assert.equal((await turn.result()).error.kind, "aborted");
  const { result } = await once(...reports);
  assert.deepEqual([result.error.kind, result.text], ["incomplete", "Waiting"]);
});

Deno.test("a tool outside the mode between turns ends the process, and fails the next", async () => {
  const { connection, say } = live("conversation", {});
  say(CALL, RAN);
  assert.equal(connection.isAlive, false);
  assert.equal((await turnOn(connection).turn.result()).error.kind, "mode");
});

Deno.test("an empty final text is the last message, unless a tool call followed that", async () => {
  const empty = done({ text: "" });
  assert.equal((await once(text("Answer"), { type: "message" }, empty)).result.text, "Answer");
  const { result } = await once(text("Let me look."), CALL, RAN, empty);
  assert.deepEqual([result.error.kind, result.text], ["incomplete", "Let me look."]);
});

Deno.test("the text events, less what a retry voids, end with the answer", async () => {
  const word = fc.stringMatching(/^[a-c]{1,3}$/);
  const error = { kind: "network", message: "lost" };
  const report = fc.oneof(
    word.map(text),
    fc.option(word, { nil: undefined }).map((text) => ({ type: "message", text })),
    fc.constantFrom(CALL, { type: "retry", error }),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(report, { maxLength: 8 }), word, async (reports, last) => {
      const { result, events } = await once(...reports, { type: "message", text: last }, done());
      assert.equal(result.text, last);
      assert.ok(standing(events).endsWith(last));
    }),
    { seed: 20270104, numRuns: 200 },
  );
});

Deno.test("a parser's exception is the run's cause", async () => {
  const cause = new TypeError("no such field");
  const parser = () => ({
    event() {
      throw cause;
    },
  });
  const plan = planOnce(reporting("", { parser }), "x", {}, { host });
  const { result } = await playBytes(plan, (pipes) => pipes.stdout(Buffer.from("{}\n")));
  const message = "The parser of reporting threw: no such field";
  assert.deepEqual([result.exitCode, result.error], [1, { kind: "failed", message, cause }]);
});

Deno.test("any text is sent as one line of well-formed JSON", async () => {
  const unit = fc.constantFrom("\ud83d", "\ude00", "\\", "\\ud83d", "\u2028", "\n", '"', "u");
  await fc.assert(
    fc.property(fc.string({ unit }), (given) => {
      const line = jsonLine({ given });
      assert.doesNotMatch(line.slice(0, -1), /[\n\u2028]/);
      assert.equal(JSON.parse(line).given, given.toWellFormed());
    }),
    { seed: 20270104, numRuns: 300 },
  );
});
