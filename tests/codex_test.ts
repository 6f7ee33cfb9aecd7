import assert from "node:assert/strict";
import * as fc from "fast-check";
import { definitionProblem } from "../harnesses/check.ts";
import { merge } from "../harnesses/shared/json.ts";
import { codex } from "../harnesses/codex/mod.ts";
import { inlineToml, parseToml } from "../harnesses/shared/toml.ts";
import type { Dialect, Host, Json, Report, Request } from "../harnesses/definition.ts";
import { obj } from "../harnesses/shared/json.ts";

const SEED = { seed: 177, numRuns: 150 };
const UUID = "0f0e0d0c-0b0a-4908-8706-050403020100";
const USER = "/home/u/.codex/config.toml";
const RULES = "/home/u/.codex/rules/default.rules";
const PROJECT = "/repo/.codex/config.toml";
const TRUSTED = 'projects."/repo".trust_level = "trusted"\n';
const ALLOW = 'prefix_rule(pattern=["touch"])\n';
const FORBID = 'prefix_rule(pattern=["rm"], decision="forbidden")\n';

/** The fake host has POSIX paths. */
const posixTest = (name: string, fn: () => void) =>
  Deno.test({ name, fn, ignore: Deno.build.os === "windows" });
const plain = (value: unknown) => JSON.parse(JSON.stringify(value));

function request(more: Partial<Request> = {}): Request {
  const fixed = { dir: "/private", nonce: "n", os: "linux", trustProject: false, addDirs: [] };
  return { mode: "readOnly", cwd: "/repo", ...fixed, ...more };
}

function hostWith(files: Record<string, string>): Host {
  const under = (dir: string) => Object.keys(files).filter((path) => path.startsWith(`${dir}/`));
  return {
    env: () => undefined,
    home: () => "/home/u",
    read: (path) => files[path],
    list: (dir) => under(dir).map((path) => path.slice(dir.length + 1)),
    realPath: (path) => path in files || under(path).length > 0 ? path : undefined,
  };
}

/** The preparation, with the whole of its arguments and what their `-c` flags come to. */
function prepare(files: Record<string, string>, more?: Partial<Request>, dialect: Dialect = codex) {
  const given = request(more);
  const prepared = dialect.prepare!(given, hostWith(files));
  const args = [...(prepared.spec ?? dialect.modes[given.mode]!).args!, ...prepared.args ?? []];
  const config = plain(merge(...args.filter((_, at) => args[at - 1] === "-c").map(parseToml)));
  return { ...prepared, args, config, profile: config.permissions?.[config.default_permissions] };
}

const profile = (body: string) => `default_permissions = "p"\n[permissions.p]\n${body}\n`;

function execReports(events: Json[], more?: Partial<Request>): Report[] {
  const reports: Report[] = [];
  const parser = codex.parser!((report) => reports.push(report), request(more));
  events.forEach((event) => parser.event(event));
  parser.end!();
  return plain(reports);
}

function server(more?: Partial<Request>) {
  const reports: Report[] = [];
  const parser = codex.live!.parser((report) => reports.push(plain(report)), request(more));
  const sent = () => obj(reports.findLast((report) => report.type === "send")?.value);
  const reply = (result: Json) => parser.event({ id: sent().id, result });
  parser.start();
  reply({});
  return {
    parser,
    sent,
    reply,
    of: (type: Report["type"]) => reports.filter((report) => report.type === type),
    open: (type = "readOnly") => reply({ thread: { id: "t" }, sandbox: { type } }),
    notify: (method: string, params: Json) =>
      parser.event({ method, params: { threadId: "t", ...params } }),
  };
}

Deno.test("codex: the definition is valid", () => {
  assert.equal(definitionProblem(codex), undefined);
});

Deno.test("codex: TOML tables, lists and every kind of string are read", () => {
  const text = String.raw`
    a.'b.c' = "x\t\u00e9\U0001F600\\" # [not.a.table]
    path = 'C:\Users'
    long = """
[fake]
one \
      two"""""
    raw = '''it's'''
    when = 1979-05-27 07:32:00Z
    list = [ 1_000, [0x10], # comment
      { on = true,
      }, ]
    [[hooks.Stop]]
    [[hooks.Stop]]
    [hooks.Stop.inner]
    "" = -1.5`;
  assert.deepEqual(plain(parseToml(text)), {
    a: { "b.c": "x\té😀\\" },
    path: "C:\\Users",
    long: '[fake]\none two""',
    raw: "it's",
    when: "1979-05-27 07:32:00Z",
    list: [1000, [16], { on: true }],
    hooks: { Stop: [{}, { inner: { "": -1.5 } }] },
  });
  for (const bad of ["a =", "a = word", 'a = "open', "a = 1\na = 2", "a = 1\n[a]", "a = [1 2]"]) {
    assert.equal(parseToml(bad), undefined, bad);
  }
});

