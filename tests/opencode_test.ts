import assert from "node:assert/strict";
import { definitionProblem } from "../harnesses/check.ts";
import type { Host, Json, Report, Request } from "../harnesses/definition.ts";
import { fits } from "../harnesses/opencode/config.ts";
import { opencode } from "../harnesses/opencode/mod.ts";
import { parseModels } from "../harnesses/opencode/models.ts";
import { hostWith, listen } from "./support/pure_harness.ts";

const USER = "/home/u/.config/opencode/opencode.json";
const PLUGIN = "file:///private/harnesses.mjs";
const PROJECT = "/src/app/opencode.json";

interface Machine {
  files?: Record<string, string | Json>;
  links?: Record<string, string>;
  env?: Record<string, string>;
}

function request(changes: Partial<Request> = {}): Request {
  const fixed = { cwd: "/src/app", dir: "/private", nonce: "n", os: "linux" };
  return { ...fixed, mode: "readOnly", trustProject: false, addDirs: [], ...changes };
}

function prepare({ files: given, links = {}, env = {} }: Machine, changes?: Partial<Request>) {
  const files: NonNullable<Machine["files"]> = { "/src/app/.git/HEAD": "", ...given };
  const paths = Object.keys(files);
  const below = (dir: string) => paths.filter((path) => path.startsWith(`${dir}/`));
  const host: Host = {
    env: (name) => env[name],
    home: () => "/home/u",
    read: (path) => typeof files[path] === "object" ? JSON.stringify(files[path]) : files[path],
    list: (dir) => below(dir).map((path) => path.slice(dir.length + 1).split("/")[0]),
    realPath: (path) => links[path] ?? (path in files || below(path).length ? path : undefined),
  };
  const prepared = opencode.prepare!(request(changes), host);
  const config = JSON.parse(prepared.env?.OPENCODE_CONFIG_CONTENT ?? "{}");
  const agent = config.agent?.["harnesses-n"];
  const settings = /JSON\.parse\((".*")\);/.exec(prepared.files?.["harnesses.mjs"] ?? "")?.[1];
  const { gate } = settings ? JSON.parse(JSON.parse(settings)) : {};
  /** What OpenCode would answer: the last rule that matches. */
  const verdict = (path: string, permission = "read") =>
    Object.entries(gate.permission[permission]).findLast(([pattern]) => fits(path, pattern))?.[1];
  return { ...prepared, config, agent, gate, verdict };
}

function parse(lines: (Json | string)[]): Report[] {
  const reports: Report[] = [];
  const parser = opencode.parser!((report) => reports.push(report), request(), hostWith());
  for (const line of lines) typeof line === "string" ? parser.stderr!(line) : parser.event(line);
  parser.end!();
  return reports.filter(({ type }) => type !== "session" && type !== "keepalive");
}

const START = { type: "step_start" };
const text = (text: string) => ({ type: "text", part: { text } });
const finish = (reason: string, tokens = {}) => ({ type: "step_finish", part: { reason, tokens } });
const error = (name: string, message: string) => ({
  type: "error",
  error: { name, data: { message } },
});
const log = (message: string, rest: string) => `timestamp=0 message="${message}" ${rest}`;
const kinds = (reports: Report[]) =>
  reports.flatMap((report) => "error" in report ? `${report.type} ${report.error?.kind}` : []);

Deno.test("opencode: the definition is valid", () => {
  assert.equal(definitionProblem(opencode), undefined);
});

Deno.test("opencode: a plain agent run gains only the plugin", () => {
  const { config } = prepare({ files: { [PROJECT]: "broken" } }, { mode: "agent" });
  assert.deepEqual(config, { instructions: [], plugin: [PLUGIN] });
});

Deno.test("opencode: the caller's inline configuration is kept", () => {
  const env = {
    OPENCODE_CONFIG_CONTENT: `{"model":"{env:M}", "instructions":["/x.md"], /* ] */
      "plugin":["mine"], "snapshot":{env:ON},}`,
    M: "a/b",
    ON: "true",
  };
  const { config, files } = prepare({ env }, { mode: "agent", system: "Be brief" });
  assert.deepEqual(config, {
    model: "{env:M}",
    instructions: ["/x.md", "/private/system.md"],
    plugin: ["mine", PLUGIN],
    snapshot: true,
  });
  assert.equal(files!["system.md"], "Be brief");
});

