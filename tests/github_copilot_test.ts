import assert from "node:assert/strict";
import { join } from "node:path";
import type { Json, Request } from "../harnesses/definition.ts";
import { githubCopilot } from "../harnesses/github_copilot/mod.ts";
import { HOME, hostWith, listen, PROJECT, request, SESSION } from "./support/pure_harness.ts";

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

Deno.test("github-copilot: a resumed run counts only its own requests, and finds a cut", () => {
  const record = (apiCallId: string, finishReason: string) =>
    event("session.usage_record", { usage: { apiCallId, finishReason, inputTokens: 10 } });
  const prompt = { ...event("user.message"), id: "mine" };
  const log = [record("a", "stop"), prompt, record("b", "content_filter"), record("c", "stop")];
  const path = join(HOME, ".copilot", "session-state", SESSION, "events.jsonl");
  const host = hostWith({ [path]: log.map((line) => JSON.stringify(line)).join("\n") });
  const run = listen(githubCopilot, { resume: SESSION }, host);
  run.feed(prompt, event("assistant.message", { content: "Up to", apiCallId: "b" }));
  run.feed({ type: "result", exitCode: 0 });
  assert.equal(run.of("usage").at(-1)!.usage.inputTokens, 20);
  assert.equal(run.of("done")[0].error!.kind, "incomplete");
});

Deno.test("github-copilot: an answer waits for the commands that still run", () => {
  const call = (toolName: string, input: Json, content: string) => [
    event("tool.execution_start", { toolCallId: "c", toolName, arguments: input }),
    event("tool.execution_complete", { toolCallId: "c", success: true, result: { content } }),
  ];
  const start = (id: string, more?: Json) =>
    call("bash", { command: id, ...more }, `<command started in background with shellId: ${id}>`);
  const run = listen(githubCopilot);
  run.feed(
    ...["build", "read", "stopped"].flatMap((id) => start(id)),
    ...start("detached", { detach: true }),
    ...call("read_bash", { shellId: "read" }, "x\n<shellId: read completed with exit code 0>"),
    ...call("stop_bash", { shellId: "stopped" }, "Stopped"),
    event("assistant.idle"),
  );
  assert.deepEqual(run.of("background")[0].tasks, [{ kind: "command", name: "build" }]);
  assert.equal(run.of("done").length, 1);
  run.feed(event("system.notification", { kind: { shellId: "build" } }), event("assistant.idle"));
  assert.deepEqual(run.of("background").at(-1)!.tasks, []);
  assert.deepEqual([run.of("unprompted").length, run.of("done").length], [1, 1]);
});

Deno.test("github-copilot: a run that was interrupted, or left its subagent, is incomplete", () => {
  const endings = [[event("assistant.idle", { aborted: true })], [
    { ...event("subagent.started"), agentId: "helper" },
    event("session.warning", { warningType: "autopilot_background_timeout" }),
  ]];
  for (const ending of endings) {
    const run = listen(githubCopilot);
    run.feed(event("assistant.message", { content: "Waiting" }), ...ending, { type: "result" });
    assert.equal(run.of("done")[0].error!.kind, "incomplete");
  }
});

Deno.test("github-copilot: instructions are left to Copilot unless one of them strays", () => {
  const files = { [join(PROJECT, "AGENTS.md")]: "@a.md", [join(PROJECT, ".env")]: "KEY" };
  const isTakenOver = (imported: string, more?: Partial<Request>) => {
    const host = hostWith({ ...files, [join(PROJECT, "a.md")]: imported });
    const { args } = githubCopilot.prepare!(request({ mode: "advisor", ...more }), host);
    return args!.includes("--no-custom-instructions");
  };
  assert.equal(isTakenOver("@AGENTS.md and me@.env"), false);
  assert.equal(isTakenOver("See @.env, too"), true);
  assert.equal(isTakenOver("@.env", { mode: "agent" }), false);
});

Deno.test("github-copilot: ACP serves only where it holds what a one-off run does", () => {
  const serves = (files: Record<string, string | Json>, more?: Partial<Request>) =>
    githubCopilot.live!.serves!(
      request({ mode: "readOnly", use: "pool", ...more }),
      hostWith(files),
    );
  const sandbox = { [join(HOME, ".copilot", "settings.json")]: '// Mine\n{"sandbox":{}}' };
  assert.ok(serves({}));
  assert.ok(serves(sandbox, { mode: "advisor" }));
  assert.ok(!serves(sandbox));
  assert.ok(!serves({}, { use: "oneOff" }));
  assert.ok(!serves({}, { trustProject: true }));
  assert.ok(!serves({ [join(PROJECT, ".github", "hooks", "a.json")]: {} }));
  assert.ok(!serves({ [join(PROJECT, "AGENTS.md")]: "@.env", [join(PROJECT, ".env")]: "KEY" }));
});

Deno.test("github-copilot: the native program is looked for inside and beside the launcher", () => {
  const scope = join("lib", "@github");
  const dir = join(scope, "copilot");
  assert.deepEqual(githubCopilot.native!(dir, { os: "windows", arch: "aarch64" }).paths, [
    join(dir, "node_modules", "@github", "copilot-win32-arm64", "copilot.exe"),
    join(scope, "copilot-win32-arm64", "copilot.exe"),
  ]);
});
