import assert from "node:assert/strict";
import { join } from "node:path";
import type { Json } from "../harnesses/definition.ts";
import { qwen } from "../harnesses/qwen/mod.ts";
import { hostWith, listen, PROJECT, request, SESSION } from "./support/pure_harness.ts";

const note = (note: string, more: Json = {}) => ({ type: "harnesses", note, ...more });
const INIT = { type: "system", subtype: "init", permission_mode: "yolo" };
const START = { type: "stream_event", event: { type: "message_start" } };
const delta = (text: string) => ({
  type: "stream_event",
  event: { type: "content_block_delta", delta: { type: "text_delta", text } },
});
const said = (text: string) => ({
  type: "assistant",
  message: { content: [{ type: "text", text }] },
});
const retry = (data: Json) => ({ type: "system", subtype: "retry", data });
const result = (more: Json) => ({ type: "result", terminal_reason: "completed", ...more });
const failed = (terminal_reason: string | undefined, message: string) =>
  result({ is_error: true, terminal_reason, error: { message } });

Deno.test("qwen: an API error is not the model's text, unless the turn goes on", () => {
  const text = "[API Error: 401 no]";
  const [broken, whole] = [listen(qwen), listen(qwen)];
  broken.feed(START, delta(text), said(text), failed("api_error", text));
  assert.deepEqual([broken.of("text"), broken.of("message")], [[], []]);
  assert.deepEqual(broken.of("done")[0].error, { kind: "auth", message: "401 no", status: 401 });
  whole.feed(START, delta(text), said(text), result({ result: text }));
  assert.deepEqual(whole.of("text"), [{ type: "text", text }]);
});

Deno.test("qwen: a fresh attempt voids the text before it, and a continuation keeps it", () => {
  const [fresh, continued] = [listen(qwen), listen(qwen)];
  fresh.feed(START, delta("Half"), said("Half"), retry({ preserveText: false }), START);
  assert.deepEqual([fresh.of("retry").length, fresh.of("message")], [1, []]);
  continued.feed(START, delta("Half"), retry({ preserveText: true }));
  continued.feed("Retrying provider attempt (preserving delivered text) [kind=transport].");
  assert.deepEqual([continued.of("retry"), continued.of("warning")], [[], []]);
});

Deno.test("qwen: a retry's reason comes from stderr, and a late line voids nothing", () => {
  const line = "Retrying in 15s (attempt 2/10): Rate limit reached";
  const { feed, of } = listen(qwen);
  feed(retry({ delayMs: 15_000 }), line, "Retrying provider attempt (0 discarded).");
  feed(START, delta("Answer"), line);
  const error = { kind: "rate_limit", message: "Rate limit reached" };
  assert.deepEqual(of("retry"), [{ type: "retry", error, attempt: 2, delayMs: 15_000 }]);
});

Deno.test("qwen: a subagent's failure does not end the turn", () => {
  const { feed, of } = listen(qwen);
  feed(note("ready"), INIT, { ...failed(undefined, "400 no"), duration_ms: 0 });
  assert.deepEqual([of("done"), of("warning")[0].message], [[], "A subagent failed: 400 no"]);
});

Deno.test("qwen: the terminal reason gives the kind of failure", () => {
  const { feed, of } = listen(qwen);
  feed(
    failed("structured_output_missing", "no call"),
    failed("max_tokens", "cut"),
    failed("api_error", "[API Error: Model stream ended with empty response text.]"),
    result({ terminal_reason: "user_prompt_blocked" }),
    result({ terminal_reason: "model_refusal" }),
  );
  const kinds = of("done").map(({ error }) => error?.kind);
  assert.deepEqual(kinds, ["schema", "incomplete", "incomplete", "failed", "incomplete"]);
});

Deno.test("qwen: cached tokens count once, and the session's are not taken for a turn's", () => {
  const usage = { input_tokens: 100, cache_read_input_tokens: 40, output_tokens: 7 };
  const [first, resumed] = [undefined, SESSION].map((resume) => {
    const { feed, of } = listen(qwen, { resume });
    feed(result({ usage }));
    return of("usage").flatMap(({ usage }) => Object.values(usage));
  });
  assert.deepEqual([first, resumed], [[100, 40, 7], []]);
});

