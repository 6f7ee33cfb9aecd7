import assert from "node:assert/strict";
import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { writeFiles } from "../../contracts/sandbox.ts";
import { getHarness } from "../../mod.ts";
import { rigOf, sandboxFor } from "./support.ts";

const grok = getHarness("grok");
const { calls } = await rigOf("grok");
const DONE = { text: "Done" };
/** Any extra argument keeps an agent on the headless command. */
const HEADLESS_AGENT = { tools: true, extraArgs: ["--max-turns=9"] };

async function project(scenes) {
  const sandbox = await sandboxFor("grok", { scenes });
  return {
    ...sandbox,
    at: (path) => join(sandbox.site.project, path),
    /** The result, with the text events that no retry voided, and the last request. */
    async ask(script, more, prompt = "Go") {
      sandbox.model.play(script);
      let streamed = "";
      const onEvent = (event) => {
        if (event.type === "text") streamed += event.text;
        if (event.type === "retry") streamed = streamed.slice(0, streamed.length - event.voids);
      };
      const result = await grok.invoke(prompt, { ...sandbox.options, ...more, onEvent });
      return { ...result, streamed, request: sandbox.model.requests.at(-1) };
    },
  };
}

Deno.test("grok: retries leave clean text, before and after a tool, on a resumed turn", async () => {
  for (const mode of [{ readOnly: true }, { tools: true }]) {
    await using box = await project();
    const first = await box.ask([{ status: 429 }, DONE], mode);
    const { text, streamed, exitCode } = await box.ask([
      { text: "BROKEN ", then: "error" },
      { text: "Looking. ", call: calls.read(box.at("secret.txt")) },
      { text: "BROKEN ", then: "drop" },
      { text: "Good." },
    ], { ...mode, resume: first.sessionId });
    assert.deepEqual([first.text, text, streamed, exitCode], [
      "Done",
      "Good.",
      "Looking. Good.",
      0,
    ]);
  }
});

Deno.test("grok: a headless agent never answers with a subagent's words", async () => {
  await using box = await project();
  const helper = { when: "SUB-TASK", text: "Helper" };
  const waited = await box.ask(
    [{ call: calls.subagent("SUB-TASK") }, helper, DONE],
    HEADLESS_AGENT,
  );
  assert.deepEqual([waited.text, waited.streamed, waited.exitCode], ["Done", "Done", 0]);
  const early = await box.ask([
    { call: calls.backgroundSubagent("SUB-TASK") },
    { ...helper, delayMs: 3000 },
    { text: "Waiting" },
  ], HEADLESS_AGENT);
  assert.deepEqual([early.text, early.error.kind], ["Waiting", "incomplete"]);
});

Deno.test("grok: a headless agent names a failed server and a command that was stopped", async () => {
  await using box = await project(["brokenMcp"]);
  const { warnings, text } = await box.ask([{ call: calls.background("sleep 600") }, DONE], {
    tools: true,
    extraArgs: ["--background-wait-timeout=1"],
  });
  assert.equal(text, "Done");
  assert.match(warnings.join("\n"), /server "broken" failed[^]*background command.*sleep 600/);
});

Deno.test("grok: system text arrives as written, also on a resumed turn with another model", async () => {
  const system = "Keep ${{ 1 + 1 }}, ${% raw %} and ${# this #}\n---\nas they are";
  for (const mode of [{}, { tools: true }]) {
    await using box = await project();
    const first = await box.ask([DONE], { ...mode, system });
    assert.ok(first.request.body.messages[0].content.includes(system));
    for (const model of ["m1", "m2"]) {
      const { request } = await box.ask([DONE], {
        ...mode,
        system,
        model,
        resume: first.sessionId,
      });
      assert.equal(request.body.model, model);
      assert.equal(request.raw.split(JSON.stringify(system).slice(1, -1)).length, 2);
    }
  }
});

Deno.test("grok: a trusted project's links to secrets stay out, and all else comes in", async () => {
  await using box = await project();
  const { home, project: root } = box.site;
  writeFiles(home, {
    ".netrc": "HOME-SECRET",
    ".grok/AGENTS.md": "USER-RULE",
    ".grok/trusted_folders.toml": `[folders.${JSON.stringify(root)}]\ntrusted = true`,
  });
  writeFiles(root, { ".grok/skills/a/notes.txt": "" });
  const sound = await box.ask([DONE]);
  assert.match(sound.request.raw, /PROJECT-CONVENTION/);
  symlinkSync(join(home, ".netrc"), box.at("CLAUDE.md"));
  symlinkSync(join(home, ".netrc"), box.at(".grok/skills/a/SKILL.md"));
  const first = await box.ask([DONE], { readOnly: true });
  const resumed = await box.ask([DONE], { readOnly: true, resume: first.sessionId, model: "m2" });
  for (const { request, warnings } of [await box.ask([DONE]), first, resumed]) {
    assert.doesNotMatch(request.raw, /HOME-SECRET/);
    assert.match(request.raw, /USER-RULE[^]*PROJECT-CONVENTION/);
    assert.equal(warnings.length, 2);
  }
  assert.match((await box.ask([DONE], { tools: true })).request.raw, /HOME-SECRET/);
});

