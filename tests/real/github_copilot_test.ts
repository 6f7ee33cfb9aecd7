import assert from "node:assert/strict";
import { join } from "node:path";
import { writeFiles } from "../../contracts/sandbox.ts";
import { getHarness } from "../../mod.ts";
import { rigOf, sandboxFor } from "./support.ts";

const copilot = getHarness("github-copilot");

Deno.test("github-copilot: an imported secret is left out, and all else is still given", async () => {
  await using box = await sandboxFor("github-copilot");
  writeFiles(box.site.home, { ".copilot/copilot-instructions.md": "GIVEN-USER" });
  writeFiles(box.site.project, {
    "AGENTS.md": "GIVEN-TOP, and see @docs/more.md.",
    "docs/more.md": "GIVEN-IMPORT (@../.env)",
    ".github/instructions/deep/a.instructions.md": "GIVEN-RULE",
    ".env": "HIDDEN-ENV",
  });
  box.model.play([{ text: "Done" }]);
  const { warnings } = await copilot.invoke("Go", { ...box.options, system: "GIVEN-SYSTEM" });
  const [{ raw, tools }] = box.model.requests;
  assert.deepEqual(
    raw.match(/(GIVEN|HIDDEN)-[A-Z]+/g),
    ["GIVEN-USER", "GIVEN-TOP", "GIVEN-IMPORT", "GIVEN-RULE", "GIVEN-SYSTEM"],
  );
  assert.deepEqual(tools, []);
  assert.match(warnings.join(), /Left out the instructions in \S+\.env/);
});

Deno.test("github-copilot: pieces are joined over a retry, until Copilot stops asking", async () => {
  await using box = await sandboxFor("github-copilot");
  writeFiles(box.site.home, { ".copilot/settings.json": { stream: false } });
  const cut = (text) => ({ text, finish: "length" });
  box.model.play([cut("One "), { text: "lost", then: "drop" }, cut("two "), cut("three")]);
  const { text, error } = await copilot.invoke("Go", box.options);
  assert.equal(text, "One two three");
  assert.equal(error.kind, "incomplete");
});

Deno.test("github-copilot: a warm turn outlives a denial, and tells notices from text", async () => {
  await using box = await sandboxFor("github-copilot");
  const { calls } = await rigOf("github-copilot");
  // Its result is too large for the event that Copilot passes on.
  writeFiles(box.site.project, { "long.txt": "A line of some length\n".repeat(800) });
  const reads = [join(box.site.project, "long.txt"), "/etc/passwd"];
  const answer = `Error: ${"none. ".repeat(10_000)}`;
  box.model.play([...reads.map((path) => ({ call: calls.read(path) })), { text: answer }]);
  await using conversation = await copilot.open({ ...box.options, readOnly: true });
  const events = [];
  const { text, args } = await conversation.invoke("Go", {
    onEvent: (event) => events.push(event),
  });
  const results = events.filter(({ type }) => type === "tool_result");
  assert.ok(args.includes("--acp"));
  assert.ok(text === answer);
  assert.deepEqual(results.map(({ denied = false }) => denied), [false, true]);
  assert.match(results[0].output, /A line of some length/);
});