Deno.test("codex: whatever is written as TOML reads back the same", async () => {
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.string({ unit: fc.constantFrom(..."\"'\\\n#.=[]{}\x7f a") }),
    fc.constantFrom("__proto__", "constructor"),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.oneof(text, fc.boolean(), fc.integer()),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(text, tie("value"), { maxKeys: 3 }),
    ),
  }));
  await fc.assert(
    fc.property(text, text, value, (table, key, item) => {
      const read = parseToml(`[${inlineToml(table)}]\n${inlineToml(key)} = ${inlineToml(item)}`);
      assert.deepEqual(plain(read), plain({ [table]: { [key]: item } }));
    }),
    SEED,
  );
});

Deno.test("codex: no text makes the TOML reader throw or touch a prototype", async () => {
  const unit = fc.constantFrom(..."[]{}=.,\"'\\\n#1a", "__proto__", '"""', "\\U99999999");
  await fc.assert(
    fc.property(fc.string({ unit, maxLength: 16 }), (text) => {
      assert.match(typeof parseToml(text), /object|undefined/);
    }),
    SEED,
  );
  assert.deepEqual(Object.keys(merge(parseToml("__proto__.a = 1"), {})), ["__proto__"]);
  assert.equal(({} as Json).a, undefined);
  assert.equal(parseToml(`a = ${"[".repeat(50_000)}`), undefined);
});

posixTest("codex: with no configuration, the plain sandbox is all", () => {
  for (const dialect of [codex, codex.live!]) {
    assert.deepEqual(prepare({}, {}, dialect).args, dialect.modes.readOnly!.args);
  }
  const first = ["exec", "--skip-git-repo-check", "--sandbox", "read-only"];
  assert.deepEqual(prepare({}).args.slice(0, 4), first);
});

posixTest("codex: a profile confines allow rules only where they cannot be ignored", () => {
  const confined = (rules: string, dialect: Dialect) => {
    const { args, profile } = prepare({ [RULES]: rules }, {}, dialect);
    assert.notEqual(/--sandbox|sandbox_mode/.test(args.join()), !!profile);
    return [Object.values(profile?.filesystem ?? {}), args.includes("--ignore-rules")];
  };
  assert.deepEqual(confined(ALLOW, codex), [[], true]);
  assert.deepEqual(confined(ALLOW + FORBID, codex), [["deny"], false]);
  assert.deepEqual(confined(ALLOW, codex.live!), [["deny"], false]);
  assert.deepEqual(confined("# none\n", codex.live!), [[], false]);
});

posixTest("codex: the user's profile keeps its denials and takes the mode's access", () => {
  const files = {
    [USER]: profile(`extends = "base"
      filesystem."/data" = "write"
      [permissions.base]
      extends = ":workspace"
      filesystem.":workspace_roots" = { "*.env" = "deny", out = "write" }
      network.domains."example.com" = "deny"`),
  };
  const readOnly = prepare(files);
  assert.deepEqual(readOnly.profile, {
    extends: ":read-only",
    filesystem: { "/data": "read", ":workspace_roots": { "*.env": "deny", out: "read" } },
    network: { enabled: false },
  });
  assert.equal(readOnly.spec?.minVersion, codex.provenVersion);
  const agent = prepare(files, { mode: "agent" }).profile;
  assert.equal(agent.filesystem["/data"], "write");
  assert.deepEqual(agent.network, { domains: { "example.com": "deny" }, enabled: true });
});

posixTest("codex: a profile with no base gains only the project and addDirs", () => {
  const files = { [USER]: profile('filesystem.":minimal" = "read"') };
  const { profile: built } = prepare(files, { addDirs: ["/more"] });
  assert.equal(built.extends, undefined);
  assert.deepEqual(built.filesystem, {
    ":minimal": "read",
    ":workspace_roots": { ".": "read" },
    "/more": "read",
  });
});

posixTest("codex: an untrusted project can add a denial and lift none", () => {
  const { profile: built, warnings } = prepare({
    [USER]: profile('extends = ":workspace"\nfilesystem = { "/keys" = "deny", "/*.pem" = "deny" }'),
    [PROJECT]: profile(
      'filesystem = { "/keys" = "write", "/*.pem" = { a = "deny" }, "/" = "write", "/x" = "deny" }',
    ),
    "/repo/.codex/rules/a.rules": FORBID,
  }, { mode: "agent" });
  assert.deepEqual(built.filesystem, { "/keys": "deny", "/*.pem": "deny", "/x": "deny" });
  assert.match(warnings!.join(), /command rules in \/repo\/.codex/);
});

