import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import type { Json } from "../harnesses/definition.ts";
import { obj } from "../harnesses/shared/json.ts";
import { omp } from "../harnesses/omp/mod.ts";
import {
  HOME,
  hostWith,
  listen,
  piMessage,
  piToolError,
  PROJECT,
  request,
  SESSION,
} from "./support/pure_harness.ts";

const END = { type: "agent_end", isTerminal: true };
const START = { type: "agent_start" };
const RESULT = { type: "prompt_result", status: "completed", agentInvoked: true };
const begins = (role: string) => ({ type: "message_start", message: { role } });
const schema = { type: "object", properties: { count: { type: "integer" } } };

Deno.test("omp: commands are shielded, and so is a file that would be attached", () => {
  const host = hostWith({ [join(PROJECT, "notes.txt")]: "" });
  const vet = (prompt: string) => omp.vet!(prompt, request(), host);
  assert.deepEqual(vet(" mail @bob\n"), { prompt: " mail @bob\n", warnings: [] });
  assert.equal(vet("/clear").prompt, "\u200b\n/clear");
  assert.equal(vet("now /skill:deploy it").prompt, "now \u200b/skill:deploy it");
  assert.deepEqual(vet("see @notes.txt"), { prompt: "see @\u2060notes.txt", warnings: [] });
});

Deno.test("omp: system keeps the project's APPEND_SYSTEM.md, or else the user's", () => {
  const user = {
    [join(HOME, ".omp/agent/APPEND_SYSTEM.md")]: "User",
    [join(HOME, ".omp/profiles/work/agent/APPEND_SYSTEM.md")]: "Profile",
  };
  const kept = (host = hostWith(user)) => omp.prepare!(request({ system: "Mine" }), host).system;
  assert.equal(kept(), "User");
  assert.equal(kept(hostWith(user, { OMP_PROFILE: "work" })), "Profile");
  assert.equal(kept(hostWith({ ...user, [join(PROJECT, ".omp/APPEND_SYSTEM.md")]: "Own" })), "Own");
  assert.equal(omp.prepare!(request(), hostWith(user)).system, undefined);
});

Deno.test("omp: an object schema is a flag in a one-off run, and an instruction over RPC", () => {
  assert.deepEqual([schema, { type: "object" }, { type: "string" }].map(omp.takesSchema!), [
    true,
    false,
    false,
  ]);
  assert.equal(omp.takesSchema!({ ...schema, properties: { price: { multipleOf: 0.01 } } }), false);
  assert.equal(omp.prepare!(request({ schema }), hostWith()).system, undefined);
  assert.match(omp.live!.prepare!(request({ schema }), hostWith()).system!, /"count"/);
});

Deno.test("omp: a resumed session gets system and addDirs in its first prompt", () => {
  const more = { resume: SESSION, system: "Be brief", addDirs: ["/docs"] };
  const message = { prompt: "Go on", images: [] };
  assert.equal(omp.stdin!(message, request({ ...more, resume: undefined }), hostWith()), "Go on");
  const restated = omp.stdin!(message, request(more), hostWith());
  assert.match(restated, /^Go on\n[^]*Be brief[^]*\/docs$/);
  assert.match(omp.prepare!(request(more), hostWith()).warnings![0], /after the prompt/);

  const { parser, of } = listen(omp.live!, more);
  parser.prompt(message);
  parser.prompt(message);
  assert.deepEqual(of("send").map(({ value }) => obj(value).message), [restated, "Go on"]);
});

Deno.test("omp: a resumed session is told of a schema, and answers in text", () => {
  const more = { resume: SESSION, schema };
  assert.match(omp.prepare!(request(more), hostWith()).system!, /"count"/);
  const { feed, of } = listen(omp, more);
  feed(piMessage('{"count":3}'), END);
  assert.equal(of("done")[0].text, '{"count":3}');
});

Deno.test("omp: the listing has chat models, without the sizes that are null", () => {
  const parse = (text: string) => omp.models!.parse(text, "");
  const chat = { provider: "p", id: "m", contextWindow: null, maxTokens: 8, input: ["text"] };
  assert.deepEqual(parse(JSON.stringify({ models: [chat, { ...chat, kind: "image" }, {}] })), [
    { provider: "p", id: "m", maxOutputTokens: 8, images: false },
  ]);
  assert.equal(parse("{}"), undefined);
});

Deno.test("omp: a pause does not end the turn", () => {
  const { feed, of } = listen(omp);
  feed(piMessage("Waiting"), { ...END, isTerminal: false });
  assert.deepEqual(of("done"), []);
  feed(piMessage("Finished"), END);
  assert.equal(of("done")[0].text, "Finished");
});

Deno.test("omp: a policy's refusal is a denial, and a command's failure is not", () => {
  const { feed, of } = listen(omp);
  feed(piToolError('Tool "read" is blocked by user policy.'), piToolError("Permission denied"));
  assert.deepEqual(of("tool_result").map(({ denied }) => denied), [true, undefined]);
});

