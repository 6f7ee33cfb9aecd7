import assert from "node:assert/strict";
import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../../contracts/sandbox.ts";
import { extension, providers } from "../../harnesses/protocols/pi_rig.ts";
import { getHarness } from "../../mod.ts";
import { sandboxFor } from "./support.ts";

const pi = getHarness("pi");

Deno.test("pi: restricted runs leave old commands and sessionDir alone, and still resume", async () => {
  await using sandbox = await sandboxFor("pi");
  const { site, model, options } = sandbox;
  writeFiles(site.project, {
    ".pi/commands/old.md": "",
    ".pi/settings.json": { sessionDir: "logs" },
  });
  const listing = () => readdirSync(site.project, { recursive: true }).sort();
  const before = listing();

  model.play([{ text: "One" }]);
  const first = await pi.invoke("FIRST-PROMPT", options);
  assert.equal(first.text, "One", first.error?.message);
  assert.match(model.requests[0].raw, /PROJECT-CONVENTION/);
  assert.deepEqual(model.requests[0].tools, []);

  model.play([{ call: { name: "read", input: { path: "secret.txt" } } }, { text: "Two" }]);
  const second = await pi.invoke("Next", { ...options, readOnly: true, resume: first.sessionId });
  assert.deepEqual([second.text, second.sessionId], ["Two", first.sessionId]);
  assert.match(model.requests[1].raw, /FIRST-PROMPT.*SECRET-CONTENT/);

  model.play([{ text: "Unsaved" }]);
  assert.equal((await pi.invoke("Aside", { ...options, ephemeral: true })).text, "Unsaved");
  assert.match(model.requests[0].raw, /PROJECT-CONVENTION/);
  const saved = readdirSync(join(site.home, ".pi/agent/sessions"), { recursive: true });
  assert.equal(saved.filter((name) => name.endsWith(".jsonl")).length, 1);
  assert.deepEqual(listing(), before);

  model.play([{ text: "Three" }]);
  const third = await pi.invoke("Last", { ...options, tools: true, resume: first.sessionId });
  assert.equal(third.text, "Three", third.error?.message);
  assert.ok(model.requests[0].tools.includes("bash"));
  assert.equal(existsSync(join(site.project, ".pi/prompts")), true);
});

Deno.test("pi: beside a link to a secret, the user's linked instructions still load", async () => {
  await using sandbox = await sandboxFor("pi");
  const { site, model, options } = sandbox;
  writeFiles(site.home, { ".netrc": "PASSWORD", "dotfiles/rules.md": "USER-RULE" });
  symlinkSync(join(site.home, "dotfiles/rules.md"), join(site.home, ".pi/agent/AGENTS.md"));
  symlinkSync(join(site.home, ".netrc"), join(site.project, "AGENTS.override.md"));
  model.play([{ text: "Done" }]);
  const { warnings } = await pi.invoke("Hello\n", options);
  assert.match(model.requests[0].raw, /USER-RULE.*PROJECT-CONVENTION/);
  assert.doesNotMatch(model.requests[0].raw, /PASSWORD/);
  assert.equal(warnings.length, 1);
  assert.match(warnings[0], /AGENTS\.override\.md/);
});

Deno.test("pi: an image for a model that takes none fails before any request", async () => {
  await using sandbox = await sandboxFor("pi");
  const { root, site, model } = sandbox;
  writeFiles(site.home, { ".pi/agent/models.json": providers(site, { input: ["text"] }) });
  const options = { ...sandbox.options, images: [join(root, "outside/pixel.png")] };
  await using conversation = await pi.open(options);
  for (const { error } of [await pi.invoke("Look", options), await conversation.invoke("Look")]) {
    assert.equal(error.kind, "model");
    assert.match(error.message, /m1 takes no images/);
  }
  assert.deepEqual(model.requests, []);
});

Deno.test("pi: a turn that an extension begins answers no prompt", async () => {
  await using sandbox = await sandboxFor("pi");
  const { site, model, options } = sandbox;
  writeFiles(site.home, {
    ".pi/agent/extensions/news.js": extension(`pi.on("agent_settled", () => {
      const news = { customType: "news", content: "NEWS", display: false };
      if (!globalThis.told) pi.sendMessage(news, { triggerTurn: true });
      globalThis.told = true;
    });`),
  });
  model.play([
    { when: "FIRST", text: "One" },
    { when: "SECOND", text: "Two" },
    { text: "Noted", delayMs: 300 },
  ]);
  await using conversation = await pi.open(options);
  assert.equal((await conversation.invoke("FIRST")).text, "One");
  assert.equal((await conversation.invoke("SECOND")).text, "Two");
  assert.deepEqual(model.replies.map(({ text }) => text), ["One", "Noted", "Two"]);
});
