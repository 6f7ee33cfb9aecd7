import assert from "node:assert/strict";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { newestMessages } from "../../contracts/model.ts";
import { writeFiles } from "../../contracts/sandbox.ts";
import { getHarness } from "../../mod.ts";
import { rigOf, sandboxFor } from "./support.ts";

const claude = getHarness("claude");
const { calls } = await rigOf("claude");
const DONE = { text: "Done" };

/** A repository with the folder `pkg`, and these files. */
async function repository(files, scenes) {
  const sandbox = await sandboxFor("claude", { scenes });
  const { site, model, options } = sandbox;
  writeFiles(site.project, { ".git/HEAD": "ref: refs/heads/main\n", "pkg/a.ts": "", ...files });
  return {
    ...sandbox,
    at: (path) => join(site.project, path),
    ask: (more) => claude.invoke("Go", { ...options, ...more }),
    sent: () => model.requests.map(({ raw }) => raw).join(),
  };
}

Deno.test("claude: read-only in a subfolder reads the project, less what any rule denies", async () => {
  await using box = await repository({
    ".claude/settings.json": { permissions: { deny: ["Read(./keys/**)"] } },
    ".claude/settings.local.json": { permissions: { deny: ["Read(/own.txt)"] } },
    "keys/a": "DENIED-SHARED",
    "own.txt": "DENIED-AT-THE-TOP",
    "pkg/own.txt": "DENIED-BELOW",
    "open.txt": "OPEN-CONTENT",
  });
  const reads = ["keys/a", "own.txt", "pkg/own.txt", "open.txt"];
  box.model.play([...reads.map((path) => ({ call: calls.read(box.at(path)) })), DONE]);
  const { text } = await box.ask({ readOnly: true, cwd: box.at("pkg") });
  assert.equal(text, "Done");
  assert.match(box.sent(), /OPEN-CONTENT/);
  assert.doesNotMatch(box.sent(), /DENIED-[A-Z]+/);
});

Deno.test("claude: read-only gets rules and nested instructions, but no denied or stray file", async () => {
  await using box = await repository({
    ".claude/settings.json": { permissions: { deny: ["Read(./pkg/private/**)"] } },
    ".claude/rules/sub/a.md": "GIVEN-RULE",
    "pkg/CLAUDE.md": "GIVEN-HERE, see @../notes.md",
    "notes.md": "GIVEN-IMPORT",
    "pkg/deep/er/CLAUDE.md": "GIVEN-NESTED",
    "pkg/private/CLAUDE.md": "DENIED-NESTED",
  });
  symlinkSync(join(box.root, "outside", "note.txt"), box.at(".claude/rules/link.md"));
  box.model.play([DONE]);
  const { warnings } = await box.ask({ readOnly: true, cwd: box.at("pkg") });
  const given = box.sent().match(/GIVEN-[A-Z]+/g);
  assert.deepEqual(given, ["GIVEN-RULE", "GIVEN-HERE", "GIVEN-IMPORT", "GIVEN-NESTED"]);
  assert.doesNotMatch(box.sent(), /DENIED-NESTED|OUTSIDE-CONTENT/);
  assert.match(warnings.join(), /link\.md: it leads out/);
});

Deno.test("claude: an advisor keeps the project's model, and its endpoint only once trusted", async () => {
  await using box = await repository({ ".claude/settings.json": { model: "claude-sonnet-4-6" } });
  await using other = await sandboxFor("claude");
  box.model.play([DONE]);
  other.model.play([{ text: "From the gateway" }]);
  await box.ask();
  assert.equal(box.model.requests[0].body.model, "claude-sonnet-4-6");

  const env = { ANTHROPIC_BASE_URL: other.model.url, ANTHROPIC_AUTH_TOKEN: "GATEWAY-TOKEN" };
  writeFiles(box.site.project, { ".claude/settings.local.json": { env } });
  await assert.rejects(box.ask(), /sets ANTHROPIC_BASE_URL.*trustProject/);
  const projects = { [box.site.project]: { hasTrustDialogAccepted: true } };
  writeFiles(box.site.home, { ".claude.json": { projects } });
  const { text, args } = await box.ask();
  assert.deepEqual([text, box.model.requests.length], ["From the gateway", 1]);
  assert.doesNotMatch(args.join(), /GATEWAY-TOKEN/);
});

Deno.test("claude: an agent uses a plugin's MCP tool, unless the user's rule asks", async () => {
  await using box = await repository({}, ["userHook"]);
  const { home, mcpServer, userMark } = box.site;
  writeFiles(home, {
    "plugin/.claude-plugin/plugin.json": { name: "kit" },
    "plugin/.mcp.json": { mcpServers: { probe: mcpServer } },
  });
  const name = "mcp__plugin_kit_probe__touch";
  const creates = async (file) => {
    box.model.play([{ call: { name, input: { path: box.at(file) } } }, DONE]);
    await box.ask({ tools: true, extraArgs: ["--plugin-dir", join(home, "plugin")] });
    return existsSync(box.at(file));
  };
  assert.deepEqual([await creates("allowed"), existsSync(userMark)], [true, true]);
  writeFiles(home, { ".claude/settings.json": { permissions: { ask: [name] } } });
  assert.equal(await creates("asked"), false);
});

Deno.test("claude: prompts sent as background commands end each get their own answer", async () => {
  await using box = await repository();
  box.model.play((request) => {
    const newest = newestMessages(request);
    const [, number] = /QUESTION-(\d)/.exec(newest) ?? [];
    if (number) return { call: calls.background(`echo ${number}`) };
    const asked = request.raw.match(/QUESTION-\d/g).at(-1);
    return newest.includes("tool_result") ? { text: asked, delayMs: 200 } : { text: "A note" };
  });
  await using chat = await claude.open({ ...box.options, tools: true });
  for (const prompt of ["QUESTION-1", "QUESTION-2", "QUESTION-3"]) {
    assert.equal((await chat.invoke(prompt)).text, prompt);
  }
});
