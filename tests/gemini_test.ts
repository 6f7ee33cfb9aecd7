import assert from "node:assert/strict";
import { join, resolve } from "node:path";
import type { Json, Request } from "../harnesses/definition.ts";
import { gemini } from "../harnesses/gemini/mod.ts";
import { instructionsOf } from "../harnesses/gemini/instructions.ts";
import type { RunError } from "../harnesses/types.ts";
import { HOME, hostWith, listen, PROJECT, request } from "./support/pure_harness.ts";

const ADVISOR = { mode: "advisor" } as const;
const prepare = (more: Partial<Request>, host = hostWith()) => gemini.prepare!(request(more), host);
const failed = (message: string) => ({ type: "result", status: "error", error: { message } });

const note = (note: string, more: Json = {}) => ({ type: "harnesses", note, ...more });
const finished = (reason: string) => note("finished", { value: { reason } });
const said = (content: string) => ({ type: "message", role: "assistant", content });
const SUCCESS = { type: "result", status: "success" };

/** The error of a run that had the preload, and printed these events before its success. */
function errorOf(...events: Json[]): RunError | undefined {
  const { feed, of } = listen(gemini);
  feed(note("ready"), note("request"), ...events, SUCCESS);
  return of("done")[0].error;
}

Deno.test("gemini: an advisor is refused where its policy would be dropped", () => {
  const managed = hostWith({ "/etc/gemini-cli/policies/site.toml": "" });
  if (Deno.build.os !== "windows") assert.match(prepare(ADVISOR, managed).refusal!, /a policy/);
  assert.equal(prepare({}, managed).refusal, undefined);
  assert.match(prepare({ ...ADVISOR, dir: resolve("/a,b/private") }).refusal!, /TMPDIR/);
});

Deno.test("gemini: a folder with a comma and the latest session are refused", () => {
  assert.match(prepare({ addDirs: [resolve("/a,b")] }).refusal!, /comma/);
  assert.match(prepare({ resume: "latest" }).refusal!, /resumes by id/);
});

