import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { newestMessages } from "../../contracts/model.ts";
import { ASKING_FILE } from "../../contracts/probes.ts";
import { writeFiles } from "../../contracts/sandbox.ts";
import { getHarness } from "../../mod.ts";
import { sleeper, until } from "../support/stand_in.ts";
import { crash } from "../storm/processes.ts";
import { rigOf, sandboxFor } from "./support.ts";

const claude = getHarness("claude");
const { calls } = await rigOf("claude");
const DONE = { text: "Done" };

const filesIn = (dir) =>
  readdirSync(dir, { recursive: true }).map((name) => join(dir, name))
    .filter((path) => statSync(path).isFile());

/** A sandbox that counts the processes which have started there, by a hook of the user's. */
async function counting(options) {
  const box = await sandboxFor("claude", options);
  const log = join(box.root, "starts");
  const hooks = [{ type: "command", command: `echo >> '${log}'` }];
  const settings = { hooks: { SessionStart: [{ matcher: "startup|resume", hooks }] } };
  writeFiles(box.site.home, { ".claude/settings.json": settings });
  return { ...box, settings, starts: () => readFileSync(log, "utf8").length };
}

Deno.test("claude: a used process has fresh sessions, and leaves only those that were used", async () => {
  await using box = await counting({ place: "root" });
  const schema = { type: "object", properties: { price: { type: "number", multipleOf: 0.01 } } };
  const results = [];
  {
    await using pool = claude.pool({ ...box.options, readOnly: true, schema, system: "GIVEN" });
    for (const prompt of ["JOB-1", "JOB-2", "JOB-3"]) {
      box.model.play([{ call: calls.answer({ price: 19.99 }) }]);
      results.push(await pool.invoke(prompt));
      const [{ raw }] = box.model.requests;
      assert.deepEqual(raw.match(/JOB-\d|GIVEN|19\.99/g).sort(), ["GIVEN", prompt]);
      assert.equal(raw.includes("untracked.txt"), prompt !== "JOB-1");
      writeFiles(box.site.project, { "untracked.txt": "" });
    }
  }
  assert.equal(box.starts(), 1);
  for (const { output, usage } of results) {
    assert.deepEqual([output, usage], [{ price: 19.99 }, results[0].usage]);
  }
  const saved = filesIn(join(box.site.home, ".claude", "projects"));
  assert.deepEqual(
    saved.map((path) => /([^/]+)\.jsonl$/.exec(path)?.[1]).sort(),
    results.map(({ sessionId }) => sessionId).sort(),
  );
  box.model.play([DONE]);
  await claude.invoke("More", { ...box.options, resume: results[2].sessionId });
  assert.deepEqual(box.model.requests[0].raw.match(/JOB-\d/g), ["JOB-3"]);
});

Deno.test("claude: a pool never runs the user's own /clear", async () => {
  await using box = await sandboxFor("claude");
  writeFiles(box.site.home, { ".claude/commands/clear.md": "JOB-0" });
  box.model.play([DONE]);
  await using pool = claude.pool(box.options);
  for (const prompt of ["JOB-1", "JOB-2"]) await pool.invoke(prompt);
  assert.deepEqual(box.model.requests.map(({ raw }) => raw.match(/JOB-\d/g)), [["JOB-1"], [
    "JOB-2",
  ]]);
});

Deno.test("claude: an ephemeral pool saves no prompt, and follows the user's files", async () => {
  await using box = await counting();
  const { home, project } = box.site;
  {
    await using pool = claude.pool({ ...box.options, readOnly: true, ephemeral: true });
    const sent = async () => {
      box.model.play([{ call: calls.read(join(project, "secret.txt")) }, DONE]);
      assert.equal((await pool.invoke("PRIVATE-PROMPT")).text, "Done");
      return box.model.requests.at(-1).raw;
    };
    const secret = readFileSync(join(project, "secret.txt"), "utf8").trim();
    await sent();
    assert.deepEqual([(await sent()).includes(secret), box.starts()], [true, 1]);
    const permissions = { deny: ["Read(//**/secret.txt)"] };
    writeFiles(home, { ".claude/settings.json": { ...box.settings, permissions } });
    assert.deepEqual([(await sent()).includes(secret), box.starts()], [false, 2]);
  }
  for (const path of filesIn(home)) assert.doesNotMatch(readFileSync(path, "utf8"), /PRIVATE-/);
});

