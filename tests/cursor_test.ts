import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { cursor } from "../harnesses/cursor/mod.ts";
import type { Json } from "../harnesses/definition.ts";
import { HOME, hostWith, listen, PROJECT, request, SESSION } from "./support/pure_harness.ts";

const said = (text: string, more: Json = {}): Json => ({
  type: "assistant",
  message: { content: [{ type: "text", text }] },
  ...more,
});
const delta = (text: string) => said(text, { timestamp_ms: 1 });
const tool = (subtype: string, tool_call: Json) => ({ type: "tool_call", subtype, tool_call });

Deno.test("cursor: repeated text is dropped, and so is the result's joined text", () => {
  const { feed, of } = listen(cursor);
  feed(delta("Looking."), said("Looking.", { timestamp_ms: 2, model_call_id: "call" }));
  feed(delta("Found"), said("Looking.Found"), { type: "result", result: "Looking.Found" });
  assert.deepEqual(of("text").map(({ text }) => text), ["Looking.", "Found"]);
  assert.deepEqual(of("message").map(({ text }) => text), [undefined, undefined]);
  assert.equal(of("done")[0].text, undefined);
});

Deno.test("cursor: with no deltas, the whole messages and the result count", () => {
  const { feed, of } = listen(cursor);
  feed(said("Whole"), { type: "result", result: "Whole" });
  assert.deepEqual([of("message")[0].text, of("done")[0].text], ["Whole", "Whole"]);
});

Deno.test("cursor: both shapes of tool call have a name and an input", () => {
  const { feed, of } = listen(cursor);
  feed(tool("started", { toolCallId: "1", readToolCall: { args: { path: "a" } } }));
  feed(tool("started", { function: { name: "search", arguments: '{"for":"b"}' } }));
  assert.deepEqual(of("tool_call").map(({ name, input }) => [name, input]), [
    ["read", { path: "a" }],
    ["search", { for: "b" }],
  ]);
});

Deno.test("cursor: a result's key tells success, failure and denial apart", () => {
  const { feed, of } = listen(cursor);
  const results = [
    { isBackground: false, success: { stdout: "hi" } },
    { failure: { stderr: "no" } },
    { rejected: { reason: "rule" } },
  ];
  for (const result of results) feed(tool("completed", { shellToolCall: { result } }));
  assert.deepEqual(
    of("tool_result").map(({ output, isError, denied }) => [output, isError, denied]),
    [
      ["hi", false, undefined],
      ["no", true, undefined],
      ["rule", true, true],
    ],
  );
});

Deno.test("cursor: a reconnection is one retry", () => {
  const { feed, of } = listen(cursor);
  feed(...["starting", "resuming"].map((subtype) => ({ type: "retry", subtype, attempt: 2 })));
  assert.deepEqual(of("retry").map(({ error, attempt }) => [error.kind, attempt]), [[
    "network",
    2,
  ]]);
});

Deno.test("cursor: resume needs a saved chat, where the store can be found", () => {
  const host = hostWith({ [join(HOME, ".cursor/chats/workspace", SESSION, "store.db")]: "" });
  assert.deepEqual(cursor.prepare!(request({ resume: SESSION }), host), {});
  assert.match(cursor.prepare!(request({ resume: "other" }), host).refusal!, /no such chat/);
  assert.match(cursor.prepare!(request({ resume: "other" }), hostWith()).warnings![0], /new one/);
});

Deno.test("cursor: a chat is resumed only in the folder where it began", () => {
  const workspace = createHash("md5").update(PROJECT).digest("hex");
  const host = hostWith({ [join(HOME, ".cursor/chats", workspace, SESSION, "store.db")]: "" });
  const resumeIn = (cwd: string) => cursor.prepare!(request({ resume: SESSION, cwd }), host);
  assert.deepEqual(resumeIn(PROJECT), {});
  assert.match(resumeIn(HOME).refusal!, /began in another folder; pass that as cwd/);
});

Deno.test("cursor: the listing has clean labels, and the current model as the default", () => {
  const parse = (text: string) => cursor.models!.parse(text, "");
  const rows = "auto - Auto (default)\n\x1b[36mfast\x1b[39m - Fast (1M)\u200b  (current)\n";
  assert.deepEqual(parse(`Available models\n\n${rows}\nTip: use --model - or /model\n`), [
    { provider: "cursor", id: "auto", name: "Auto", default: false },
    { provider: "cursor", id: "fast", name: "Fast (1M)", default: true },
  ]);
  assert.deepEqual(parse("No models available for this account.\n"), []);
  assert.equal(parse("Usage: agent"), undefined);
});
