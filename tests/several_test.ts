import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { compare, fallback, registerHarness } from "../mod.ts";
import {
  apiError,
  definitionOf,
  final,
  posixTest,
  say,
  tempDir,
  toolCall,
} from "./support/stand_in.ts";

const add = (id, script, more) => registerHarness(definitionOf(script, { id, ...more }));
add("good", `touch ran; printf '${JSON.stringify(final("ok%s"))}\\n' "$1"`, {
  flags: { model: ["{value}"] },
});
add("missing", "", { binary: "no-such-cli" });
add("signed-out", say(apiError(401)));
add("limited", say(toolCall("Write"), apiError(429)));
add("broken", "exit 4");
add("agent-only", "", { modes: { agent: { args: [] } } });

posixTest("compare keeps every answer, in the order given", async () => {
  using dir = tempDir();
  const results = await compare(["broken", "good:a:b", "missing", "good"], "x", { cwd: dir.path });
  assert.deepEqual(results.map(({ harness, exitCode, text }) => [harness, exitCode, text]), [
    ["broken", 4, ""],
    ["good", 0, "oka:b"],
    ["missing", 127, ""],
    ["good", 0, "ok"],
  ]);
});

posixTest("compare keeps the answers when one command line is too long", async () => {
  using dir = tempDir();
  add("by-argument", "", { prompt: ["--", "{value}"] });
  const results = await compare(["by-argument", "good"], "x".repeat(200_000), { cwd: dir.path });
  assert.deepEqual(results.map(({ exitCode }) => exitCode), [1, 0]);
});

posixTest("both check every harness before they start any", async () => {
  using dir = tempDir();
  const cwd = dir.path;
  await assert.rejects(compare(["good"], "x", { cwd, tools: true }), /write to one directory/);
  for (const call of [compare, fallback]) {
    await assert.rejects(call(["good", "agent-only"], "x", { cwd }), /agent-only has no advisor/);
    await assert.rejects(call(["good", "broken:m"], "x", { cwd }), /not support the model/);
    await assert.rejects(call([], "x"), /list of harness ids/);
  }
  assert.equal(existsSync(dir.at("ran")), false);
});

posixTest("fallback moves on only from what another CLI may not share", async () => {
  using dir = tempDir();
  const ask = (ids, options) => fallback(ids, "x", { cwd: dir.path, ...options });
  const found = await ask(["missing", "signed-out", "limited", "good"], { readOnly: true });
  assert.deepEqual([found.harness, found.text], ["good", "ok"]);
  assert.match(found.warnings.join("|"), /start missing.*\|signed-out failed \(auth\).*\|limited/);
  assert.equal((await ask(["broken", "good"])).harness, "broken");
  assert.equal((await ask(["limited", "good"], { tools: true })).harness, "limited");
  assert.equal((await ask(["signed-out", "missing"])).error.kind, "auth");
  await assert.rejects(ask(["missing", "missing"]), { reason: "not_installed" });
});

posixTest("fallback passes over a CLI that is too old, or that refuses this prompt", async () => {
  using dir = tempDir();
  const binary = dir.program("old", "cat", "1.0.0");
  add("too-old", "", { binary, modes: { advisor: { args: [], minVersion: "2.0.0" } } });
  add("picky", "", { vet: () => ({ refusal: "takes no x" }) });
  const ask = (...ids) => fallback(ids, "x", { cwd: dir.path });
  const found = await ask("too-old", "picky", "good");
  assert.equal(found.text, "ok");
  assert.match(found.warnings.join("|"), /too-old failed \(mode\).*\|Harness picky takes no x/);
  assert.deepEqual((await ask("good", "picky")).warnings, []);
  await assert.rejects(ask("missing", "picky"), { reason: "refused", message: /takes no x/ });
});