Deno.test("qwen: an untrusted folder stops the run, and trustProject trusts it", () => {
  const { feed, of } = listen(qwen);
  feed({ type: "system", subtype: "init", permission_mode: "yolo" });
  assert.deepEqual(of("fatal"), []);
  feed({ type: "system", subtype: "init", permission_mode: "default" });
  assert.equal(of("fatal")[0].error.kind, "mode");
  assert.equal(qwen.prepare!(request(), hostWith()).env?.QWEN_CODE_TRUSTED_FOLDERS_PATH, undefined);
  const trusting = request({ trustProject: true });
  const { env, files = {} } = qwen.prepare!(trusting, hostWith());
  const [[name, text]] = Object.entries(files);
  assert.equal(env?.QWEN_CODE_TRUSTED_FOLDERS_PATH, join(trusting.dir, name));
  assert.deepEqual(JSON.parse(text), { [PROJECT]: "TRUST_FOLDER" });
});

Deno.test("qwen: a resumed turn adds up its own requests, up to its result", () => {
  const { feed, of } = listen(qwen, { resume: SESSION });
  const usage = note("usage", { input_token_count: 100, output_token_count: 7 });
  feed(note("ready"), usage, usage, result({ usage: { input_tokens: 900 } }), usage);
  assert.deepEqual(of("usage").map(({ usage }) => usage.inputTokens), [100, 200]);
});

Deno.test("qwen: a failure before the session begins is no subagent's", () => {
  const { feed, of } = listen(qwen);
  feed({ ...failed(undefined, "No auth type is selected. Please configure"), duration_ms: 0 });
  assert.equal(of("done")[0].error?.kind, "auth");
});

Deno.test("qwen: without the preload, a run that would lose its system prompt fails", () => {
  const [plain, prompted] = [listen(qwen), listen(qwen, { system: "Be brief" })];
  plain.feed(INIT);
  prompted.feed(INIT);
  assert.deepEqual([plain.of("fatal"), plain.of("warning").length], [[], 1]);
  assert.match(prompted.of("fatal")[0].error.message, /system prompt.*Node 22\.15/);
});

Deno.test("qwen: a CLI that only waits for a command has answered, until the model is woken", () => {
  const task = (subtype: string, data: Json) => ({ type: "system", subtype, data });
  const { feed, of } = listen(qwen);
  feed(task("task_started", { task_id: "a", description: "build" }), START, delta("Started"));
  feed(note("finished", { value: { reason: "STOP" } }), note("idle"));
  assert.deepEqual(of("background")[0].tasks, [{ kind: "command", name: "build" }]);
  assert.deepEqual(of("done"), [{ type: "done", error: undefined }]);
  feed(task("task_notification", { task_id: "a" }), note("request"));
  assert.deepEqual([of("unprompted").length, of("background")[1].tasks], [1, []]);
});

Deno.test("qwen: an answer that a hook turned down is not joined to the next", () => {
  const { feed, of } = listen(qwen);
  const stop = note("finished", { value: { reason: "STOP" } });
  feed(START, delta("One."), stop, delta("Two."), stop, result({ result: "One.Two." }));
  assert.deepEqual([of("message").length, of("done")[0].text], [2, undefined]);
});

Deno.test("qwen: a command that printed a refusal of its own was not denied", () => {
  const failure = (content: string) => ({
    type: "user",
    message: { content: [{ type: "tool_result", is_error: true, content }] },
  });
  const { feed, of } = listen(qwen);
  feed(failure("Directory: (root)\nOutput: Permission denied"), failure("Permission denied"));
  assert.deepEqual(of("tool_result").map(({ denied }) => denied), [undefined, true]);
});

Deno.test("qwen: a schema that the CLI would not compile is asked for in the prompt", () => {
  const takes = (a: Json) => qwen.takesSchema!({ type: "object", properties: { "x-name": a } });
  assert.ok(takes({ anyOf: [{ type: "string", format: "email" }, { const: { odd: 1 } }] }));
  assert.ok(!takes({ type: "array", items: { prefixItems: [] } }));
  assert.ok(!takes({ "x-note": 1 }));
  assert.ok(!qwen.takesSchema!({ type: "array" }));
});
