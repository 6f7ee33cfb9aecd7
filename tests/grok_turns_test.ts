// Whose text is whose, in Grok's two formats.
import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import type { Host, Json, Report } from "../harnesses/definition.ts";
import { grok } from "../harnesses/grok/mod.ts";
import { obj } from "../harnesses/shared/json.ts";
import type { Mode } from "../harnesses/types.ts";
import { HOME, hostWith, listen, request, SESSION } from "./support/pure_harness.ts";

const RUNS = { seed: 20270104, numRuns: 200 };
const COUNTS = { input_tokens: 10, output_tokens: 1 };
const RETRY = { sessionUpdate: "retry_state", type: "retrying", reason: "reqwest error" };
const END = { type: "end", stopReason: "end_turn" };

/** A resumed headless run, whose session's files grow as a test writes to them. */
function headless(env: Record<string, string> = {}) {
  const dir = join(HOME, ".grok/sessions/project", SESSION);
  const files = new Map<string, string>();
  const append = (name: string, value: Json) =>
    files.set(join(dir, name), `${files.get(join(dir, name)) ?? ""}${JSON.stringify(value)}\n`);
  const note = (update: Json) =>
    append("updates.jsonl", { method: "_x.ai/session/update", params: { update } });
  const save = (entry: Json) => append("chat_history.jsonl", entry);
  note(RETRY);
  save({ type: "assistant", content: "An earlier answer" });
  save({ type: "user", prompt_index: 1 });
  const host: Host = {
    ...hostWith({ [join(dir, "summary.json")]: "" }, env),
    read: (path) => files.get(path),
  };
  const run = listen(grok, { resume: SESSION }, host);
  const say = (data: string) => run.feed({ type: "text", data }, { type: "usage", usage: COUNTS });
  return { ...run, note, save, say };
}

Deno.test("grok: each message is its last attempt alone, however late the session is saved", () => {
  const text = fc.string({ minLength: 1 });
  const reply = fc.record({ text, broken: fc.array(text, { maxLength: 2 }), late: fc.boolean() });
  fc.assert(
    fc.property(fc.array(reply, { minLength: 1, maxLength: 4 }), (replies) => {
      const run = headless();
      for (const [index, { text, broken, late }] of replies.entries()) {
        const calls = index < replies.length - 1 ? [{ id: `call${index}` }] : [];
        const save = () => run.save({ type: "assistant", content: text, tool_calls: calls });
        for (const data of broken) {
          run.feed({ type: "text", data });
          run.note(RETRY);
        }
        if (!late) save();
        run.say(text);
        run.feed(...calls.map(({ id }) => ({ type: "tool_call", toolCallId: id })));
        if (late) save();
      }
      run.feed(END);
      assert.deepEqual(run.of("message").map(({ text }) => text), replies.map(({ text }) => text));
      assert.equal(run.of("retry").length, replies.flatMap(({ broken }) => broken).length);
      assert.equal(run.of("tool_call").length, replies.length - 1);
      assert.equal(run.of("done")[0].error, undefined);
    }),
    RUNS,
  );
});

Deno.test("grok: a retried answer that was never saved is no success", () => {
  const run = headless();
  run.note(RETRY);
  run.say("Broken Good");
  run.feed(END);
  assert.equal(run.of("done")[0].error?.kind, "incomplete");
});

Deno.test("grok: a reply with no token counts was cut off, unless the server never sends any", () => {
  const kinds = [headless(), headless({ HARNESSES_GROK_NO_USAGE: "1" })].map((run) => {
    run.feed({ type: "text", data: "Half" }, { type: "usage" }, END);
    return run.of("done")[0].error?.kind;
  });
  assert.deepEqual(kinds, ["incomplete", undefined]);
});

/** An ACP session that has been sent one prompt. */
function prompted() {
  const reports: Report[] = [];
  const parser = grok.live!.parser((report) => reports.push(report), request(), hostWith());
  const sent = () => reports.flatMap((report) => report.type === "send" ? [obj(report.value)] : []);
  const reply = (result: Json, call = sent().at(-1)!) => parser.event({ id: call.id, result });
  const tell = (method: string, params: Json) =>
    parser.event({ method, params: { sessionId: SESSION, ...params } });
  parser.start();
  reply({ authMethods: [{ id: "grok.com" }, { id: "cached_token" }] });
  reply({});
  reply({ sessionId: SESSION });
  const ask = () => {
    parser.prompt({ prompt: "Hi", images: [] });
    const call = sent().at(-1)!;
    return {
      promptId: obj(obj(call.params)._meta).promptId,
      answer: (_meta?: Json) => reply({ stopReason: "end_turn", _meta }, call),
      fail: (data: Json) => parser.event({ id: call.id, error: { code: -32603, data } }),
    };
  };
  return {
    ...ask(),
    ask,
    sent,
    reply,
    interrupt: () => parser.interrupt!(),
    costs: () =>
      reports.flatMap((report) => report.type === "usage" ? report.usage.costUsd ?? [] : []),
    says: (promptId: unknown, text: string) =>
      tell("session/update", { update: chunk(text), _meta: { promptId } }),
    runs: (runningPromptId: unknown) => tell("_x.ai/queue/changed", { runningPromptId }),
    update: (update: Json, sessionId = SESSION) => tell("session/update", { sessionId, update }),
    numbered: (place: number, update: Json) =>
      tell("session/update", { update, _meta: { eventId: `${SESSION}-${place}` } }),
    story: () =>
      reports.flatMap((report) => {
        if (report.type === "text") return report.text || [];
        if (report.type === "background") return `${report.tasks.length} tasks`;
        return /prompted|done/.test(report.type) ? report.type : [];
      }),
  };
}

