import assert from "node:assert/strict";
import { writeFiles } from "../../contracts/sandbox.ts";
import { getHarness } from "../../mod.ts";
import { rigOf, sandboxFor } from "./support.ts";

const qwen = getHarness("qwen");
const { calls } = await rigOf("qwen");

Deno.test("qwen: a prompt and system arrive exactly, also where the CLI starts itself anew", async () => {
  await using box = await sandboxFor("qwen");
  // A variable that Node reads only as it starts.
  writeFiles(box.site.home, { ".qwen/.env": "NODE_EXTRA_CA_CERTS=/dev/null\n" });
  box.model.play([{ call: calls.shell('echo "options:$NODE_OPTIONS:$QWEN_CODE_NO_RELAUNCH"') }, {
    text: "Done",
  }]);
  const prompt = "/init react@18 @secret.txt a\\@b\n\n";
  const system = "OWN-SYSTEM @secret.txt";
  const result = await qwen.invoke(prompt, { ...box.options, tools: true, system });
  assert.deepEqual([result.text, result.warnings], ["Done", []]);
  const [first, second] = box.model.requests;
  assert.equal(first.body.messages.at(-1).content.at(-1).text, prompt);
  assert.ok(first.body.messages[0].content.includes(system));
  assert.doesNotMatch(first.raw, /SECRET-CONTENT/);
  assert.match(second.raw, /options::true/);
});

Deno.test("qwen: an answer that goes on after the output limit is joined", async () => {
  await using box = await sandboxFor("qwen");
  const cut = (text) => ({ text, finish: "length" });
  box.model.play([cut("Dropped "), cut("FIRST "), { text: "SECOND." }]);
  const { text, exitCode } = await qwen.invoke("Go", { ...box.options, tools: true });
  assert.deepEqual([text, exitCode], ["FIRST SECOND.", 0]);
});

Deno.test("qwen: a missing login is an auth error that says how to log in", async () => {
  await using box = await sandboxFor("qwen");
  const none = { OPENAI_API_KEY: undefined, OPENAI_BASE_URL: undefined, OPENAI_MODEL: undefined };
  const env = { ...box.options.env, ...none };
  const { error } = await qwen.invoke("Go", { ...box.options, env, tools: true });
  assert.equal(error.kind, "auth");
  assert.match(error.message, /not logged in.*\/auth/);
});
