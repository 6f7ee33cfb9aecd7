import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { getHarness, listHarnesses, registerHarness } from "../mod.ts";
import { definitionProblem } from "../harnesses/check.ts";
import { definitionOf, final, posixTest, say, standIn, tempDir } from "./support/stand_in.ts";

Deno.test("the twelve harnesses have exactly their modes", () => {
  const having = (mode) =>
    listHarnesses().slice(0, 12).filter((harness) => harness.invocationModes[mode])
      .map(({ id }) => id).join(" ");
  assert.equal(
    having("agent"),
    "claude codex gemini grok pi omp prime-agent antigravity opencode github-copilot qwen cursor",
  );
  assert.equal(having("advisor"), "claude gemini grok pi prime-agent opencode github-copilot");
  assert.equal(having("readOnly"), "claude codex grok pi opencode github-copilot");
  for (const { definition } of listHarnesses()) {
    assert.equal(definitionProblem(definition), undefined);
  }
});

Deno.test("a missing mode is refused with the retry that works", async () => {
  const advisor = "Harness codex has no advisor without tools invocation; " +
    "retry with tools: true to start its full agent";
  assert.equal(getHarness("codex").invocationError(), advisor);
  assert.equal(getHarness("codex").buildInvocation("x"), null);
  await assert.rejects(getHarness("codex").invoke("x"), { message: advisor, reason: "refused" });
  assert.equal(
    getHarness("gemini").invocationError({ readOnly: true }),
    "Harness gemini has no read-only full agent invocation",
  );
  const claude = getHarness("claude");
  assert.match(claude.invocationError({ readOnly: true, tools: false }), /still has tools/);
  assert.equal(claude.invocationError({ readOnly: true, tools: true }), null);
});

Deno.test("the documented flags come first, and the prompt is not among them", () => {
  const options = { env: { HOME: "/no/such/home", CODEX_HOME: undefined } };
  const codex = getHarness("codex").buildInvocation("PROMPT", { ...options, readOnly: true });
  assert.equal(codex.args.slice(0, 4).join(" "), "exec --skip-git-repo-check --sandbox read-only");
  assert.equal(codex.stdin, "PROMPT");
  for (const harness of listHarnesses().filter(({ definition }) => definition.provenVersion)) {
    const { args } = harness.buildInvocation("PROMPT", { ...options, tools: true });
    assert.ok(!args.join().includes("PROMPT"), harness.id);
  }
});

Deno.test("readOnlyNetwork says only what was checked", () => {
  const grok = getHarness("grok");
  assert.deepEqual(["linux", "darwin", "win32"].map((os) => grok.readOnlyNetwork(os)), [
    false,
    true,
    null,
  ]);
  assert.equal(getHarness("codex").readOnlyNetwork("linux"), false);
  assert.equal(getHarness("qwen").readOnlyNetwork("linux"), null);
  assert.equal(grok.readOnlyNetwork("constructor"), null);
});

