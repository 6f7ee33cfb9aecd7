import assert from "node:assert/strict";
import { antigravity } from "../harnesses/antigravity/mod.ts";
import type { Json } from "../harnesses/definition.ts";
import { listen, SESSION } from "./support/pure_harness.ts";

const step = (step_index: number, state: string, more: Json): Json => ({
  event: "step_update",
  step_update: {
    step_index,
    state,
    step_type: more.tool_name ? "tool" : "agent_response",
    ...more,
  },
});
const result = (more: Json): Json => ({ event: "result", result: { status: "SUCCESS", ...more } });

Deno.test("antigravity: the answer is the last message, without the CLI's newline", () => {
  const { feed, of } = listen(antigravity);
  feed(step(1, "DONE", { text_delta: "Looking.\n" }), step(2, "ACTIVE", { text_delta: "One\n" }));
  feed(step(2, "DONE", { text_delta: "Two\n" }), result({ response: "Looking.\nOne\nTwo\n" }));
  assert.equal(of("done")[0].text, "One\nTwo");
});

Deno.test("antigravity: a schema's value outranks the prose before it", () => {
  const { feed, of } = listen(antigravity);
  feed(step(1, "DONE", { text_delta: "Counting.\n" }));
  feed(result({ response: '{"count":3}\n', structured_output: { count: 3 } }));
  assert.deepEqual([of("done")[0].text, of("done")[0].output], ['{"count":3}', { count: 3 }]);
});

Deno.test("antigravity: each tool step is one call and one result", () => {
  const { feed, of } = listen(antigravity);
  const tool = (tool_info: Json) => ({ tool_name: "run_command", tool_info });
  feed(step(1, "ACTIVE", tool({})), step(1, "ACTIVE", tool({})));
  feed(step(1, "DONE", tool({ output: "hi" })));
  feed(step(2, "ERROR", tool({ error: { message: "permission check failed" } })));
  assert.deepEqual(of("tool_call").map(({ id }) => id), ["step-1", "step-2"]);
  assert.deepEqual(
    of("tool_result").map(({ output, isError, denied }) => [output, isError, denied]),
    [
      ["hi", false, undefined],
      ["permission check failed", true, true],
    ],
  );
});

Deno.test("antigravity: a resumed turn counts its steps, not the running total", () => {
  const { feed, of } = listen(antigravity, { resume: SESSION });
  feed(step(4, "DONE", { usage: { input_tokens: 2, cache_read_tokens: 30, output_tokens: 4 } }));
  feed(result({ conversation_id: SESSION, usage: { input_tokens: 999, output_tokens: 99 } }));
  const { inputTokens, cachedInputTokens, outputTokens } = of("usage").at(-1)!.usage;
  assert.deepEqual([inputTokens, cachedInputTokens, outputTokens], [32, 30, 4]);
});

Deno.test("antigravity: a new conversation in place of the resumed one is fatal", () => {
  const { feed, of } = listen(antigravity, { resume: SESSION });
  feed({ event: "init", conversation_id: "other" });
  assert.match(of("fatal")[0].error.message, /no conversation/);
});

Deno.test("antigravity: only SUCCESS is a success, and a denied action is a warning", () => {
  const { feed, of } = listen(antigravity);
  feed(result({ denied_actions: [{ action: "command", display_name: "RunCommand" }] }));
  feed(
    result({ status: "ERROR", error: "invalid model selection" }),
    result({ status: "WAITING" }),
  );
  assert.deepEqual(of("done").map(({ error }) => error?.kind), [undefined, "model", "incomplete"]);
  assert.match(of("warning")[0].message, /RunCommand was denied/);
});

Deno.test("antigravity: the listing has the id and the provider alone", () => {
  const parse = (text: string) => antigravity.models!.parse(text, "");
  assert.deepEqual(parse("Fetching available models...\nflash\tFlash (High)\r\npro   Pro\n"), [
    { provider: "google", id: "flash" },
    { provider: "google", id: "pro" },
  ]);
  assert.equal(parse("Please sign in to view models\n"), undefined);
});

Deno.test("antigravity: a tool's error does not fail a turn that the model went on to answer", () => {
  const failed = step(2, "ERROR", {
    tool_name: "view_file",
    tool_info: { error: { message: "Gone" } },
  });
  const said = step(3, "DONE", { text_delta: "Answer\n" });
  const outcome = (error: string, ...steps: Json[]) => {
    const { feed, of } = listen(antigravity);
    feed(...steps, result({ status: "ERROR", error }));
    return of("done")[0].error?.kind ?? of("done")[0].text;
  };
  assert.equal(outcome("Gone", failed, said), "Answer");
  assert.equal(outcome("Gone", said, failed), "failed");
  assert.equal(outcome("Quota exceeded", failed, said), "rate_limit");
});

Deno.test("antigravity: a turn that ended early is incomplete, whatever its status", () => {
  const { feed, of } = listen(antigravity);
  feed(result({ response: "Half", finished_reason: "print_timeout" }));
  assert.equal(of("done")[0].error?.kind, "incomplete");
});