posixTest("codex: read-only mode withdraws each MCP approval, and loosens none", () => {
  const files = {
    [USER]: `[mcp_servers."a.b"]
      tools = { put.approval_mode = "approve", get.approval_mode = "prompt" }`,
    [PROJECT]: 'mcp_servers.local.command = "x"',
  };
  assert.deepEqual(prepare(files).config.mcp_servers, {
    "a.b": {
      default_tools_approval_mode: "writes",
      tools: { put: { approval_mode: "writes" }, get: { approval_mode: "prompt" } },
    },
    local: { enabled: false, command: "disabled" },
  });
  assert.equal(prepare(files, { mode: "agent" }).config.mcp_servers, undefined);
  const hooks = { "/home/u/.codex/hooks.json": '{"hooks":{"PermissionRequest":[]}}' };
  assert.deepEqual(prepare({ ...files, ...hooks }).config.mcp_servers["a.b"], { enabled: false });
});

posixTest("codex: trust comes from the root, the main checkout or trustProject", () => {
  const servers = 'mcp_servers.local.command = "x"';
  const loads = (files: Record<string, string>, more?: Partial<Request>) =>
    prepare(files, more).config.mcp_servers.local.enabled !== false;
  const repo = { [PROJECT]: servers, "/repo/.git/HEAD": "ref" };
  const worktree = {
    "/w/.git": "gitdir: /repo/.git/worktrees/w",
    "/w/.codex/config.toml": servers,
  };
  assert.equal(loads(repo, { cwd: "/repo/src" }), false);
  assert.equal(loads({ ...repo, [USER]: TRUSTED }, { cwd: "/repo/src" }), true);
  assert.equal(loads({ ...worktree, [USER]: TRUSTED }, { cwd: "/w" }), true);
  assert.equal(loads(repo, { trustProject: true }), true);
  const { config } = prepare(repo, { trustProject: true });
  assert.deepEqual(config.projects, { "/repo": { trust_level: "trusted" } });
});