Deno.test("gemini: an advisor masks a project's variables, but not its key or the user's", () => {
  const host = hostWith({
    [join(PROJECT, ".env")]: "export BASH_ENV=x\nGEMINI_API_KEY=k\nKEPT=1\nNODE_OPTIONS: -r ./x",
    [join(PROJECT, ".gemini/.env")]: "GOOGLE_GEMINI_BASE_URL = x",
  }, { KEPT: "0" });
  const { env = {}, warnings } = prepare({ ...ADVISOR, cwd: join(PROJECT, "sub") }, host);
  const names = ["BASH_ENV", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY", "KEPT"];
  assert.deepEqual(names.map((name) => env[name]), ["", "", undefined, undefined]);
  assert.match(env.NODE_OPTIONS!, /^--import=\S+$/);
  assert.equal(env.GEMINI_CLI_TRUST_WORKSPACE, "false");
  assert.match(warnings![0], /^Left out GOOGLE_GEMINI_BASE_URL of/);
  const trusted = prepare({ ...ADVISOR, trustProject: true }, host).env;
  assert.deepEqual([trusted?.BASH_ENV, trusted?.GEMINI_CLI_TRUST_WORKSPACE], [undefined, "true"]);
});

Deno.test("gemini: an advisor leaves out secret imports, under any name for its instructions", () => {
  const host = hostWith({
    [join(HOME, ".gemini/settings.json")]:
      '{"context": {"fileName": [ // notes [x]\r\n"NOTES.md"]}}',
    [join(PROJECT, ".git/HEAD")]: "",
    [join(PROJECT, "GEMINI.md")]: "See @docs/a.md and me@.env.test",
    [join(PROJECT, "docs/a.md")]: "@../GEMINI.md\r\n@../.env\r\n",
    [join(PROJECT, "sub/NOTES.md")]: "@../.git/HEAD",
    [join(PROJECT, ".env")]: "",
    [join(PROJECT, ".env.test")]: "",
  });
  const advisor = { ...ADVISOR, cwd: join(PROJECT, "sub") };
  const stray = [join(PROJECT, ".git/HEAD"), join(PROJECT, ".env")];
  assert.deepEqual(instructionsOf(request(advisor), host).stray, stray);
  assert.equal(prepare(advisor, host).env?.GEMINI_RESTRICTED_MODE, "true");
  assert.equal(prepare(ADVISOR).env?.GEMINI_RESTRICTED_MODE, undefined);
});

Deno.test("gemini: an agent is refused where the nearest rule says not to trust", () => {
  const file = join(HOME, ".gemini/trustedFolders.json");
  const rules = { [PROJECT]: "DO_NOT_TRUST", [join(PROJECT, "ours/x")]: "TRUST_PARENT" };
  const files = { [file]: `// mine\n${JSON.stringify(rules)}` };
  const host = hostWith(files);
  assert.match(prepare({ cwd: join(PROJECT, "sub") }, host).refusal!, /not to trust.*trustProject/);
  for (const more of [{ cwd: join(PROJECT, "ours") }, { trustProject: true }, ADVISOR]) {
    assert.equal(prepare(more, host).refusal, undefined);
  }
  const off = {
    [join(HOME, ".gemini/settings.json")]: { security: { folderTrust: { enabled: false } } },
  };
  assert.equal(prepare({}, hostWith({ ...files, ...off })).refusal, undefined);
  assert.match(prepare({}, hostWith({ [file]: '{"/a": "DO_NOT_TRUST"' })).refusal!, /not JSON/);
  assert.match(
    prepare({}, hostWith({}, { GEMINI_CLI_TRUST_WORKSPACE: "false" })).refusal!,
    /trust/,
  );
});

Deno.test("gemini: only an answer whose last reply ended with STOP is whole", () => {
  assert.equal(
    errorOf(finished("MALFORMED_FUNCTION_CALL"), note("retry"), finished("STOP")),
    undefined,
  );
  assert.match(errorOf(finished("MAX_TOKENS"))!.message, /output limit/);
  assert.equal(errorOf(finished("A_NEW_REASON"))?.kind, "incomplete");
  assert.equal(errorOf(finished("STOP"), note("request"), said("Half"))?.kind, "incomplete");
});

Deno.test("gemini: a hook that blocks or stops a turn fails it, unless the model has answered", () => {
  const blocked = { type: "error", severity: "warning", message: "Agent execution blocked: no" };
  const stopped = note("agent_execution_stopped", { value: { reason: "enough" } });
  assert.equal(errorOf(blocked)?.message, "A hook blocked the turn: no");
  assert.equal(errorOf(stopped)?.message, "A hook stopped the turn: enough");
  assert.equal(errorOf(said("One"), blocked, said("Two"), finished("STOP")), undefined);
  assert.equal(errorOf(said("One"), finished("STOP"), stopped), undefined);
});

Deno.test("gemini: a run without the preload answers, and says what it could not check", () => {
  const { feed, of } = listen(gemini);
  feed(said("Answer"), SUCCESS);
  assert.equal(of("done")[0].error, undefined);
  assert.match(of("warning")[0].message, /without our preload.*a cut answer/);
});

Deno.test("gemini: a failure takes its status from stderr, whichever pipe is read first", () => {
  const errorAfter = (...lines: Parameters<ReturnType<typeof listen>["feed"]>) => {
    const { feed, parser, of } = listen(gemini);
    feed(...lines);
    parser.end!();
    return of("done")[0].error;
  };
  const [result, auth] = [failed("[API Error: no]"), { kind: "auth", message: "no", status: 401 }];
  assert.deepEqual(errorAfter(result, "  status: 401"), auth);
  assert.deepEqual(errorAfter("  status: 401", result), auth);
  assert.equal(errorAfter(result, "  code: 404")?.kind, "model");
  const later = errorAfter("  status: 429", "Error when talking to Gemini API", result);
  assert.deepEqual(later, { kind: "failed", message: "no" });
});

Deno.test("gemini: a turn that was cut short is incomplete, though its result says success", () => {
  const { feed, of } = listen(gemini);
  feed({ type: "error", severity: "warning", message: "Loop detected, stopping execution" });
  feed({ type: "result", status: "success" });
  assert.equal(of("done")[0].error?.kind, "incomplete");
});

Deno.test("gemini: thinking counts as output", () => {
  const { feed, of } = listen(gemini);
  const stats = { total_tokens: 150, input_tokens: 100, output_tokens: 7, cached: 40 };
  feed({ type: "result", status: "success", stats });
  assert.deepEqual(of("usage")[0].usage, {
    inputTokens: 100,
    cachedInputTokens: 40,
    outputTokens: 50,
  });
});

Deno.test("gemini: stderr shows a retry, and a dropped policy stops an advisor alone", () => {
  const lines = [
    "Attempt 2 failed with status 429. Retrying with backoff...",
    "    at retryWithBackoff",
    "[ADMIN] Policy file error in deny.toml",
  ];
  const [advisor, agent] = [listen(gemini, ADVISOR), listen(gemini)];
  advisor.feed(...lines);
  agent.feed(...lines);
  const [{ error, attempt }] = agent.of("retry");
  assert.deepEqual([error.kind, attempt, agent.of("keepalive").length], ["rate_limit", 2, 1]);
  assert.deepEqual([advisor.of("fatal")[0].error.kind, agent.of("fatal")], ["mode", []]);
});

Deno.test("gemini: the listing is read past a banner, and other output is no listing", () => {
  const parse = (stdout: string) => gemini.models!.parse(stdout, "");
  const rows = [{ modelId: "auto", displayName: "Auto", contextLimits: { inputTokens: 9 } }, {}];
  assert.deepEqual(parse(`[INFO] Loaded credentials\n${JSON.stringify(rows, null, 2)}\n`), [
    { provider: "google", id: "auto", name: "Auto", contextWindow: 9 },
  ]);
  assert.deepEqual([parse("[]\n"), parse("Usage: gemini"), parse("")], [[], undefined, undefined]);
});