const chunk = (text: string) => ({ sessionUpdate: "agent_message_chunk", content: { text } });
const ended = (prompt_id: unknown) => ({ sessionUpdate: "turn_completed", prompt_id });

function withFinishedSubagent() {
  const acp = prompted();
  acp.runs(acp.promptId);
  acp.update({ sessionUpdate: "subagent_spawned", subagent_id: "s1" });
  acp.update(chunk("The subagent's words"), "s1");
  acp.update({ sessionUpdate: "subagent_finished", subagent_id: "s1", will_wake: true });
  acp.update(chunk("Waiting"));
  acp.update(ended(acp.promptId));
  return acp;
}

Deno.test("grok: a turn of its own is reported after ours, though it begins before our reply", () => {
  const acp = withFinishedSubagent();
  acp.runs("subagent-completed-s1");
  acp.update(chunk("Final"));
  acp.answer();
  acp.update(ended("subagent-completed-s1"));
  assert.deepEqual(acp.story(), [
    ...["prompted", "1 tasks", "1 tasks", "Waiting", "done"],
    ...["unprompted", "0 tasks", "Final", "done"],
  ]);
});

Deno.test("grok: a promised turn that never begins is not waited for", () => {
  const acp = withFinishedSubagent();
  acp.answer();
  acp.reply({});
  assert.equal(acp.story().at(-1), "done");
  acp.reply({});
  assert.equal(acp.story().at(-1), "0 tasks");
});

Deno.test("grok: a prompt that waits behind a turn of Grok's own gets only its own text", () => {
  const acp = prompted();
  for (const [id, text] of [["task-completed-1", "News"], [acp.promptId, "Answer"]]) {
    acp.runs(id);
    acp.update(chunk(text as string));
    acp.update(ended(id));
  }
  acp.answer();
  assert.deepEqual(acp.story(), [
    ...["unprompted", "0 tasks", "News", "done"],
    ...["prompted", "Answer", "done"],
  ]);
});

Deno.test("grok: what a reply overtook is no part of the next turn, whenever it comes", () => {
  for (const late of ["start", "words", "end"]) {
    for (let moment = 0; moment < 5; moment++) {
      const acp = prompted();
      acp.fail({ message: "Unauthorized (401)" });
      let next: ReturnType<typeof acp.ask>;
      const steps: (() => unknown)[] = [
        () => next = acp.ask(),
        () => acp.runs(next.promptId),
        () => acp.says(next.promptId, "Written"),
        () => acp.update(ended(next.promptId)),
      ];
      steps.splice(moment, 0, () => {
        if (late === "start") acp.runs(acp.promptId);
        else if (late === "words") acp.says(acp.promptId, "Stale");
        else acp.update(ended(acp.promptId));
      });
      for (const step of steps) step();
      const streamed = ["prompted", "done", "prompted", "Written"];
      assert.deepEqual(acp.story(), streamed, `a late ${late} before step ${moment}`);
      next!.answer();
      assert.deepEqual(acp.story(), [...streamed, "done"]);
    }
  }
});

Deno.test("grok: a turn's cost counts once, whether its end or its reply comes first", () => {
  const usage = { costUsdTicks: 5e9 };
  for (const fails of [false, true]) {
    for (const replyFirst of [false, true]) {
      const acp = prompted();
      const end = () => acp.update({ ...ended(acp.promptId), usage });
      acp.runs(acp.promptId);
      if (!replyFirst) end();
      if (fails) acp.fail({ message: "Broken", promptUsage: usage });
      else acp.answer({ usage });
      assert.deepEqual(acp.costs(), [0.5]);
      acp.runs(acp.ask().promptId);
      if (replyFirst) end();
      assert.deepEqual(acp.costs(), [0.5]);
    }
  }
});

Deno.test("grok: a failed attempt's words are dropped when they come after its retry's notice", () => {
  const acp = prompted();
  acp.numbered(10, RETRY);
  acp.numbered(9, chunk("Broken"));
  acp.numbered(11, chunk("Good"));
  assert.deepEqual(acp.story(), ["Good"]);
});

Deno.test("grok: signing in never opens a browser", () => {
  assert.equal(obj(prompted().sent()[1].params).methodId, "cached_token");
  const run = listen(grok.live!);
  run.parser.start();
  const _meta = { defaultAuthMethodId: "grok.com" };
  run.feed({ id: 1, result: { authMethods: [{ id: "grok.com" }], _meta } });
  assert.deepEqual([run.of("fatal")[0].error.kind, run.of("send").length], ["auth", 1]);
});

Deno.test("grok: a stopped turn is done once, when its subagent has ended too", () => {
  const acp = prompted();
  acp.runs(acp.promptId);
  acp.update({ sessionUpdate: "subagent_spawned", subagent_id: "s1" });
  acp.interrupt();
  assert.deepEqual(acp.sent().slice(-2).map(({ method }) => method), [
    "session/cancel",
    "_x.ai/subagent/cancel",
  ]);
  acp.update(ended(acp.promptId));
  acp.answer();
  assert.deepEqual(acp.story(), ["prompted", "1 tasks"]);
  acp.update({ sessionUpdate: "subagent_finished", subagent_id: "s1", will_wake: true });
  assert.deepEqual(acp.story().slice(2), ["0 tasks", "done"]);
});

Deno.test("grok: our hook lets only the mode's own tools through", () => {
  const decision = (mode: Mode, toolName: string) => {
    const run = listen(grok.live!, { mode });
    run.feed({ id: 1, method: "_x.ai/hooks/run", params: { toolName } });
    return obj(obj(run.of("send")[0].value).result).decision;
  };
  assert.deepEqual(
    [decision("readOnly", "grep"), decision("readOnly", "db__drop"), decision("advisor", "grep")],
    [undefined, "deny", "deny"],
  );
});
