import assert from "node:assert/strict";
import { join, resolve } from "node:path";
import { runInNewContext } from "node:vm";
import type { Request } from "../harnesses/definition.ts";
import { gemini } from "../harnesses/gemini/mod.ts";
import { HOME, hostWith, listen, PROJECT, request } from "./support/pure_harness.ts";

const ADVISOR = { mode: "advisor" } as const;
const prepare = (more: Partial<Request>, host = hostWith()) => gemini.prepare!(request(more), host);
const failed = (message: string) => ({ type: "result", status: "error", error: { message } });

/** Runs the preload, and gives the NODE_OPTIONS that it leaves and how many pipes it made block. */
function preload(options: string | undefined): [string | undefined, number] {
  let blocking = 0;
  const pipe = { _handle: { setBlocking: (on: boolean) => blocking += Number(on) } };
  const process = { env: { NODE_OPTIONS: options }, stdout: pipe, stderr: pipe };
  runInNewContext(decodeURIComponent(options!.split("data:text/javascript,")[1]), { process });
  return [process.env.NODE_OPTIONS, blocking];
}

Deno.test("gemini: the preload blocks both pipes, and leaves the user's NODE_OPTIONS", () => {
  assert.deepEqual(preload(prepare({}).env?.NODE_OPTIONS), [undefined, 2]);
  const NODE_OPTIONS = '--require "/my dir/x.js"';
  const merged = prepare({}, hostWith({}, { NODE_OPTIONS })).env?.NODE_OPTIONS;
  assert.ok(merged?.startsWith(`${NODE_OPTIONS} --import=`));
  assert.deepEqual(preload(merged), [NODE_OPTIONS, 2]);
});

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
  assert.equal(preload(env.NODE_OPTIONS)[0], "");
  assert.equal(env.GEMINI_CLI_TRUST_WORKSPACE, "false");
  assert.match(warnings![0], /^Left out GOOGLE_GEMINI_BASE_URL of/);
  const trusted = prepare({ ...ADVISOR, trustProject: true }, host).env;
  assert.deepEqual([trusted?.BASH_ENV, trusted?.GEMINI_CLI_TRUST_WORKSPACE], [undefined, "true"]);
});

Deno.test("gemini: an advisor refuses every file that the CLI would attach", () => {
  const chat = join(HOME, ".gemini/tmp/project/chats/1.jsonl");
  const host = hostWith({
    [join(PROJECT, "src/a.ts")]: "",
    [join(HOME, "notes/b.md")]: "",
    [join(HOME, ".gemini/settings.json")]:
      '// mine\n{"context":{"includeDirectories":["~/notes"]}}',
    [chat]: "",
  });
  const vet = (prompt: string) => gemini.vet!(prompt, request(ADVISOR), host);
  for (const path of ["src/a.ts:3", "b.md", chat]) assert.match(vet(`@${path}`).refusal!, /attach/);
  assert.match(vet("see @src").warnings![0], /names the folder @src/);
  assert.deepEqual(vet("me@example.com"), {});
});

Deno.test("gemini: a command is disarmed, and a prompt that would be cut is refused", () => {
  const vet = (prompt: string) => gemini.vet!(prompt, request(), hostWith());
  const { prompt, warnings } = vet("/init @anything");
  assert.deepEqual([prompt, warnings?.length], [" /init @anything", 2]);
  assert.deepEqual(vet("@@ -1 +1 @@"), {});
  assert.match(vet("é".repeat(4 * 1024 * 1024)).refusal!, /8 MiB/);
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