Deno.test("opencode: read-only has no tool until the plugin loads, and is refused without", () => {
  assert.deepEqual(prepare({}).agent.permission, { "*": "deny" });
  assert.match(prepare({ env: { OPENCODE_PURE: "1" } }).refusal!, /OPENCODE_PURE/);
  assert.equal(prepare({ env: { OPENCODE_PURE: "1" } }, { mode: "advisor" }).refusal, undefined);
});

Deno.test("opencode: a restricted run gets a repository of its own, with the project's id", () => {
  const files = {
    "/src/tree/.git": "gitdir: /src/app/.git/worktrees/tree\n",
    "/src/app/.git/worktrees/tree/commondir": "../..\n",
    "/src/app/.git/opencode": "id",
  };
  const prepared = prepare({ files }, { cwd: "/src/tree" });
  assert.deepEqual([prepared.env!.GIT_DIR, prepared.env!.GIT_WORK_TREE], [
    "/private/git",
    "/src/tree",
  ]);
  assert.equal(prepared.files!["git/opencode"], "id");
  assert.equal(prepare({ files }, { mode: "agent" }).env!.GIT_DIR, undefined);
});

Deno.test("opencode: only the default agent's Markdown gives rules", () => {
  const markdown = (keys: string) => `---\n${keys}\n---\npermission: prose`;
  const { gate } = prepare({
    files: {
      "/src/app/.opencode/agents/build.md": markdown("description: a: b\ntools:\n  grep: false"),
      "/src/app/.opencode/agent/other.md": markdown("name: build\npermission: deny"),
      "/src/app/.opencode/agents/review.md": markdown("permission: ask"),
    },
  });
  assert.deepEqual(gate.frontMatter, ["permission: deny\n", "tools:\n  grep: false\n"]);
});

Deno.test("opencode: the restricted agent has the default agent's model and no server", () => {
  const user = {
    default_agent: "mine",
    agent: { mine: { model: "a/b", permission: "allow" } },
    mcp: { probe: { type: "local" } },
  };
  const files = { [USER]: user, [PROJECT]: { agent: { mine: { model: "c/d" } } } };
  const { agent, config } = prepare({ files }, { mode: "advisor" });
  assert.deepEqual(agent, { mode: "primary", model: "a/b", permission: { "*": "deny" } });
  assert.deepEqual(config.mcp, { probe: { enabled: false } });
});

Deno.test("opencode: a project can narrow what is read, and cannot widen it", () => {
  const { verdict, gate } = prepare({
    files: {
      [USER]: '// mine\n{"permission":{"*":"ask","read":{"keys/*":"ask","a//b":"deny",}}}',
      [PROJECT]: {
        permission: {
          "*": "allow",
          external_directory: { "/etc/*": "allow", "/more/private/*": "deny" },
          read: { "keys/*": "allow", "*.env": "allow", "docs/*": "deny", "docs/open": "allow" },
        },
      },
    },
  }, { addDirs: ["/more"] });
  assert.deepEqual(Object.keys(gate.permission), [
    "*",
    "read",
    "glob",
    "grep",
    "external_directory",
  ]);
  for (const path of ["keys/a", "a//b", ".env", "docs/a"]) assert.equal(verdict(path), "deny");
  for (const path of ["main.ts", "docs/open"]) assert.equal(verdict(path), "allow");
  assert.deepEqual(
    ["/etc/*", "/more/a/*", "/more/private/*"].map((dir) => verdict(dir, "external_directory")),
    ["deny", "allow", "deny"],
  );
});

Deno.test("opencode: rules come from the environment, the agent and the older switches", () => {
  const { verdict } = prepare({
    files: {
      [USER]: { tools: { grep: false }, agent: { build: { permission: { glob: "deny" } } } },
    },
    env: { OPENCODE_PERMISSION: '{"read":{"x":"deny"}}' },
  });
  assert.deepEqual(
    ["read", "glob", "grep"].map((name) => verdict("x", name)),
    Array(3).fill("deny"),
  );
});

