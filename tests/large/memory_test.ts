// A gigabyte of events. Too slow for the quick suite, so CI runs it apart. Linux only.
import assert from "node:assert/strict";
import { ended, machine } from "../support/host.ts";
import { delta, final, say, toolCall, toolResult } from "../support/stand_in.ts";

const GIGABYTE = 1e9;
const LIMIT_KB = 200 * 1000;

/** A long agent run, whose last act is to note its host's peak memory. */
function withLongRun() {
  const home = machine();
  const step = [delta("Reading the next file."), toolCall("Read"), toolResult("line\n".repeat(800))]
    .map((event) => JSON.stringify(event)).join("\n");
  const lines = 3 * Math.ceil(GIGABYTE / step.length);
  home.install(
    "claude",
    `yes '${step}' | head -n ${lines}; cat /proc/$PPID/status > status; ${say(final("done"))}`,
  );
  return { ...home, peakKb: () => Number(/VmHWM:\s*(\d+)/.exec(home.read("status"))[1]) };
}

Deno.test("invoke folds 1 GB of events in under 200 MB", async () => {
  using home = withLongRun();
  const source = 'console.log((await lib.getHarness("claude").invoke("x", { tools: true })).text)';
  assert.equal((await ended(home.host(source))).stdout, "done\n");
  console.log(`peak: ${home.peakKb()} kB`);
  assert.ok(home.peakKb() < LIMIT_KB);
});

Deno.test("the command line passes them through in under 200 MB", async () => {
  using home = withLongRun();
  const args = ["run", "claude", "x", "--tools", "--output", "events"];
  const cli = home.start(args, { stderr: "inherit" });
  // A reader that starts late must hold the CLI up, not fill our memory.
  await new Promise((resolve) => setTimeout(resolve, 3000));
  let bytes = 0;
  for await (const chunk of cli.stdout) bytes += chunk.length;
  assert.equal((await cli.status).code, 0);
  assert.ok(bytes > 0.9 * GIGABYTE, `${bytes} bytes`);
  console.log(`peak: ${home.peakKb()} kB`);
  assert.ok(home.peakKb() < LIMIT_KB);
});
