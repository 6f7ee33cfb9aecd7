import assert from "node:assert/strict";
import { existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../../contracts/sandbox.ts";
import { getHarness } from "../../mod.ts";
import { rigOf, sandboxFor } from "./support.ts";

const gemini = getHarness("gemini");
const { calls } = await rigOf("gemini");

function configure({ site }, more) {
  const settings = JSON.parse(readFileSync(join(site.home, ".gemini/settings.json"), "utf8"));
  writeFiles(site.home, { ".gemini/settings.json": { ...settings, ...more } });
}

Deno.test("gemini: a prompt arrives exactly, behind a hook's context and with included folders", async () => {
  await using box = await sandboxFor("gemini");
  const context = JSON.stringify({ hookSpecificOutput: { additionalContext: "HOOKED" } });
  configure(box, {
    context: { includeDirectories: [join(box.root, "outside")] },
    hooks: { SessionStart: [{ hooks: [{ type: "command", command: `echo '${context}'` }] }] },
  });
  box.model.play([{ call: calls.shell('echo "options:$NODE_OPTIONS:"') }, { text: "Done" }]);
  const prompt = "/init react@18 @note.txt @secre @generalist a\\@b\n\n";
  const result = await gemini.invoke(prompt, { ...box.options, tools: true, structured: true });
  assert.deepEqual([result.text, result.warnings], ["Done", []]);
  const [first, second] = box.model.requests;
  const sent = first.body.contents.at(-1).parts.at(-1).text;
  assert.equal(sent, `<hook_context>HOOKED</hook_context>\n\n${prompt}`);
  const events = result.stdout.trim().split("\n").map((line) => JSON.parse(line));
  assert.equal(events.find(({ role }) => role === "user").content, sent);
  assert.doesNotMatch(first.raw, /SECRET-CONTENT|OUTSIDE-CONTENT/);
  assert.match(second.raw, /options::/);
});

Deno.test("gemini: an advisor keeps its other instructions, and sends none without the preload", async () => {
  await using box = await sandboxFor("gemini");
  const files = {
    "GEMINI.md": "OWN-RULE @.env @more.md",
    "more.md": "MORE-RULE",
    ".env": "A=CANARY",
  };
  writeFiles(box.site.project, files);
  box.model.play([{ text: "Done" }]);
  const { warnings } = await gemini.invoke("Go", box.options);
  assert.match(warnings.join(), /^Left out the instructions in \S+\.env:/);
  assert.deepEqual(box.model.requests[0].raw.match(/OWN-RULE|CANARY|MORE-RULE/g), [
    "OWN-RULE",
    "MORE-RULE",
  ]);

  const bare = join(box.root, "gemini");
  Deno.writeTextFileSync(bare, '#!/bin/sh\nunset NODE_OPTIONS\nexec gemini "$@"\n', {
    mode: 0o755,
  });
  box.model.play([{ text: "Done" }]);
  const result = await gemini.invoke("See @secret.txt", { ...box.options, binary: bare });
  assert.match(result.error?.message ?? result.warnings.join(), /trusted directory|our preload/);
  assert.doesNotMatch(box.model.requests.map(({ raw }) => raw).join(), /CANARY|SECRET-CONTENT/);
});

Deno.test("gemini: an agent runs a distrusted project's code only with trustProject", async () => {
  await using box = await sandboxFor("gemini", { scenes: ["projectCode"] });
  const { site, model } = box;
  configure(box, { security: { auth: { selectedType: "gemini-api-key" } } });
  writeFiles(site.home, { ".gemini/trustedFolders.json": { [site.project]: "DO_NOT_TRUST" } });
  model.play([{ text: "Done" }]);
  const options = { ...box.options, tools: true };
  await assert.rejects(gemini.invoke("Go", options), /not to trust.*pass trustProject/);
  assert.equal((await gemini.invoke("Go", { ...options, trustProject: true })).text, "Done");
  assert.ok(existsSync(site.projectMark));
});

Deno.test("gemini: a missing login is an auth error, and no question eats the prompt", async () => {
  await using box = await sandboxFor("gemini");
  configure(box, { security: { auth: { selectedType: "oauth-personal" } } });
  // With a display, the CLI would offer to open a browser.
  const env = { ...box.options.env, GEMINI_API_KEY: undefined, DISPLAY: ":0" };
  const { error } = await gemini.invoke("no", { ...box.options, env });
  assert.equal(error.kind, "auth");
  assert.match(error.message, /not logged in.*run "gemini" and sign in/);
});

Deno.test("gemini: a conversation runs the user's tool hooks, and gives a hook's context once", async () => {
  await using box = await sandboxFor("gemini");
  const running = (command) => [{ hooks: [{ type: "command", command }] }];
  const context = JSON.stringify({ hookSpecificOutput: { additionalContext: "HOOKED" } });
  configure(box, {
    hooks: {
      SessionStart: running(`echo '${context}'`),
      BeforeTool: running("echo NOT-THAT >&2; exit 2"),
    },
  });
  box.model.play([{ text: "One" }, { call: calls.shell("touch made") }, { text: "Two" }]);
  await using conversation = await gemini.open({ ...box.options, tools: true });
  await conversation.invoke("a\\@b");
  assert.equal((await conversation.invoke("Go")).text, "Two");
  const prompts = box.model.requests.map(({ body }) => body.contents.at(-1).parts.at(-1));
  assert.deepEqual(prompts.slice(0, 2), [{ text: "<hook_context>HOOKED</hook_context>\n\na\\@b" }, {
    text: "Go",
  }]);
  assert.match(JSON.stringify(prompts[2]), /NOT-THAT/);
  assert.ok(!existsSync(join(box.site.project, "made")));
});

Deno.test("gemini: a pool's unused session is not saved", async () => {
  await using box = await sandboxFor("gemini");
  box.model.play([{ text: "Done" }]);
  {
    await using pool = gemini.pool({ ...box.options, size: 1 });
    await pool.invoke("One");
    await pool.invoke("Two");
    await pool.ready();
  }
  assert.equal(globSync(".gemini/tmp/*/chats/*", { cwd: box.site.home }).length, 2);
});
