import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import type { Json, Preparation, Request } from "../harnesses/definition.ts";
import { grok } from "../harnesses/grok/mod.ts";
import { instructionsSection } from "../harnesses/shared/instructions.ts";
import { HOME, hostWith, listen, PROJECT, request, SESSION } from "./support/pure_harness.ts";

const at = (name: string) => join(PROJECT, name);
const prepare = (
  more: Partial<Request>,
  files: Record<string, string | Json> = {},
  env?: Record<string, string>,
) => grok.prepare!(request({ nonce: "0123456789ab", ...more }), hostWith(files, env));
const sent = (
  more: Partial<Request>,
  files: Record<string, string | Json> = {},
  env?: Record<string, string>,
) => grok.vet!("Hi", request(more), hostWith(files, env), []).prompt!;
const saved = (name: string) => join(HOME, ".grok/sessions/project", SESSION, name);
const agentFile = ({ files }: Preparation) => files?.["agent.md"];
const TRUSTED = {
  [join(HOME, ".grok/trusted_folders.toml")]: `[folders.${
    JSON.stringify(PROJECT)
  }]\ntrusted = true`,
};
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
    ...["mcp__db", "Bash(cut -d?*)", "Read(a?b)", `Read(${cwd}/a?b)`, "Grep(**/{a?b})"],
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
  const ungated = { GROK_FOLDER_TRUST: "0" };
  assert.match(agentFile(prepare({ mode: "readOnly" }, files, ungated))!, /First[^]*Second/);
  assert.equal(agentFile(prepare({ mode: "agent" }, files, ungated)), undefined);
  assert.equal(agentFile(prepare({ mode: "readOnly" }, { ...files, ...TRUSTED })), undefined);
  assert.equal(agentFile(prepare({ mode: "readOnly", trustProject: true }, files)), undefined);
  assert.equal(agentFile(prepare({ mode: "advisor" }, files)), undefined);
});

Deno.test("grok: a link out of the project is left out, and the other instructions stay", () => {
  const files = {
    [at("AGENTS.md")]: "Private",
    [at("CLAUDE.md")]: "Sound",
    [join(HOME, ".grok/AGENTS.md")]: "Mine",
  };
  const linked = (mode: Request["mode"], more: Record<string, string> = {}) => {
    const host = hostWith({ ...files, ...more });
    const realPath = (path: string) =>
      path === at("AGENTS.md") ? join(HOME, "key") : host.realPath(path);
    return grok.prepare!(request({ mode }), { ...host, realPath });
  };
  const untrusted = linked("readOnly");
  assert.match(untrusted.warnings![0], /AGENTS\.md/);
  assert.match(agentFile(untrusted)!, /Sound$/);
  assert.doesNotMatch(agentFile(untrusted)!, /Private|agentsMd/);
  assert.match(agentFile(linked("advisor", TRUSTED))!, /agentsMd: false[^]*Mine[^]*Sound$/);
  const own = { ...TRUSTED, [join(HOME, ".grok/config.toml")]: '[agent]\nname = "mine"' };
  assert.match(linked("advisor", own).refusal!, /cannot keep .*AGENTS\.md from an agent/);
});

Deno.test("grok: system text goes with the prompt where the user chose an agent", () => {
  const env = { GROK_AGENT: "mine" };
  assert.equal(sent({ system: "Be kind" }), "Hi");
  assert.match(sent({ system: "Be kind" }, {}, env), /^Hi\n\n<system-reminder>[^]*Be kind\n/);
  assert.equal(agentFile(prepare({ system: "Be kind" }, {}, env)), undefined);
});

Deno.test("grok: the restricted modes hold the trust gate, and trustProject lifts it", () => {
  const gate = (more: Partial<Request>) => prepare(more).env!.GROK_FOLDER_TRUST;
  assert.deepEqual(
    [gate({ mode: "advisor" }), gate({ mode: "readOnly" }), gate({}), gate({ trustProject: true })],
    ["1", "1", undefined, "0"],
  );
});

Deno.test("grok: a resume that Grok would quietly get wrong is refused", () => {
  const files = {
    [saved("summary.json")]: { sandbox_profile: "read-only", info: { cwd: PROJECT } },
    [at("app/a.txt")]: "",
  };
  const refusal = (more: Partial<Request>) =>
    prepare({ mode: "readOnly", resume: SESSION, ...more }, files).refusal;
  assert.equal(refusal({ system: "Be brief" }), undefined);
  assert.equal(refusal({ mode: "advisor", cwd: at("app") }), undefined);
  assert.match(refusal({ cwd: at("app") })!, /a session keeps its folder; set cwd to /);
  assert.match(refusal({ mode: "agent" })!, /read-only session as an agent/);
  assert.match(refusal({ resume: "A title" })!, /not a whole session id/);
  assert.match(refusal({ resume: SESSION.replace("0", "f") })!, /no such session/);
});