posixTest("bad input is refused, by name, before the spawn", async () => {
  using dir = tempDir();
  const flags = { model: [], effort: [], resume: [], images: [], addDirs: [] };
  const harness = standIn(`touch ${dir.at("ran")}; ${say(final("ok"))}`, { flags });
  const refusals = [
    ["", {}, /prompt is empty/],
    [" \n\t", {}, /prompt is empty/],
    [42, {}, /must be a string: got 42/],
    ["a\0b", {}, /NUL at index 1/],
    ["é".repeat(16 * 1024 * 1024 + 1), {}, /33554434 bytes, over the limit of 32 MiB/],
    ["x", { model: "--dangerously" }, /model .*"--dangerously"/],
    ["x", { model: "a\nb" }, /Option model/],
    ["x", { resume: "-r" }, /resume .*"-r"/],
    ["x", { resume: "../../session" }, /Option resume/],
    ["x", { effort: "low --tools" }, /one lowercase word/],
    ["x", { effort: "High" }, /"High"/],
    ...[-1, NaN, 2 ** 31, Infinity, "5"].flatMap((ms) => [
      ["x", { timeoutMs: ms }, new RegExp(`timeoutMs .*got "?${ms}`)],
      ["x", { idleTimeoutMs: ms }, /idleTimeoutMs/],
    ]),
    ["x", { readonly: true }, /Unknown option "readonly"/],
    ["x", { readOnly: "false" }, /true or false/],
    ["x", { system: "s" }, /does not support the system option/],
    ["x", { extraArgs: ["--x"], readOnly: true }, /could widen/],
    ["x", { trustProject: true }, /without trustProject/],
    ["x", { env: { KEY: "se\0cret" } }, /^(?!.*cret).*invalid entry "KEY"/],
    ["x", { addDirs: [dir.at("none")], tools: true }, /none", which is not a directory/],
    ["x", { images: [dir.at("a.png")] }, /a\.png": there is no such file/],
    ["x", { images: [dir.write("b.png", "text")] }, /b\.png": it is not a PNG/],
    ["x", { schema: { type: "nonsense" } }, /not a valid JSON Schema/],
    ["x", { extraArgs: ["x".repeat(131072)], tools: true }, /needs 131072 bytes/],
    ["x", null, /must be an object/],
  ];
  for (const [prompt, options, message] of refusals) {
    await assert.rejects(harness.invoke(prompt, options), { reason: "refused", message });
  }
  await assert.rejects(harness.stream("").result, { reason: "refused" });
  await assert.rejects(Array.fromAsync(harness.stream("")), { reason: "refused" });
  await assert.rejects(harness.listModels(), /has no model listing/);
  assert.equal((await harness.invoke("x", { signal: AbortSignal.abort() })).aborted, true);
  assert.equal(existsSync(dir.at("ran")), false);
  await harness.invoke("x");
  assert.equal(existsSync(dir.at("ran")), true);
});

posixTest("a spawn error tells the binary from the directory, and keeps its code", async () => {
  using dir = tempDir();
  const harness = standIn("true", { install: "npm install -g it" });
  const failures = [
    [{ env: { PATH: dir.path } }, "not_installed", "ENOENT", /not on PATH.*npm install -g it/],
    [{ binary: dir.at("none") }, "not_installed", "ENOENT", /binary .*none" does not exist/],
    [{ cwd: dir.at("none") }, "spawn", "ENOENT", /working directory .*none" does not exist/],
    [{ cwd: dir.write("file", "") }, "spawn", "ENOENT", /is not a directory/],
    [{ binary: dir.at("file") }, "spawn", "EACCES", /not an executable/],
    [{ binary: dir.write("odd", "#!/no/such\n", 0o755) }, "spawn", "ENOENT", /interpreter/],
  ];
  for (const [options, reason, code, message] of failures) {
    await assert.rejects(harness.invoke("x", options), { reason, code, message });
  }
  assert.equal(await harness.detect({ env: { PATH: dir.path } }), null);
});

posixTest("a version under the floor never gets the prompt", async () => {
  using dir = tempDir();
  const script = `cat > ${dir.at("prompt")}; ${say(final("ok"))}`;
  const claude = getHarness("claude");
  const old = await claude.invoke("SECRET", { binary: dir.program("old", script, "2.1.9") });
  assert.equal(old.error.kind, "mode");
  assert.match(old.error.message, /from version 2\.1\.248, and this is 2\.1\.9/);
  assert.ok(!existsSync(dir.at("prompt")) || dir.read("prompt") === "");
  const fresh = await claude.invoke("SECRET", { binary: dir.program("new", script, "2.10.0") });
  assert.equal(fresh.text, "ok");
  assert.match(dir.read("prompt"), /SECRET/);
});

Deno.test("registerHarness checks a definition", () => {
  const problems = [
    [{ id: "claude" }, /"claude" is taken/],
    [{ id: "Bad Id" }, /definition\.id must be/],
    [{ modes: {} }, /must hold a mode/],
    [{ modes: { readonly: { args: [] } } }, /modes\.readonly is not one of/],
    [{ modes: { agent: { args: "-p" } } }, /agent\.args must be a list/],
    [{ modes: { agent: { args: [], files: { "../x": "" } } } }, /plain file name/],
    [{ prompt: ["{value}"] }, /read as a flag/],
    [{ binary: undefined }, /binary is missing/],
  ];
  for (const [change, message] of problems) {
    assert.throws(() => registerHarness(definitionOf("true", change)), message);
  }
  const harness = registerHarness(definitionOf("true", { prompt: ["--", "{value}"] }));
  assert.equal(getHarness("stand-in"), harness);
  assert.deepEqual(harness.buildInvocation("{cwd} $& -x").args.slice(-2), ["--", "{cwd} $& -x"]);
  assert.throws(() => getHarness("nope"), /Unknown harness "nope": the ids are claude, /);
});
