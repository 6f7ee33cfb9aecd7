import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { writeFiles } from "../../contracts/sandbox.ts";
import { providers } from "../../harnesses/protocols/pi_rig.ts";
import { getHarness } from "../../mod.ts";
import { rigOf, sandboxFor } from "./support.ts";

const omp = getHarness("omp");

/** OMP moves a command to the background a second before its deadline, and wakes the model after. */
const OVERRUNS = { name: "bash", input: { command: "/bin/sleep 60", timeout: 2 } };

Deno.test("omp: only a one-off run waits for a command that OMP moved to the background", async () => {
  await using sandbox = await sandboxFor("omp");
  const { model } = sandbox;
  const options = { ...sandbox.options, tools: true };
  const woken = Promise.withResolvers();
  const script = () => {
    const steps = [{ call: OVERRUNS }, { text: "Started" }];
    return (request) => {
      if (request.raw.includes("SECOND")) return { text: "Two" };
      if (steps.length > 0) return steps.shift();
      woken.resolve();
      return { text: "It ended", delayMs: 500 };
    };
  };
  model.play(script());
  {
    await using conversation = await omp.open(options);
    assert.equal((await conversation.invoke("FIRST")).text, "Started");
    await woken.promise;
    assert.equal((await conversation.invoke("SECOND")).text, "Two");
  }
  model.play(script());
  const { text, warnings } = await omp.invoke("FIRST", options);
  assert.deepEqual([text, warnings], ["It ended", []]);
});

Deno.test("omp: a conversation gives long and continued answers whole, and attaches nothing", async () => {
  await using sandbox = await sandboxFor("omp");
  const { site, model, options } = sandbox;
  await using conversation = await omp.open({ ...options, tools: true });
  model.play([{ text: "One ", then: "drop" }, { text: "two ", then: "end" }, { text: "three." }]);
  const secret = join(site.project, "secret.txt");
  const continued = await conversation.invoke(
    `@:${secret} @:./secret.txt @@${secret} @"secret.txt"`,
  );
  assert.equal(continued.text, "One two three.");
  assert.doesNotMatch(model.requests[0].raw, /SECRET-CONTENT/);

  // Each of its two deltas is over the size of a frame too. OMP would retry text that repeats.
  const long = Array.from({ length: 70_000 }, (_, n) => `é😀 and the line after ${n}`).join("\n");
  model.play([{ text: long }]);
  assert.ok((await conversation.invoke("More")).text === long);
});

Deno.test("omp: an image fails when no model could see it", async () => {
  await using sandbox = await sandboxFor("omp");
  const { root, site, model, options } = sandbox;
  writeFiles(site.home, { ".omp/agent/models.yml": providers(site, { input: ["text"] }) });
  model.play([{ text: "I see nothing" }]);
  const images = [join(root, "outside/pixel.png")];
  const { error } = await omp.invoke("Look", { ...options, tools: true, images });
  assert.match(error.message, /m1 takes no images/);
});

Deno.test("omp: an abort ends the turn's subagent, and the process takes the next prompt", async () => {
  await using sandbox = await sandboxFor("omp");
  const { site, model, options } = sandbox;
  const { calls } = await rigOf("omp");
  const [beat, stop] = [join(site.project, "beat"), new AbortController()];
  model.play([
    { call: calls.backgroundSubagent("SUB-TASK") },
    { text: "Waiting" },
    // The shell and these commands are built in, so no signal can reach them.
    { when: "SUB-TASK", call: calls.shell("while true; do touch beat; sleep 0.1; done") },
  ]);
  await using conversation = await omp.open({ ...options, tools: true });
  const first = conversation.invoke("FIRST", { signal: stop.signal });
  while (!existsSync(beat)) await delay(50);
  stop.abort();
  assert.equal((await first).aborted, true);

  model.play([{ text: "Two", delayMs: 500 }]);
  const { text, usage } = await conversation.invoke("SECOND");
  assert.deepEqual([text, usage.inputTokens, model.requests.length], ["Two", 100, 1]);
  assert.match(model.requests[0].raw, /FIRST/);
  rmSync(beat);
  await delay(500);
  assert.equal(existsSync(beat), false);
});
