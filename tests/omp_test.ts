import assert from "node:assert/strict";
import { join } from "node:path";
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
const schema = { type: "object", properties: { count: { type: "integer" } } };

Deno.test("omp: commands are shielded, and an attached file draws a warning", () => {
  const host = hostWith({ [join(PROJECT, "notes.txt")]: "" });
  const vet = (prompt: string) => omp.vet!(prompt, request(), host);
  assert.deepEqual(vet(" mail @bob\n"), { prompt: " mail @bob\n", warnings: [] });
  assert.equal(vet("/clear").prompt, "\u200b\n/clear");
  assert.equal(vet("now /skill:deploy it").prompt, "now \u200b/skill:deploy it");
  assert.match(vet("see @notes.txt").warnings![0], /attaches.*notes\.txt/);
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
  assert.equal(omp.prepare!(request({ schema }), hostWith()).system, undefined);
  assert.match(omp.live!.prepare!(request({ schema }), hostWith()).system!, /"count"/);
});

Deno.test("omp: a resumed session gets system and addDirs in its first prompt", () => {
  const more = { resume: SESSION, system: "Be brief", addDirs: ["/docs"] };
  const message = { prompt: "Go on", images: [] };
  assert.equal(omp.stdin!(message, request({ ...more, resume: undefined })), "Go on");
  const restated = omp.stdin!(message, request(more));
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

Deno.test("omp: no result is a schema error, unless the request itself failed", () => {
  const failed = { stopReason: "error", errorStatus: 401 };
  for (const [more, kind] of [[{}, "schema"], [failed, "auth"]] as const) {
    const { parser, feed, of } = listen(omp, { schema });
    feed(piMessage("Prose", more), END, "Error: the run ended without a yield result.");
    parser.end!();
    assert.equal(of("done")[0].error?.kind, kind);
  }
});

Deno.test("omp: an RPC turn waits for the background work that will wake it", () => {
  const { feed, of } = listen(omp.live!);
  const result = { type: "prompt_result", status: "completed", agentInvoked: true };
  feed({ type: "session_settled" }, piMessage("Started"), { ...result, sessionSettled: false });
  assert.deepEqual(of("done"), []);
  feed(piMessage("Finished"), END, { type: "session_settled" });
  assert.deepEqual(of("done").map(({ text }) => text), ["Finished"]);
});

Deno.test("omp: an RPC prompt that never reached the model fails", () => {
  const { feed, of } = listen(omp.live!);
  const unheard = { type: "prompt_result", agentInvoked: false };
  feed({ ...unheard, status: "error", error: { message: "No API key" } });
  assert.equal(of("done")[0].error?.kind, "auth");
  feed({ ...unheard, status: "completed" });
  assert.equal(of("fatal")[0].error.kind, "incomplete");
});