Deno.test("grok: an agent's unknown model or effort fails before any request", async () => {
  await using box = await project();
  for (const [more, kind] of [[{ model: "m9" }, "model"], [{ effort: "huge" }, "arguments"]]) {
    const { error, request } = await box.ask([DONE], { tools: true, ...more });
    assert.deepEqual([error.kind, request], [kind, undefined]);
  }
});

Deno.test("grok: read-only neither reads nor greps what a rule denies, from any folder", async () => {
  await using box = await project();
  const { home, project: root } = box.site;
  writeFiles(home, {
    ".claude/settings.json": { permissions: { deny: [`Read(${root}/own/**)`] } },
  });
  writeFiles(root, {
    ".git/HEAD": "ref: refs/heads/main\n",
    ".claude/settings.json": {
      permissions: {
        deny: ["Read(./keys/**)", "Read(./app/key.txt)", `Read(./${basename(root)}/**)`],
      },
    },
    "keys/a.txt": "FOUND-DENIED",
    "own/a.txt": "FOUND-DENIED",
    "app/key.txt": "FOUND-DENIED",
    "app/open.txt": "FOUND-OPEN",
  });
  const searches = [{}, { path: root }, { path: ".." }, { path: box.at("keys") }, {
    glob: "*.txt",
  }];
  for (const cwd of [root, box.at("app")]) {
    const { request } = await box.ask([
      ...searches.map((input) => ({
        call: { name: "grep", input: { pattern: "FOUND-", ...input } },
      })),
      { call: calls.read(box.at("keys/a.txt")) },
      DONE,
    ], { readOnly: true, cwd });
    assert.match(request.body.messages.find(({ role }) => role === "tool").content, /FOUND-OPEN/);
    const leaks = request.body.messages.filter(({ content }) => /FOUND-DENIED/.test(content));
    assert.deepEqual(leaks, []);
  }
});

Deno.test("grok: a restricted ACP session is offered no tool of the server's but its search", async () => {
  await using box = await project();
  const config = join(box.site.home, ".grok/config.toml");
  const hosted = 'api_backend = "responses"\nsupports_backend_search = true';
  writeFileSync(config, readFileSync(config, "utf8").replace(/api_backend = .*/, hosted));
  const offered = [];
  for (const mode of [{}, { readOnly: true }, { tools: true }]) {
    await using conversation = await grok.open({ ...box.options, ...mode });
    box.model.play([{ status: 400 }]);
    assert.equal((await conversation.invoke("Go")).args.at(-1), "stdio");
    offered.push(box.model.requests[0].tools.sort().join());
  }
  assert.deepEqual(offered.slice(0, 2), ["", "grep,list_dir,read_file,web_search"]);
  assert.match(offered[2], /x_search/);
});

Deno.test("grok: a restricted pool's later sessions keep the mode and the system text", async () => {
  await using box = await project(["permissive"]);
  await using pool = await grok.pool({ ...box.options, readOnly: true, system: "BE-KIND" });
  for (const prompt of ["FIRST-CALL", "SECOND-CALL"]) {
    box.model.play([{ call: calls.mcp(box.at("made")) }, DONE]);
    const { args, warnings } = await pool.invoke(prompt);
    assert.deepEqual([args.at(-1), existsSync(box.at("made"))], ["stdio", false]);
    assert.match(warnings[0], /probe__touch was denied: "Hook denied/);
    assert.deepEqual(box.model.requests[0].raw.match(/\w+-CALL|BE-KIND/g), ["BE-KIND", prompt]);
  }
});

Deno.test("grok: a stopped turn takes its subagent and commands along, and keeps the session", async () => {
  await using box = await project();
  await using conversation = await grok.open({ ...box.options, tools: true });
  const stop = new AbortController();
  const steps = [{ call: calls.background("sleep 600") }, {
    call: calls.backgroundSubagent("SUB"),
  }];
  box.model.play(({ tools }) => {
    if (tools.includes("spawn_subagent")) return steps.shift() ?? { text: "Waiting" };
    setTimeout(() => stop.abort(), 300);
    return { text: "Working", then: "stall" };
  });
  const stopped = await conversation.invoke("FIRST-PROMPT", { signal: stop.signal });
  box.model.play([DONE]);
  const next = await conversation.invoke("Go on");
  assert.deepEqual([stopped.error.kind, next.text, next.warnings], ["aborted", "Done", []]);
  assert.deepEqual([box.model.requests.length, next.usage.outputTokens], [1, 7]);
  assert.match(box.model.requests[0].raw, /FIRST-PROMPT/);
});
