import assert from "node:assert/strict";
import { seal, unseal } from "../harnesses/shared/gemini_family.ts";
import { type ClientStream, type Kit, preload } from "../harnesses/shared/preload.ts";

const PIECES = ["@", "\\", "/", "\u2060", "a", "\n"];

/** Every text of up to `length` pieces. */
function texts(length: number): string[] {
  if (length === 0) return [""];
  return ["", ...texts(length - 1).flatMap((rest) => PIECES.map((piece) => piece + rest))];
}

/** Runs `main` as Node would, in a process of its own, and gives the lines that it printed. */
async function preloaded(main: (kit: Kit) => unknown, nodeOptions?: string): Promise<string[]> {
  const flags = preload(main, {}, nodeOptions).NODE_OPTIONS!;
  const module = flags.slice(flags.lastIndexOf("--import=") + "--import=".length);
  const args = ["run", "-A", "--no-config", module, "stream-json"];
  const { stdout } = await new Deno.Command(Deno.execPath(), { args }).output();
  return new TextDecoder().decode(stdout).trim().split("\n");
}

Deno.test("a sealed prompt holds no mention or command, and unseals to what was written", () => {
  const hook = "<hook_context>x</hook_context>\n\n";
  for (const prompt of texts(5)) {
    const sealed = seal(prompt).prompt!;
    assert.doesNotMatch(sealed, /^\/|(?<!\\)@/);
    assert.equal(unseal(sealed), prompt);
    assert.equal(unseal(hook + sealed), hook + prompt);
  }
});

Deno.test("a prompt that the CLI would cut off once sealed is refused", () => {
  assert.match(seal("@".repeat(4 * 1024 * 1024)).refusal!, /8 MiB/);
});

Deno.test("a preload follows the user's NODE_OPTIONS, and gives them back", async () => {
  const own = '--require "/my dir/x.js"';
  assert.ok(preload(() => {}, {}, own).NODE_OPTIONS?.startsWith(`${own} --import=`));
  const main = ({ process, restore }: Kit) => {
    process.env.NODE_OPTIONS = "ours";
    restore();
    process.stdout.write(`${process.env.NODE_OPTIONS}`);
  };
  assert.deepEqual([await preloaded(main, own), await preloaded(main)], [[own], ["undefined"]]);
});

Deno.test("a relayed stream keeps its events and its value, and notes each event once", async () => {
  const lines = await preloaded(async ({ process, relay }) => {
    async function* reply(): ClientStream {
      yield* [{ type: "content" }, { type: "finished", value: 1 }];
      return "turn";
    }
    const stream = relay(relay(reply(), ["finished"]), ["finished"]);
    const steps = [await stream.next(), await stream.next(), await stream.next()];
    process.stdout.write(JSON.stringify(steps.map(({ value }) => value)));
  });
  assert.deepEqual(lines.slice(2).map((line) => JSON.parse(line)), [
    { type: "harnesses", note: "finished", value: 1 },
    [{ type: "content" }, { type: "finished", value: 1 }, "turn"],
  ]);
});
