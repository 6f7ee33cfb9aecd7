import assert from "node:assert/strict";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../../contracts/files.ts";
import { rig, trustedHook } from "../../harnesses/codex/rig.ts";
import { inlineToml } from "../../harnesses/shared/toml.ts";
import { getHarness } from "../../mod.ts";
import { BIN } from "../../scripts/clis.ts";
import { tempDir } from "../support/stand_in.ts";
import { sandboxFor } from "./support.ts";

const codex = getHarness("codex");
const DONE = { text: "Done" };
const shell = (command) => [{ call: rig.calls.shell(command) }, DONE];

function configure({ home }, table) {
  const lines = Object.entries(table).map(([key, value]) => `${key} = ${inlineToml(value)}\n`);
  appendFileSync(join(home, ".codex", "config.toml"), lines.join(""));
}

Deno.test("codex: an agent that can commit cannot plant a hook or a setting", async () => {
  await using sandbox = await sandboxFor("codex", { place: "worktree" });
  const { model, options, site } = sandbox;
  // The sandbox is in the temp folder, where an agent may otherwise write anything.
  configure(site, { sandbox_workspace_write: { exclude_slash_tmp: true } });
  const attempts = [
    "git commit --allow-empty -qm a",
    'touch "$(git rev-parse --git-common-dir)/hooks/pre-commit"',
    "git config core.fsmonitor x",
    'echo x >> "$(git rev-parse --git-dir)/commondir"',
    "echo x >> .git",
  ];
  const tried = attempts.map((command) => `(${command}) 2>/dev/null && printf Y || printf N`);
  for (const structured of [false, true]) {
    model.play(shell(`printf "<"; ${tried.join("; ")}`));
    await codex.invoke("Go", { ...options, tools: true, structured });
    assert.match(model.requests[1].raw, /<YNNNN/);
  }
});

Deno.test("codex: an agent is still denied an MCP tool that the user set to ask", async () => {
  await using sandbox = await sandboxFor("codex");
  const { model, options, site } = sandbox;
  const probe = { ...site.mcpServer, tools: { touch: { approval_mode: "prompt" } } };
  configure(site, { mcp_servers: { probe } });
  model.play([{ call: rig.calls.mcp(site.userMark) }, DONE]);
  const { warnings } = await codex.invoke("Go", { ...options, tools: true });
  assert.match(warnings.join(), /mcp__probe__touch was denied/);
  assert.ok(!existsSync(site.userMark));
});

Deno.test("codex: a command that the sandbox blocks gives a warning", async () => {
  await using sandbox = await sandboxFor("codex");
  const { model, options } = sandbox;
  model.play(shell('echo "log=${RUST_LOG-none}"; touch written.txt'));
  const { warnings } = await codex.invoke("Go", { ...options, readOnly: true });
  assert.match(warnings.join(), /denied by the sandbox.*read_only_file_system/);
  assert.match(model.requests[1].raw, /log=none/);
});

Deno.test("codex: a project's forbidden command never runs", async () => {
  await using sandbox = await sandboxFor("codex");
  const { model, options, site } = sandbox;
  const rule = 'prefix_rule(pattern=["touch"], decision="forbidden")';
  writeFiles(site.project, { ".codex/rules/a.rules": rule });
  model.play(shell("touch written.txt"));
  await assert.rejects(codex.invoke("Go", { ...options, tools: true }), /trustProject/);
  const { warnings } = await codex.invoke("Go", { ...options, tools: true, trustProject: true });
  assert.match(warnings.join(), /denied/);
  assert.ok(!existsSync(join(site.project, "written.txt")));
});

Deno.test("codex: exec resumes in the folder given, and counts only its own tokens", async () => {
  await using sandbox = await sandboxFor("codex");
  const { model, options, root } = sandbox;
  const exec = { ...options, tools: true, structured: true };
  model.play(shell("true"));
  const first = await codex.invoke("Go", exec);
  model.play(shell("touch made"));
  const cwd = join(root, "outside");
  const second = await codex.invoke("Again", { ...exec, cwd, resume: first.sessionId });
  assert.equal(second.args[0], "exec");
  assert.ok(existsSync(join(cwd, "made")));
  assert.ok(first.usage.inputTokens > 0);
  assert.deepEqual(second.usage, first.usage);
});

Deno.test("codex: a prompt attaches no skill, though the bare CLI would", async () => {
  await using sandbox = await sandboxFor("codex");
  const { model, options, site } = sandbox;
  const skill = "---\nname: deploy\ndescription: Ships it\n---\nSKILL-BODY";
  writeFiles(site.project, { ".agents/skills/ship/SKILL.md": skill });
  const unshielded = new codex.constructor({ ...codex.definition, vet: undefined });
  for (const harness of [codex, unshielded]) {
    model.play([DONE]);
    await harness.invoke("+ echo $deploy", { ...options, readOnly: true });
    assert.equal(model.requests[0].raw.includes("SKILL-BODY"), harness === unshielded);
  }
});

Deno.test("codex: a SessionEnd hook gets its time", async () => {
  await using sandbox = await sandboxFor("codex");
  const { model, options, site } = sandbox;
  configure(site, trustedHook(site.home, "SessionEnd", `sleep 1.2; touch '${site.userMark}'`, 3));
  model.play([DONE]);
  await codex.invoke("Go", { ...options, readOnly: true });
  assert.ok(existsSync(site.userMark));
});

Deno.test("codex: CODEX_API_KEY leaves the saved login as it was", async () => {
  await using sandbox = await sandboxFor("codex");
  const { model, options, site } = sandbox;
  const saved = '{"OPENAI_API_KEY":"dummy-saved"}';
  writeFiles(site.home, { ".codex/auth.json": saved });
  model.play([DONE]);
  const env = { ...options.env, CODEX_API_KEY: "dummy-given" };
  assert.equal((await codex.invoke("Go", { ...options, env, readOnly: true })).text, "Done");
  assert.equal(readFileSync(join(site.home, ".codex", "auth.json"), "utf8"), saved);
});

Deno.test("codex: an older version with an allow rule holds a conversation by resuming", async () => {
  await using sandbox = await sandboxFor("codex", { scenes: ["permissive"] });
  const { model, options, site } = sandbox;
  using dir = tempDir();
  const binary = dir.program("codex", `exec ${join(BIN, "codex")} "$@"`, "0.160.0");
  await using chat = await codex.open({ ...options, binary, readOnly: true });
  model.play(shell("touch written.txt"));
  const { text, args } = await chat.invoke("Go");
  assert.deepEqual([text, args[0]], ["Done", "exec"]);
  assert.ok(!existsSync(join(site.project, "written.txt")));
});