Deno.test("claude: a stopped turn's tasks end unheard, and an earlier turn's stay", async () => {
  await using box = await counting();
  const [server, command, subagents] = [sleeper(), sleeper(), sleeper()];
  await using chat = await claude.open({ ...box.options, tools: true });
  box.model.play([{ call: calls.background(server.command) }, DONE]);
  await chat.invoke("FIRST");
  box.model.play([{ text: "Plain" }]);
  const { usage } = await chat.invoke("Plain");

  box.model.play([
    { call: calls.background(command.command) },
    { call: calls.backgroundSubagent("SUBTASK") },
    { text: "Waiting" },
    { when: "SUBTASK", call: calls.shell(subagents.command), delayMs: 500 },
  ]);
  const controller = new AbortController();
  const stopped = chat.invoke("SECOND", { signal: controller.signal });
  await subagents.started();
  await until(() => box.model.replies.some(({ text }) => text === "Waiting"), "the model waits");
  controller.abort();
  assert.equal((await stopped).aborted, true);
  assert.deepEqual([await command.count(), await subagents.count()], [0, 0]);

  box.model.play((request) => ({ text: newestMessages(request).match(/THIRD/)?.[0] ?? "Woken" }));
  // Time for a task's end to wake the model, which it must not.
  await delay(1500);
  const next = await chat.invoke("THIRD");
  assert.deepEqual([next.text, next.usage.inputTokens], ["THIRD", usage.inputTokens]);
  assert.deepEqual([box.model.requests.length, box.starts(), await server.count()], [1, 1, 1]);
  assert.match(box.model.requests[0].raw, /FIRST.*SECOND.*THIRD/);
});

Deno.test("claude: wherever a stop lands, the next turn has its own answer", async () => {
  await using box = await sandboxFor("claude");
  box.model.play((request) => ({ text: request.raw.match(/ASKED-\w+/g).at(-1) }));
  await using chat = await claude.open(box.options);
  for (const timeoutMs of [1, 2, 5, 10, 20, 40, 80]) {
    await chat.invoke("ASKED-stopped", { timeoutMs });
    assert.equal((await chat.invoke(`ASKED-${timeoutMs}`)).text, `ASKED-${timeoutMs}`);
  }
});

Deno.test("claude: a one-off run warns of an MCP server's question, and of nothing else", async () => {
  await using box = await sandboxFor("claude", { scenes: ["userMcp"] });
  const env = { ...box.options.env, TMPDIR: box.site.temp };
  const warnings = async (file) => {
    box.model.play([{ call: calls.mcp(join(box.site.project, file)) }, DONE]);
    return (await claude.invoke("Go", { ...box.options, env, tools: true })).warnings;
  };
  assert.match((await warnings(ASKING_FILE)).join(), /^Declined a question .* mcp__probe__touch/);
  assert.deepEqual(await warnings("plain.txt"), []);
  assert.doesNotMatch(readdirSync(box.site.temp).join(), /harnesses-asked/);
});

Deno.test("a session that lost a background command answers the prompt that resumes it", async () => {
  await using sandbox = await sandboxFor("claude");
  const options = { ...sandbox.options, tools: true };
  async function crashed() {
    sandbox.model.play([{ call: calls.background("sleep 60") }, { text: "Started" }]);
    await using chat = await claude.open(options);
    const { sessionId } = await chat.invoke("Start it");
    sandbox.model.play([{ text: "Noted" }]);
    await chat.invoke("Note it");
    crash(sandbox);
    sandbox.model.play([{ text: "Own answer" }]);
    return { ...options, resume: sessionId };
  }
  assert.equal((await claude.invoke("Go on", await crashed())).text, "Own answer");
  await using chat = await claude.open(await crashed());
  assert.equal((await chat.invoke("Go on")).text, "Own answer");
});
