import assert from "node:assert/strict";
import { join } from "node:path";
import type { Json, Request } from "../harnesses/definition.ts";
import { githubCopilot } from "../harnesses/github_copilot/mod.ts";
import { hostWith, listen, request, SESSION } from "./support/pure_harness.ts";

const prepare = (more: Partial<Request>, env?: Record<string, string>) =>
  githubCopilot.prepare!(request(more), hostWith({}, env));
const event = (type: string, data: Json = {}): Json => ({ type, data });

Deno.test("github-copilot: the restricted modes remove the opt-ins that trustProject sets", () => {
  const values = (more: Partial<Request>) => Object.values(prepare(more).env!);
  assert.deepEqual(values({ mode: "readOnly" }), [undefined, undefined, undefined]);
  assert.deepEqual(values({ mode: "advisor", trustProject: true }), ["true", "true", "true"]);
  assert.deepEqual(values({ mode: "agent" }), []);
});

Deno.test("github-copilot: system is one more instructions folder, after the user's", () => {
  const { env, files } = prepare({ system: "---\nx" }, {
    COPILOT_CUSTOM_INSTRUCTIONS_DIRS: "mine",
  });
  assert.equal(env!.COPILOT_CUSTOM_INSTRUCTIONS_DIRS, `mine,${request().dir}`);
  assert.match(files!["system.instructions.md"], /^\w[^]*\n---\nx$/);
  assert.match(prepare({ system: "x", dir: "/a,b" }).refusal!, /comma/);
  assert.equal(prepare({}).files, undefined);
});

Deno.test("github-copilot: resume takes a whole id, never a prefix", () => {
  assert.equal(prepare({ resume: SESSION }).refusal, undefined);
  assert.match(prepare({ resume: SESSION.slice(0, 8) }).refusal!, /not a whole session id/);
});

Deno.test("github-copilot: a retry carries the reason of the request before it", () => {
  const run = listen(githubCopilot);
  const retry = event("assistant.turn_retry");
  run.feed(
    event("model.call_failure", { statusCode: 401, errorMessage: '{"message":"Bad key"}' }),
    retry,
    event("model.call_failure", { failureKind: "transport", errorMessage: '"Reset"' }),
    retry,
  );
  assert.deepEqual(run.of("retry").map(({ error }) => error), [
    { kind: "auth", message: "Bad key", status: 401 },
    { kind: "network", message: "Reset" },
  ]);
});

Deno.test("github-copilot: an error stands unless the model speaks after it", () => {
  const outcome = (exitCode: number, ...events: Json[]) => {
    const run = listen(githubCopilot);
    run.feed(...events, { type: "result", exitCode });
    return run.of("done")[0].error?.kind;
  };
  const limited = event("session.error", { message: "Slow down", statusCode: 429 });
  const empty = event("session.error", { message: "No response was returned." });
  assert.equal(outcome(0, limited), "rate_limit");
  assert.equal(outcome(0, limited, event("assistant.message", { content: "Done" })), undefined);
  assert.equal(outcome(1, empty), "incomplete");
  assert.equal(outcome(1), "failed");
});

Deno.test("github-copilot: denials are told from failures, and a subagent's text is no answer", () => {
  const run = listen(githubCopilot);
  const failed = (error: Json) => event("tool.execution_complete", { success: false, error });
  run.feed(
    failed({ code: "denied" }),
    failed({ code: "failure", remediation: "review_sandbox_policy" }),
    failed({ code: "failure" }),
    { ...event("assistant.message", { content: "Aside" }), agentId: "helper" },
  );
  assert.deepEqual(run.of("tool_result").map(({ denied }) => denied), [true, true, undefined]);
  assert.deepEqual(run.of("message"), []);
});

Deno.test("github-copilot: the native program is looked for inside and beside the launcher", () => {
  const scope = join("lib", "@github");
  const dir = join(scope, "copilot");
  assert.deepEqual(githubCopilot.native!(dir, { os: "windows", arch: "aarch64" }).paths, [
    join(dir, "node_modules", "@github", "copilot-win32-arm64", "copilot.exe"),
    join(scope, "copilot-win32-arm64", "copilot.exe"),
  ]);
});