Deno.test("grok: a resumed session is told only what it lacks", () => {
  const files = (content: string) => ({
    [saved("summary.json")]: { current_model_id: "m1" },
    [saved("chat_history.jsonl")]: `${JSON.stringify({ type: "system", content })}\n{}\n`,
  });
  const told = (more: Partial<Request>) => sent({ resume: SESSION, ...more }, files('Say "a"'));
  assert.equal(told({ system: 'Say "a"\n', model: "m1" }), "Hi");
  assert.match(told({ system: "Be kind" }), /Be kind/);
  assert.match(told({ system: 'Say "a"', model: "m2" }), /Say "a"/);
  const instructed = (content: string) =>
    sent({ resume: SESSION }, { ...files(content), [at("AGENTS.md")]: "New" });
  assert.match(instructed("Stock"), /AGENTS\.md:\n\nNew\n/);
  assert.equal(instructed(instructionsSection(at("AGENTS.md"), "New")), "Hi");
});

Deno.test("grok: a tiny image is refused, in every format", () => {
  const headers = {
    "image/png": "89504e470d0a1a0a0000000d49484452000000WW000000HH",
    "image/gif": "474946383961WW00HH00",
    "image/jpeg": "ffd8ffe000040000ffc200110800HH00WW",
    "image/webp": "5249464600000000574542505650382000000000000000000000WW00HH00",
  };
  for (const [mediaType, header] of Object.entries(headers)) {
    const refusal = (width: string, height: string, length?: number) => {
      const hex = header.replace("WW", width).replace("HH", height).slice(0, length);
      const image = { path: "a", mediaType, base64: Buffer.from(hex, "hex").toString("base64") };
      return grok.vet!("Hi", request(), hostWith(), [image]).refusal;
    };
    assert.match(refusal("10", "11")!, /it is 16x17/, mediaType);
    assert.match(refusal("ff", "07")!, /it is 255x7/, mediaType);
    assert.deepEqual([refusal("20", "10"), refusal("01", "01", 14)], [undefined, undefined]);
  }
});

Deno.test("grok: ACP is used only where that loses nothing", () => {
  const serves = (more: Partial<Request>, files: Record<string, string | Json> = {}) =>
    grok.live!.serves!(request(more), hostWith(files));
  const rule = { [at(".claude/settings.json")]: { permissions: { deny: ["Read(.env)"] } } };
  assert.deepEqual([serves({}), serves({}, { ...rule, ...TRUSTED })], [true, true]);
  assert.equal(serves({ mode: "advisor", use: "pool" }, rule), true);
  const headless = [
    serves({}, rule),
    serves({}, { [at(".grok/config.toml")]: "[permission" }),
    serves({ mode: "readOnly", use: "oneOff" }),
    serves({ mode: "readOnly", use: "pool" }, { ...rule, ...TRUSTED }),
    serves({ mode: "advisor", use: "pool" }, {
      [join(HOME, ".grok/config.toml")]: 'agent.name="a"',
    }),
    serves({ structured: true }),
    serves({ extraArgs: ["--max-turns=2"] }),
    serves({}, { [join(HOME, ".grok/hooks/end.json")]: { hooks: { SessionEnd: [] } } }),
    serves({ resume: SESSION }, { [saved("summary.json")]: { sandbox_profile: "workspace" } }),
  ];
  assert.deepEqual(headless, headless.map(() => false));
});

Deno.test("grok: a new session's id is known before its last event", () => {
  const id = "01234567-89ab-4000-8000-000000000000";
  assert.deepEqual(prepare({ mode: "advisor" }).args, [`--session-id=${id}`]);
  assert.deepEqual(prepare({ mode: "advisor", resume: SESSION }).args, []);
  const run = listen(grok, { nonce: "0123456789ab" });
  run.feed({ type: "available_commands", tools: ["grep", "probe__touch"] });
  assert.equal(run.of("session")[0].id, id);
  assert.deepEqual(run.of("offered")[0].tools, ["grep"]);
});

Deno.test("grok: a prompt that opens with a slash is never the first block", () => {
  const texts = (prompt: string) =>
    JSON.parse(grok.stdin!({ prompt, images: [] }, request(), hostWith())).map(({ text }: Json) =>
      text
    );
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
    { type: "end", stopReason: "refusal" },
    { type: "error", message: 'Internal error: {"error_kind": "max_tokens_truncation"}' },
    "error: cannot resume this session under sandbox profile 'read-only'",
    { type: "end", stopReason: "end_turn" },
  );
  const errors = run.of("done").map(({ error }) => error);
  assert.deepEqual(errors[1], { kind: "network", message: "Down", status: 503 });
  assert.deepEqual(
    errors.map((error) => error?.kind),
    ["auth", "network", "network", "incomplete", "incomplete", "incomplete", "mode", undefined],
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

Deno.test("grok: a warm process depends on the user's settings, but not on Grok's own notes", () => {
  const state = (files: Record<string, string>) =>
    JSON.stringify(grok.live!.dependsOn!(request(), hostWith(files)));
  const config = join(HOME, ".grok/config.toml");
  const noted = {
    [config]: "[marketplace]\npurged = true",
    [join(HOME, ".grok/installed-plugins/registry.lock")]: "",
    [join(HOME, ".grok/sandbox.toml")]: "",
  };
  assert.equal(state(noted), state({}));
  assert.notEqual(state({ [config]: 'permission.deny = ["Read"]' }), state({}));
});
