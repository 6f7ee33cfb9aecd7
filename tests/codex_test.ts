import assert from "node:assert/strict";
import { definitionProblem } from "../harnesses/check.ts";
import { codex } from "../harnesses/codex/mod.ts";
import type { Dialect, Request } from "../harnesses/definition.ts";
import { merge } from "../harnesses/shared/json.ts";
import { parseToml } from "../harnesses/shared/toml.ts";
import { type Files, hostWith, plain, posixTest, request } from "./support/codex.ts";

const USER = "/home/u/.codex/config.toml";
const RULES = "/home/u/.codex/rules/default.rules";
const PROJECT = "/repo/.codex/config.toml";
const TRUSTED = 'projects."/repo".trust_level = "trusted"\n';
const ALLOW = 'prefix_rule(pattern=["touch"])\n';
const REPO = {
  "/repo/.git/HEAD": "ref",
  "/repo/.git/objects/a": "",
  "/repo/.git/config": "",
  "/repo/.git/hooks/a": "",
};
const FORBID = 'prefix_rule(pattern=["rm"], decision="forbidden")\n';

/** The preparation, with the whole of its arguments and what their `-c` flags come to. */
function prepare(files: Files, more?: Partial<Request>, dialect: Dialect = codex) {
  const given = request(more);
  const prepared = dialect.prepare!(given, hostWith(files));
  const args = [...(prepared.spec ?? dialect.modes[given.mode]!).args!, ...prepared.args ?? []];
  const config = plain(merge(...args.filter((_, at) => args[at - 1] === "-c").map(parseToml)));
  return { ...prepared, args, config, profile: config.permissions?.[config.default_permissions] };
}

const profile = (body: string) => `default_permissions = "p"\n[permissions.p]\n${body}\n`;

Deno.test("codex: the definition is valid", () => {
  assert.equal(definitionProblem(codex), undefined);
});

posixTest("codex: with no configuration, the plain sandbox is all", () => {
  for (const dialect of [codex, codex.live!]) {
    const { spec, profile } = prepare(REPO, {}, dialect);
    assert.deepEqual([spec, profile], [undefined, undefined]);
  }
  const first = ["exec", "--skip-git-repo-check", "--sandbox", "read-only"];
  assert.deepEqual(prepare({}).args.slice(0, 4), first);
});