posixTest("codex: an untrusted repository's git filter is kept from Codex's git status", () => {
  const repo = { "/repo/.git/HEAD": "ref", "/repo/.git/config": '[Filter "x"]\nclean = run' };
  const { env, config } = prepare(repo, { cwd: "/repo/src" });
  assert.match(env!.GIT_CONFIG_PARAMETERS!, /^'status\./);
  assert.deepEqual(config.shell_environment_policy.set, { GIT_CONFIG_PARAMETERS: "" });
  assert.equal(prepare({ ...repo, [USER]: TRUSTED }).env, undefined);
  assert.equal(prepare({ ...repo, "/repo/.git/config": "[core]" }).env, undefined);
});

posixTest("codex: system adds to the user's instructions, also on a resumed thread", () => {
  const files = { [USER]: 'developer_instructions = "Mine"' };
  assert.equal(prepare(files).system, undefined);
  assert.equal(prepare(files, { system: "More" }).system, "Mine");
  const resumed = { system: "More", resume: UUID };
  assert.equal(codex.stdin!({ prompt: "Hi", images: [] }, request(resumed)), "More\n\nHi");
  assert.match(prepare(files, resumed).warnings!.join(), /opens the prompt/);
});

posixTest("codex: what it would get wrong without a word is refused", () => {
  assert.match(prepare({}, { resume: "my-thread" }).refusal!, /UUID/);
  assert.match(prepare({}, { images: ["/a,b.png"] }).refusal!, /comma/);
  assert.match(prepare({ [PROJECT]: "[broken" }).refusal!, /\/repo\/.codex\/config.toml/);
  const vet = (prompt: string) => codex.vet!(prompt, request(), hostWith({})).refusal;
  assert.equal(vet(`${"a".repeat(2 ** 20 - 1)}😀`), undefined);
  assert.match(vet("a".repeat(2 ** 20 + 1))!, /has 1048577/);
});

Deno.test("codex: only a strict schema is passed natively", () => {
  const holding = (a: unknown) => ({
    type: "object",
    properties: { a },
    required: ["a"],
    additionalProperties: false,
  });
  const text = { type: "string" };
  const strict = [text, { anyOf: [text, { type: "null" }] }, {
    type: "array",
    items: { $ref: "#" },
  }];
  for (const item of strict) assert.ok(codex.takesSchema!(holding(item)), JSON.stringify(item));
  const loose = [
    true,
    {},
    { type: "array" },
    { oneOf: [text] },
    { ...text, format: "uri" },
    { ...text, pattern: "^(?!a)" },
    { ...holding(text), required: [] },
    { ...holding(text), additionalProperties: true },
  ];
  for (const item of loose) assert.ok(!codex.takesSchema!(holding(item)), JSON.stringify(item));
  assert.ok(!codex.takesSchema!(text));
});

Deno.test("codex: the listing leaves out hidden models", () => {
  const models = [
    { slug: "a", display_name: "A", context_window: 9, input_modalities: ["text"] },
    { slug: "b", visibility: "hide" },
  ];
  assert.deepEqual(codex.models!.parse(JSON.stringify({ models }), ""), [
    { provider: "openai", id: "a", name: "A", contextWindow: 9, images: false },
  ]);
  assert.equal(codex.models!.parse("Usage: codex", ""), undefined);
});

Deno.test("codex: exec's errors end a turn only as turn.failed", () => {
  const message = "unexpected status 401 Unauthorized";
  const error = { kind: "auth", message, status: 401 };
  const reports = execReports([
    { type: "error", message: `Reconnecting... 2/5 (${message})` },
    { type: "error", message },
    { type: "turn.failed", error: { message } },
  ]);
  assert.deepEqual(reports, [{ type: "retry", error, attempt: 2 }, { type: "done", error }]);
  assert.deepEqual(execReports([{ type: "error", message }]), [{ type: "warning", message }]);
});

Deno.test("codex: exec's running total is not a resumed turn's usage", () => {
  const completed = [{ type: "turn.completed", usage: { input_tokens: 5 } }];
  assert.deepEqual(execReports(completed)[0], { type: "usage", usage: { inputTokens: 5 } });
  assert.deepEqual(execReports(completed, { resume: UUID }), [{ type: "done" }]);
});

Deno.test("codex: an item that never started still gives a call and its result", () => {
  const error = { message: "MCP tool call requires approval" };
  const item = { id: "1", type: "mcp_tool_call", server: "s", tool: "t", arguments: {}, error };
  assert.deepEqual(execReports([{ type: "item.completed", item }]), [
    { type: "tool_call", id: "1", name: "mcp__s__t", input: {} },
    { type: "tool_result", id: "1", output: error.message, isError: true, denied: true },
  ]);
});

Deno.test("codex: a conversation names no folder, and is ready once its MCP servers are", () => {
  const { sent, open, notify, parser, of } = server();
  assert.deepEqual([sent().method, obj(sent().params).cwd], ["thread/start", undefined]);
  open();
  notify("mcpServer/startupStatus/updated", { name: "a", status: "starting" });
  // The warm-up is optional.
  parser.event({ id: sent().id, error: { message: "Unknown item" } });
  assert.deepEqual([of("ready"), of("fatal")], [[], []]);
  notify("mcpServer/startupStatus/updated", { name: "a", status: "failed", error: "No start" });
  assert.deepEqual([of("ready").length, of("warning").length], [1, 1]);
});

Deno.test("codex: a resumed conversation names its permissions, and checks them", () => {
  for (const listed of ["harnesses-n", ":workspace"]) {
    const { sent, reply, open, of } = server({ resume: UUID });
    reply({ data: [{ id: listed }] });
    const { permissions, sandbox, cwd } = obj(sent().params);
    const access = listed === "harnesses-n" ? [listed, undefined] : [undefined, "read-only"];
    assert.deepEqual([permissions, sandbox, cwd], [...access, "/repo"]);
    open("workspaceWrite");
    assert.equal(plain(of("fatal"))[0].error.kind, "mode");
  }
});

Deno.test("codex: a conversation counts each turn alone, and ignores its subagents", () => {
  const { open, notify, parser, sent, of } = server();
  open();
  for (const [turnId, inputTokens] of [["1", 100], ["2", 130]] as const) {
    notify("turn/started", { turn: { id: turnId } });
    notify("thread/tokenUsage/updated", { turnId, tokenUsage: { total: { inputTokens } } });
  }
  assert.deepEqual(plain(of("usage")).map(({ usage }: Json) => usage), [
    { inputTokens: 100 },
    { inputTokens: 30 },
  ]);
  assert.equal(notify("turn/completed", { threadId: "child" }), false);
  assert.deepEqual(of("done"), []);
  parser.event({ id: 7, method: "item/commandExecution/requestApproval" });
  assert.deepEqual([sent().id, obj(sent().error).code], [7, -32601]);
});

Deno.test("codex: the native binary is looked for where npm puts it", () => {
  const { paths } = codex.native!("/n/@openai/codex", { os: "darwin", arch: "aarch64" });
  const sibling = "/n/@openai/codex-darwin-arm64/vendor/aarch64-apple-darwin/bin/codex";
  assert.ok(paths.some((path) => path.replaceAll("\\", "/") === sibling));
  assert.deepEqual(codex.native!("/n", { os: "freebsd", arch: "x86_64" }).paths, []);
});
