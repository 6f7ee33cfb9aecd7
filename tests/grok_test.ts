import assert from "node:assert/strict";
import { join } from "node:path";
import type { Json, Preparation, Request } from "../harnesses/definition.ts";
import { grok } from "../harnesses/grok/mod.ts";
import { HOME, hostWith, listen, PROJECT, request, SESSION } from "./support/pure_harness.ts";

const at = (name: string) => join(PROJECT, name);
const prepare = (
  more: Partial<Request>,
  files: Record<string, string | Json> = {},
  env?: Record<string, string>,
) => grok.prepare!(request({ nonce: "0123456789ab", ...more }), hostWith(files, env));
const denied = ({ args = [] }: Preparation) =>
  args.flatMap((arg) => /^--deny=(.*)/.exec(arg)?.[1] ?? []);

Deno.test("grok: a project's rules become flags, from the repository's root down", () => {
  const files = {
    [at(".git/HEAD")]: "",
    [at(".grok/config.toml")]: `[permission]
      deny = ["Read(**/.env)"]
      ask = ["Read(keys/**)"]
      allow = ["Bash"]
      rules = [
        { action = "deny", tool = "mcp" },
        { action = "deny", tool = "webfetch", pattern = "a.test", pattern_mode = "domain" },
        { action = "deny", pattern = "private/**" },
        { action = "allow", tool = "edit" },
      ]`,
    [at("app/.claude/settings.json")]: {
      permissions: { deny: ["Task(x)", "NotebookEdit", "mcp__db", "Bash(cut -d,:*)", "Read(a,b)"] },
    },
  };
  const cwd = at("app");
  assert.deepEqual(denied(prepare({ cwd }, files)), [
    ...["Read(**/.env)", "MCPTool(*)", "WebFetch(domain:a.test)", "private/**"],
    ...["mcp__db", "Bash(cut -d?*)", "Read(a?b)"],
  ]);
  assert.ok(denied(prepare({ cwd, mode: "readOnly" }, files)).includes("Read(keys/**)"));
  assert.deepEqual(denied(prepare({ cwd, mode: "advisor" }, files)), []);
});

Deno.test("grok: rules that cannot be read stop the run", () => {
  const { refusal } = prepare({ mode: "readOnly" }, { [at(".grok/config.toml")]: "[permission" });
  assert.match(refusal!, /cannot apply the deny rules in .*config\.toml/);
});

Deno.test("grok: instructions are passed only where Grok would leave them out", () => {
  const files = { [at("AGENTS.md")]: "First", [at(".grok/rules/a.md")]: "Second" };
  const saved = `[folders.${JSON.stringify(PROJECT)}]\ntrusted = true`;
  const trusted = { ...files, [join(HOME, ".grok/trusted_folders.toml")]: saved };
  const ungated = { GROK_FOLDER_TRUST: "0" };
  assert.match(prepare({ mode: "readOnly" }, files, ungated).system!, /First[^]*Second/);
  assert.equal(prepare({ mode: "agent" }, files, ungated).system, "");
  assert.equal(prepare({ mode: "readOnly" }, trusted).system, "");
  assert.equal(prepare({ mode: "readOnly", trustProject: true }, files).system, "");
  assert.equal(prepare({ mode: "advisor" }, files).system, "");
});

Deno.test("grok: instructions are named when too long, and dropped when linked from outside", () => {
  const long = prepare({}, { [at("AGENTS.md")]: "é".repeat(40_000) });
  assert.match(long.system!, /^Read the project instructions in .*AGENTS\.md/);
  const host = hostWith({ [at("AGENTS.md")]: "Private" });
  const realPath = (path: string) =>
    path === at("AGENTS.md") ? join(HOME, "key") : host.realPath(path);
  assert.equal(grok.prepare!(request(), { ...host, realPath }).system, "");
});

Deno.test("grok: the restricted modes hold the trust gate, and trustProject lifts it", () => {
  const gate = (more: Partial<Request>) => prepare(more).env!.GROK_FOLDER_TRUST;
  assert.deepEqual(
    [gate({ mode: "advisor" }), gate({ mode: "readOnly" }), gate({}), gate({ trustProject: true })],
    ["1", "1", undefined, "0"],
  );
});

Deno.test("grok: a resume that Grok would quietly get wrong is refused", () => {
  const dir = join(HOME, ".grok/sessions/project", SESSION);
  const files = {
    [join(dir, "summary.json")]: { sandbox_profile: "read-only" },
    [join(dir, "system_prompt.txt")]: "Stock text\nBe brief\n",
  };
  const refusal = (more: Partial<Request>) =>
    prepare({ mode: "readOnly", resume: SESSION, ...more }, files).refusal;
  assert.equal(refusal({ system: "Be brief" }), undefined);
  assert.equal(refusal({ mode: "advisor" }), undefined);
  assert.match(refusal({ mode: "agent" })!, /read-only session as an agent/);
  assert.match(refusal({ resume: "A title" })!, /not a whole session id/);
  assert.match(refusal({ resume: SESSION.replace("0", "f") })!, /no such session/);
});

