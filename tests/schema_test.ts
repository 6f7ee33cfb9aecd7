import assert from "node:assert/strict";
import { z } from "zod";
import { final, posixTest, say, standIn, tempDir } from "./support/stand_in.ts";

const schema = {
  type: "object",
  properties: { items: { type: "array", items: { type: "integer" } } },
  required: ["items"],
};
const answering = (text, options, more) =>
  standIn(say(final(text, more))).invoke("x", { schema, ...options });

posixTest("a valid answer is the output: bare, fenced or native", async () => {
  const output = { items: [1] };
  assert.deepEqual((await answering('{"items":[1]}')).output, output);
  assert.deepEqual((await answering('Here:\r\n```json\r\n{"items":[1]}\r\n```')).output, output);
  assert.deepEqual((await answering("", {}, { structured_output: output })).output, output);
  assert.equal((await answering("null", { schema: { type: "null" } })).output, null);
});

posixTest("a wrong answer fails with its path, keeps its text and gives no output", async () => {
  const tuple = { type: "array", prefixItems: [{ type: "string" }] };
  const wrong = [
    ['{"items":[1,"2"]}', {}, /at \/items\/1: must be integer/],
    ["{}", {}, /at \/items: must have required/],
    ["Sorry", {}, /not JSON/],
    ['```\n{"items":[1]}\n```\nor\n```\n{"items":[2]}\n```', {}, /not JSON/],
    ["[1]", { schema: tuple }, /at \/0/],
    ['"x"', { schema: { type: "string", format: "date" } }, /format "date"/],
    ["1", { schema: { $async: true, type: "string" } }, /must be string/],
    ['{"n":"1"}', { schema: z.object({ n: z.number() }) }, /at \/n: /],
  ];
  for (const [text, options, message] of wrong) {
    const result = await answering(text, options);
    assert.deepEqual([result.exitCode, result.error.kind, result.text], [1, "schema", text]);
    assert.match(result.error.message, message);
    assert.equal("output" in result, false);
  }
  const native = await answering('{"items":[1]}', {}, { structured_output: { items: "x" } });
  assert.equal(native.error.kind, "schema");
});

posixTest(
  "a Zod schema is asked for in the prompt, and its parsed value is the output",
  async () => {
    using dir = tempDir();
    const harness = standIn(`cat > ${dir.at("prompt")}; ${say(final('{"n":1}'))}`);
    const zod = z.object({ n: z.number(), label: z.string().default("none") });
    assert.deepEqual((await harness.invoke("Count", { schema: zod })).output, {
      n: 1,
      label: "none",
    });
    assert.match(dir.read("prompt"), /^Count\n\n.*JSON Schema:\n.*"n":\{"type":"number"\}/);
    await assert.rejects(
      harness.invoke("x", { schema: z.date() }),
      /cannot be written as JSON Schema/,
    );
  },
);