posixTest("codex: a profile confines allow rules only where they cannot be ignored", () => {
  const confined = (rules: string, dialect: Dialect) => {
    const { args, profile } = prepare({ [RULES]: rules }, {}, dialect);
    assert.ok(!profile || !args.includes("--sandbox"));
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
  const { profile: built } = prepare({
    [USER]: profile('extends = ":workspace"\nfilesystem = { "/keys" = "deny", "/*.pem" = "deny" }'),
    [PROJECT]: profile(
      'filesystem = { "/keys" = "write", "/*.pem" = { a = "deny" }, "/" = "write", "/x" = "deny" }',
    ),
  }, { mode: "agent" });
  assert.deepEqual(built.filesystem, { "/keys": "deny", "/*.pem": "deny", "/x": "deny" });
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
  for (const harmless of [{ [USER]: TRUSTED }, { "/repo/.git/config": "[core]" }]) {
    assert.equal(prepare({ ...repo, ...harmless }).env!.GIT_CONFIG_PARAMETERS, undefined);
  }
});

posixTest("codex: system adds to the user's instructions, and is in no argument", () => {
  const files = { [USER]: 'developer_instructions = "Mine"' };
  assert.equal(prepare(files, {}, codex.live!).system, undefined);
  assert.equal(prepare(files, { system: "More" }, codex.live!).system, "Mine");
  assert.equal(prepare(files, { system: "More" }).system, undefined);
  const message = { prompt: "Hi", images: [] };
  const stdin = codex.stdin!(message, request({ system: "No $imagegen" }), hostWith({}));
  assert.equal(stdin, "No $\u2060imagegen\n\nHi");
});

Deno.test("codex: a one-off run takes exec only for its JSON or its flags", () => {
  const served = (more: Partial<Request>) =>
    codex.live!.serves!(request({ use: "oneOff", ...more }), hostWith({}));
  assert.ok(served({}));
  assert.ok(served({ extraArgs: ["-c", "a=1", "--enable=x", "--disable", "y"] }));
  assert.ok(served({ use: "pool", structured: true }));
  assert.ok(!served({ structured: true }));
  assert.ok(!served({ extraArgs: ["-c", "a=1", "--oss"] }));
  assert.ok(!served({ extraArgs: ["--profile", "fast"] }));
});

posixTest("codex: a denial in the workspace also holds from a subfolder", () => {
  const denial = profile('extends = ":workspace"\nfilesystem.":workspace_roots"."*.env" = "deny"');
  for (const file of [USER, "/r[1]/.codex/config.toml"]) {
    const files = { "/r[1]/.git/HEAD": "ref", [file]: denial };
    assert.deepEqual(prepare(files, { cwd: "/r[1]/src" }).profile.filesystem, {
      ":workspace_roots": { "*.env": "deny" },
      "/r?1?/*.env": "deny",
    });
  }
});

posixTest("codex: command rules that would be ignored are a refusal", () => {
  const rules = "/repo/.codex/rules/a.rules";
  assert.match(prepare({ [rules]: FORBID }).refusal!, /\/repo\/.codex forbid.*trustProject/);
  assert.equal(prepare({ [rules]: FORBID }, { trustProject: true }).refusal, undefined);
  assert.equal(prepare({ [rules]: FORBID, [USER]: TRUSTED }).refusal, undefined);
  assert.equal(prepare({ [rules]: `# ${FORBID}${ALLOW}` }).refusal, undefined);
});

posixTest("codex: an agent may write in the git folder, but not what names a program", () => {
  const agent = (files: Files, more?: Partial<Request>) =>
    prepare({ ...REPO, ...files }, { mode: "agent", ...more });
  const main = { "/repo/.git": "write", "/repo/.git/hooks": "read", "/repo/.git/config": "read" };
  assert.deepEqual(agent({}).profile.filesystem, main);
  assert.equal(agent({}).spec!.minVersion, undefined);
  const linked = {
    "/w/.git": "gitdir: /repo/.git/worktrees/w\r\n",
    "/repo/.git/worktrees/w/HEAD": "ref",
    "/repo/.git/worktrees/w/commondir": "../..\n",
  };
  assert.deepEqual(agent(linked, { cwd: "/w" }).profile.filesystem, {
    ...main,
    "/repo/.git/worktrees": "read",
    "/repo/.git/worktrees/w": "write",
    "/repo/.git/worktrees/w/commondir": "read",
  });
  const own = 'sandbox_workspace_write = { writable_roots = ["/a"], exclude_slash_tmp = true }';
  const kept = { ...main, "/a": "write", ":slash_tmp": "read" };
  assert.deepEqual(agent({ [USER]: own }).profile.filesystem, kept);
  const closed = profile('extends = ":workspace"\nfilesystem.":workspace_roots".".git" = "read"');
  assert.equal(agent({ [USER]: closed }).profile.filesystem["/repo/.git"], undefined);
});

posixTest("codex: a project cannot open another folder by calling it its git folder", () => {
  const keys = { "/home/u/.ssh/id": "key" };
  const claims: Files[] = [
    { "/w/.git": "gitdir: /home/u/.ssh" },
    { "/w/.git/HEAD": "ref", "/w/.git/commondir": "/home/u/.ssh" },
    { "/w/.git/HEAD": "ref", "/w/.git/commondir": "/repo/.git" },
  ];
  for (const claim of claims) {
    const { profile } = prepare({ ...REPO, ...keys, ...claim }, { mode: "agent", cwd: "/w" });
    assert.equal(profile, undefined, JSON.stringify(claim));
  }
});

posixTest("codex: an agent's MCP tools are approved unless the user said to ask", () => {
  const files = {
    [USER]: `[mcp_servers]
      local = { command = "x", env_vars = ["KEY"], tools.rm.approval_mode = "prompt" }
      remote = { url = "u", default_tools_approval_mode = "writes" }`,
    [PROJECT]: 'mcp_servers.planted.command = "x"',
  };
  assert.deepEqual(prepare(files, { mode: "agent" }).config.mcp_servers, {
    local: { default_tools_approval_mode: "approve", env_vars: ["KEY", "AGNTN_HARNESSES_RUN"] },
    remote: {},
  });
});

posixTest("codex: an agent's own settings in extraArgs are not undone", () => {
  const files = { ...REPO, [USER]: 'mcp_servers.local.command = "x"' };
  const added = (...extraArgs: string[]) => {
    const { profile, config } = prepare(files, { mode: "agent", extraArgs });
    return [profile !== undefined, config.mcp_servers !== undefined];
  };
  assert.deepEqual(added("-c", "model_verbosity=low"), [true, true]);
  assert.deepEqual(added("-c", "sandbox_workspace_write.network_access=false"), [false, false]);
  assert.deepEqual(added("--profile", "strict"), [false, false]);
});

posixTest("codex: stray instructions are left out, and the others are passed on", () => {
  const files = {
    ...REPO,
    "/home/u/.netrc": "PASSWORD",
    "/repo/AGENTS.md": "Root rule",
    "/repo/src/AGENTS.override.md": { link: "/home/u/.netrc" },
    "/repo/src/AGENTS.md": { link: "/repo/docs/src.md" },
    "/repo/docs/src.md": "Source rule",
  };
  const { config, system, warnings } = prepare(files, { cwd: "/repo/src" });
  assert.equal(config.project_doc_max_bytes, 0);
  assert.match(system!, /Root rule[^]*Source rule$/);
  assert.doesNotMatch(system!, /PASSWORD/);
  assert.match(warnings!.join(), /src\/AGENTS.override.md/);
  assert.equal(prepare(files).config.project_doc_max_bytes, undefined);
});

posixTest("codex: a $ is shielded only where it would attach a skill", () => {
  const host = hostWith({
    "/repo/.agents/skills/ops/d/SKILL.md": "---\r\nname: 'deploy'\r\n---",
    "/home/u/.codex/skills/lint/SKILL.md": "---\ndescription: x\n---",
  });
  const { prompt } = codex.vet!(
    "$deploy $d a$lint $PATH:/x $1 [$x](/p) $kit:tool",
    request(),
    host,
  );
  const shown = prompt!.replaceAll("\u2060", "^");
  assert.equal(shown, "$^deploy $d a$^lint $PATH:/x $1 [$^x](/p) $^kit:tool");
  const blind = { ...host, list: () => assert.fail("Permission denied") };
  assert.equal(codex.vet!("$d", request(), blind).prompt, "$\u2060d");
});

posixTest("codex: hiding RUST_LOG from commands keeps the user's own exclusions", () => {
  const policy = (text: string) => prepare({ [USER]: text }).config.shell_environment_policy;
  assert.deepEqual(policy(""), { filters: { RUST_LOG: "exclude" } });
  const listed = 'shell_environment_policy.exclude = ["AWS_*"]';
  assert.deepEqual(policy(listed), { exclude: ["AWS_*", "RUST_LOG"] });
});

posixTest("codex: a warm process depends on rules and instructions, not on bookkeeping", () => {
  const seen = (files: Files) =>
    JSON.stringify(codex.live!.dependsOn!(request(), hostWith({ ...REPO, ...files })));
  const changes = [
    { [RULES]: FORBID },
    { [USER]: "limit = 9007199254740993" },
    { "/home/u/.codex/hooks.json": "{}" },
    { "/home/u/.codex/AGENTS.md": "Mine" },
    { "/repo/AGENTS.md": "Ours" },
    { [PROJECT]: "", [USER]: TRUSTED },
  ];
  for (const change of changes) assert.notEqual(seen(change), seen({}), JSON.stringify(change));
  assert.equal(seen({ [USER]: `notice.seen = true\n${TRUSTED}` }), seen({}));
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

Deno.test("codex: the native binary is looked for where npm puts it", () => {
  const { paths } = codex.native!("/n/@openai/codex", { os: "darwin", arch: "aarch64" });
  const sibling = "/n/@openai/codex-darwin-arm64/vendor/aarch64-apple-darwin/bin/codex";
  assert.ok(paths.some((path) => path.replaceAll("\\", "/") === sibling));
  assert.deepEqual(codex.native!("/n", { os: "freebsd", arch: "x86_64" }).paths, []);
});