Deno.test("grok: a resumed session's system prompt gains only what it lacks", () => {
  const dir = join(HOME, ".grok/sessions/project", SESSION);
  const files = { [join(dir, "system_prompt.txt")]: "Stock\nBe brief" };
  const args = (system: string) => prepare({ resume: SESSION, system }, files).args;
  assert.deepEqual(args("Be brief\n"), []);
  assert.deepEqual(args("Be kind"), ["--system-prompt-override=Stock\nBe brief\n\nBe kind"]);
  const instructed = (saved: string) =>
    prepare({ resume: SESSION }, {
      [join(dir, "system_prompt.txt")]: saved,
      [at("AGENTS.md")]: "New",
    });
  assert.match(instructed("Stock").args![0], /AGENTS\.md:\n\nNew$/);
  assert.deepEqual(instructed("Project instructions from AGENTS.md: Old").args, []);
  const unsaved = prepare({ resume: SESSION, system: "x" }, { [join(dir, "summary.json")]: {} });
  assert.match(unsaved.refusal!, /cannot add to the system prompt/);
});

Deno.test("grok: a new session's id is known before its last event", () => {
  const id = "01234567-89ab-4000-8000-000000000000";
  assert.deepEqual(prepare({}).args, [`--session-id=${id}`]);
  assert.deepEqual(prepare({ resume: SESSION }).args, []);
  const run = listen(grok, { nonce: "0123456789ab" });
  run.feed({ type: "available_commands", tools: ["grep", "probe__touch"] });
  assert.equal(run.of("session")[0].id, id);
  assert.deepEqual(run.of("offered")[0].tools, ["grep"]);
});

Deno.test("grok: a prompt that opens with a slash is never the first block", () => {
  const texts = (prompt: string) =>
    JSON.parse(grok.stdin!({ prompt, images: [] }, request())).map(({ text }: Json) => text);
  assert.deepEqual(texts("a /context"), ["a /context"]);
  assert.deepEqual(texts("\u0085 /context"), ["", "\u0085 /context"]);
  assert.deepEqual(texts("\ud800"), ["\ufffd"]);
});

Deno.test("grok: errors are unwrapped and classified", () => {
  const run = listen(grok);
  run.feed(
    { type: "error", message: 'Internal error: "Unauthorized (401) from a server"' },
    { type: "error", message: 'Internal error: {"message": "Down", "http_status": 503}' },
    { type: "error", message: "reqwest error stream: Transport error" },
    { type: "end", stopReason: "cancelled" },
    { type: "end", stopReason: "max_tokens" },
    "error: cannot resume this session under sandbox profile 'read-only'",
    { type: "end", stopReason: "end_turn" },
  );
  const errors = run.of("done").map(({ error }) => error);
  assert.deepEqual(errors[1], { kind: "network", message: "Down", status: 503 });
  assert.deepEqual(
    errors.map((error) => error?.kind),
    ["auth", "network", "network", "incomplete", "incomplete", "mode", undefined],
  );
});

Deno.test("grok: a server's search has the mode's name for it, and a failed command is no denial", () => {
  const run = listen(grok);
  const update = (status: string | null, text: string, rawOutput?: Json) => (
    { type: "tool_call_update", status, content: [{ content: { text } }], rawOutput }
  );
  run.feed(
    { type: "tool_call", toolName: "Web search:" },
    update(null, "Working"),
    update("completed", "Hook denied", { exit_code: 3 }),
    update("failed", "Tool `write` was not executed: Denied by permission policy"),
  );
  assert.ok(grok.modes.readOnly!.tools!.includes(run.of("tool_call")[0].name));
  assert.deepEqual(
    run.of("tool_result").map(({ isError, denied }) => [isError, denied]),
    [[true, undefined], [true, true]],
  );
});

Deno.test("grok: the listing marks the default, whichever row it is", () => {
  const text = "Default model: b\r\n\r\nAvailable models:\r\n  - a\r\n  * my b (default)\r\n";
  assert.deepEqual(grok.models!.parse(text, ""), [
    { provider: "xai", id: "a", default: false },
    { provider: "xai", id: "my b", default: true },
  ]);
  assert.equal(grok.models!.parse("Usage: grok\n  - a\n", ""), undefined);
});