Deno.test("omp: with a schema, only the result event gives the answer", () => {
  const { parser, feed, of } = listen(omp, { schema });
  feed(piMessage("Prose"), END, { type: "output_schema_result", data: { count: 3 } });
  parser.end!();
  assert.deepEqual(of("done"), [{ type: "done", text: '{"count":3}', output: { count: 3 } }]);
});

Deno.test("omp: with no result, the last words are the answer, or else the run has failed", () => {
  const failed = { stopReason: "error", errorStatus: 401 };
  const endings = [["Prose", {}, undefined], ["", {}, "schema"], [
    "Prose",
    failed,
    "auth",
  ]] as const;
  for (const [text, more, kind] of endings) {
    const { parser, feed, of } = listen(omp, { schema });
    feed(piMessage(text, more), END, "Error: the run ended without a yield result.");
    parser.end!();
    assert.equal(of("done")[0].error?.kind, kind);
  }
});

/** An RPC parser that has been given a prompt. */
function prompted() {
  const listener = listen(omp.live!, { use: "conversation" });
  listener.parser.prompt({ prompt: "Question", images: [] });
  return listener;
}

Deno.test("omp: a pause for background work lists it, and its end begins a turn", () => {
  const { feed, of } = prompted();
  const started = (details: Json) => ({ type: "tool_execution_end", result: { details } });
  const delivered = (jobId: string) => ({
    type: "message_end",
    message: { role: "custom", details: { jobs: [{ jobId, status: "completed" }] } },
  });
  const pause = { ...END, isTerminal: false, awaitingAsyncWork: true };
  feed(begins("user"), { type: "tool_execution_start", args: { command: "npm test" } });
  feed(started({ async: { state: "running", type: "bash", jobId: "npm-1" } }));
  const progress = [{ id: "Scout", status: "pending" }];
  feed(started({ async: { state: "running", type: "task" }, progress }));
  feed(piMessage("Waiting"), pause, { ...RESULT, sessionSettled: false });
  feed(START, delivered("Scout"), piMessage("Scouted"), pause);
  feed(START, delivered("npm-1"), piMessage("Tested"), END, { type: "session_settled" });
  assert.deepEqual(
    of("background").map(({ tasks }) => tasks.map(({ kind, name }) => `${kind} ${name}`)),
    [["command npm test", "subagent Scout"], ["command npm test"], []],
  );
  assert.deepEqual(of("done").map(({ text }) => text), ["Waiting", "Scouted", "Tested"]);
  assert.equal(of("unprompted").length, 2);
});

Deno.test("omp: the late result of one prompt does not end the next", () => {
  const { parser, feed, of } = prompted();
  feed(begins("user"), piMessage("Started"), {
    ...END,
    isTerminal: false,
    awaitingAsyncWork: true,
  });
  parser.prompt({ prompt: "Next", images: [] });
  feed({ ...RESULT, id: "1" }, { type: "session_settled" });
  assert.equal(of("done").length, 1);
});

Deno.test("omp: a reply that broke off is joined to its rest, unless it is asked for again", () => {
  const broken = (text: string) => piMessage(text, { stopReason: "error" });
  const answer = (...between: Json[]) => {
    const { feed, of } = listen(omp);
    feed(broken("One "), ...between, begins("assistant"), piMessage("two."), END);
    return of("done")[0].text;
  };
  assert.equal(answer(), "One two.");
  assert.equal(answer({ type: "auto_retry_start" }), "two.");
  assert.equal(answer({ type: "auto_compaction_start" }), "two.");
  assert.equal(answer(begins("assistant"), broken("tw"), { type: "auto_retry_start" }), "One two.");
});

Deno.test("omp: a frame is the same however it is cut into chunks", () => {
  const property = fc.property(fc.string({ unit: "binary" }), fc.nat(40), (text, extra) => {
    const { feed, of } = prompted();
    const bytes = Buffer.from(JSON.stringify(piMessage(text)));
    const size = extra + 1;
    const count = Math.ceil(bytes.length / size);
    feed(begins("user"));
    for (let index = 0; index < count; index++) {
      const data = bytes.subarray(index * size, (index + 1) * size).toString("base64");
      feed({ type: "rpc_chunk", index, count, data });
    }
    feed(END, RESULT);
    assert.equal(of("done")[0].text, text);
  });
  fc.assert(property, { seed: 20270104, numRuns: 50 });
});

Deno.test("omp: an RPC prompt that never reached the model fails", () => {
  const unheard = { type: "prompt_result", agentInvoked: false };
  const refused = prompted();
  refused.feed({ ...unheard, status: "error", error: { message: "No API key" } });
  assert.equal(refused.of("done")[0].error?.kind, "auth");
  const taken = prompted();
  taken.feed("No secrets", { ...unheard, status: "completed" });
  assert.match(taken.of("fatal")[0].error.message, /never saw it.*No secrets/);
});