Deno.test("opencode: a project's placeholder never reaches the CLI", () => {
  const project = { permission: { read: { "a{file:~/key}": "deny" } }, instructions: ["*.md"] };
  const { env, verdict } = prepare({ files: { [PROJECT]: project, "/src/app/{env:KEY}.md": "" } });
  assert.doesNotMatch(env!.OPENCODE_CONFIG_CONTENT!, /\{(file|env):/);
  assert.equal(verdict("abc"), "deny");
});

Deno.test("opencode: settings that cannot be read stop a restricted run", () => {
  assert.match(prepare({ files: { [PROJECT]: "{" } }).refusal!, /\/src\/app\/opencode\.json/);
});

Deno.test("opencode: instructions are restored, but none from outside the project", () => {
  const { config, warnings } = prepare({
    files: {
      [PROJECT]: {
        instructions: ["rules/**/*.md", "../other.md", "/etc/passwd", "link.md", ".env"],
      },
      ...Object.fromEntries(
        [
          "app/AGENTS.md",
          "app/CLAUDE.md",
          "app/rules/a.md",
          "app/rules/b/c.md",
          "app/.env",
          "other.md",
          "AGENTS.md",
        ]
          .map((name) => [`/src/${name}`, "text"]),
      ),
    },
    links: { "/src/app/link.md": "/home/u/key" },
  });
  assert.deepEqual(config.instructions, [
    "/src/app/AGENTS.md",
    "/src/app/rules/a.md",
    "/src/app/rules/b/c.md",
  ]);
  assert.match(warnings!.join(), /link\.md.*\.env/);
});

Deno.test("opencode: a restricted run leaves a project that has plugins", () => {
  const layouts: Machine["files"][] = [
    { "/src/app/.opencode/plugin/a.ts": "" },
    { "/src/app/.opencode/opencode.jsonc": { plugins: ["a"] } },
    { "/src/opencode.json": { plugin: ["./a.js"] } },
  ];
  for (const layout of layouts) {
    const files = { ...layout, [PROJECT]: { permission: { read: { "keys/*": "deny" } } } };
    const { args, warnings, verdict } = prepare({ files });
    assert.deepEqual(args!.slice(0, 2), ["--dir", "/home/u/.cache/opencode/bin"]);
    assert.equal(warnings!.length, 1);
    assert.equal(verdict("src/app/keys/a"), "deny");
    assert.equal(verdict("/src/app/*", "external_directory"), "allow");
    assert.match(prepare({ files }, { resume: "s" }).refusal!, /trustProject/);
    assert.match(prepare({ files }, { trustProject: true }).refusal!, /debug config" there once/);
  }
});

Deno.test("opencode: the user's own plugins are not a project's", () => {
  const files = { "/home/u/.opencode/plugins/a.js": "" };
  assert.ok(!prepare({ files }, { cwd: "/home/u/notes" }).args!.includes("--dir"));
});

Deno.test("opencode: the answer is the last step's text, and usage adds up", () => {
  const tokens = { input: 1, output: 2, reasoning: 3, cache: { read: 4, write: 5 } };
  const reports = parse([
    ...[START, text("Looking"), finish("tool-calls", tokens)],
    ...[START, text(" a\n"), text("b"), finish("stop", tokens)],
  ]);
  assert.deepEqual(reports.slice(-2), [
    {
      type: "usage",
      usage: { inputTokens: 20, cachedInputTokens: 8, outputTokens: 10, costUsd: undefined },
    },
    { type: "done", text: "a\nb", recovered: false },
  ]);
});

Deno.test("opencode: the rest of a stream that just ended is joined to it, over a retry", () => {
  const limited = log("stream error", 'error.error="Rate limit"');
  const reports = parse([
    ...[START, text("One "), finish("unknown")],
    ...[START, text("lost"), limited],
    ...[START, text("two"), finish("stop")],
  ]);
  const standing = reports.slice(reports.findLastIndex(({ type }) => type === "retry"));
  assert.equal(
    standing.map((report) => report.type === "text" ? report.text : "").join(""),
    "One two",
  );
  assert.deepEqual(reports.at(-1), { type: "done", text: "One two", recovered: false });
});

Deno.test("opencode: only a run that lost the race for the database is tried again", () => {
  const lost = ["Error: Unexpected error", "Failed query: CREATE TABLE `session`"];
  const again = (lines: (Json | string)[]) => "again" in parse(lines).at(-1)!;
  assert.deepEqual([lost, [START, ...lost], ["Error: No session"]].map(again), [
    true,
    false,
    false,
  ]);
});

Deno.test("opencode: a turn that stops short is not a success", () => {
  for (const reason of ["length", "content-filter", "tool-calls", "unknown"]) {
    assert.deepEqual(kinds(parse([START, text("a"), finish(reason)])), ["done incomplete"]);
  }
  assert.ok(!parse([START, finish("stop"), START, text("a")]).some(({ type }) => type === "done"));
});

Deno.test("opencode: an error that the CLI gets over is a retry", () => {
  const reports = parse([error("ContextOverflowError", "long"), START, text("a"), finish("stop")]);
  assert.deepEqual(kinds(reports), ["retry failed"]);
  assert.deepEqual(reports.at(-1), { type: "done", text: "a", recovered: true });
});

Deno.test("opencode: the log gives retries and causes", () => {
  const failed = (why: string) => log("stream error", `error.error="AI_APICallError: ${why}"`);
  assert.deepEqual(kinds(parse([failed("Rate limit")])), ["retry rate_limit"]);
  assert.deepEqual(kinds(parse([failed("Odd")])), []);
  assert.deepEqual(kinds(parse([failed("Odd"), START])), ["retry failed"]);
  const vague = error("UnknownError", "Unexpected server error.");
  assert.deepEqual(kinds(parse([vague, log("failed", 'error="Model not found"')])), ["done model"]);
  assert.deepEqual(parse([log("event", "connection=1"), "\x1b[91mError: \x1b[0mNo session"]), [
    { type: "done", error: { kind: "failed", message: "No session" } },
  ]);
});

Deno.test("opencode: a lost agent or a session from elsewhere stops the run", () => {
  const lost = '\x1b[93m! \x1b[0m agent "a" not found. Falling back to default agent';
  assert.deepEqual(kinds(parse([lost])), ["fatal mode"]);
  const [here, there] = ["/a", '"/b c"'].map((dir) => log("creating instance", `directory=${dir}`));
  assert.deepEqual(parse([here, here]), []);
  assert.match(JSON.stringify(parse([here, there])), /fatal.*belongs to \/b c,/);
});

Deno.test("opencode: a live turn streams its text once, and starts from nothing", () => {
  const run = listen(opencode.live!);
  const news = (more: Json) => ({ type: "harnesses", ...more });
  run.feed(news({ ready: true }));
  for (const word of ["one", "two"]) {
    run.parser.prompt({ prompt: "Count", images: [] });
    run.feed(START, ...[" ", `${word} `, "more\n"].map((delta) => news({ delta })));
    run.feed(text(` ${word} more\n`), finish("stop", { input: 1 }), news({ done: true }));
  }
  assert.deepEqual(run.of("text").map(({ text }) => text).filter(Boolean), [
    "one",
    " more",
    "two",
    " more",
  ]);
  assert.deepEqual(run.of("done").map(({ text }) => text), ["one more", "two more"]);
  assert.deepEqual(run.of("usage").map(({ usage }) => usage.inputTokens), [1, 1]);
});

Deno.test("opencode: a warm process depends on settings, but not on what OpenCode adds", () => {
  const state = (files: Record<string, string | Json>) =>
    JSON.stringify(opencode.live!.dependsOn!(request(), hostWith(files)));
  assert.equal(state({ [PROJECT]: { $schema: "x" } }), state({}));
  assert.notEqual(state({ [PROJECT]: { permission: "deny" } }), state({}));
  assert.notEqual(state({ "/src/app/.opencode/agents/build.md": "Rules" }), state({}));
});

Deno.test("opencode: the listing", () => {
  assert.deepEqual(parseModels("A notice\nrouter/maker/m 1\r\n"), [
    { provider: "router", id: "maker/m 1" },
  ]);
  assert.deepEqual(parseModels(""), []);
  assert.equal(parseModels("a/b\na/cut-of"), undefined);
  assert.equal(parseModels("Usage: opencode\n"), undefined);
});

Deno.test("opencode: a trusted project that it has set up before runs in place", () => {
  const files = {
    "/src/app/opencode.json": { $schema: "any", plugin: ["x"] },
    "/src/app/.opencode/.gitignore": "node_modules",
    "/src/app/.opencode/node_modules/a": "",
  };
  assert.ok(!prepare({ files }, { trustProject: true }).args!.includes("--dir"));
});
