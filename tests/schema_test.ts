import assert from "node:assert/strict";
import * as fc from "fast-check";
import { z } from "zod";
import { jsonSchemaOf, loadSchema } from "../runner/plan/schema.ts";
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
    ['```\n{"items":[1]}\n```\nor\n```\n{"items":[2]}\n```', {}, /several values that fit/],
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

const check = async (schema, text, native) => (await loadSchema(schema)).check(text, native);
const fits = async (schema, value) => !(await check(schema, JSON.stringify(value))).problem;
const SEEDED = { seed: 20270104, numRuns: 200 };

Deno.test("a pattern that backtracks without end is a schema error, in Zod too", async () => {
  const pattern = /^(\w+\s?)*$/;
  const sentence = "Refactor the authentication middleware layer before the release.";
  for (const slow of [{ pattern: pattern.source }, z.string().regex(pattern)]) {
    // JavaScriptCore gives up by itself, and calls that no match.
    const { problem } = await check(slow, JSON.stringify(sentence));
    assert.match(problem, /could not be checked against the schema in 2 s|must match pattern/);
    assert.equal(await fits(slow, "Two words"), true);
  }
});

Deno.test("a check that is asynchronous or throws still gives its verdict", async () => {
  const later = z.string().refine((text) => Promise.resolve(text === "yes"));
  assert.deepEqual([await fits(later, "yes"), await fits(later, "no")], [true, false]);
  const broken = z.string().transform((text) => JSON.parse(text));
  assert.match((await check(broken, '"{"')).problem, /the check threw/);
});

Deno.test("multipleOf divides the decimals as they are written", async () => {
  await fc.assert(
    fc.asyncProperty(fc.integer(), async (cents) => {
      assert.equal(await fits({ multipleOf: 0.01 }, Number(`${cents}e-2`)), true);
      assert.equal(await fits({ multipleOf: 0.01 }, Number(`${cents}5e-3`)), false);
      assert.equal(await fits({ multipleOf: 3 }, cents), cents % 3 === 0);
    }),
    SEEDED,
  );
});

Deno.test("a pattern may have the escapes of other languages, beside Unicode classes", async () => {
  const patterns = [
    ["^[\\w-.]+$", "a-b.c", "a b"],
    ["^\\d{3}\\-\\d{4}$", "555-0100", "5550100"],
    ["^\\p{L}+\\-\\d$", "é-1", "p{L}-1"],
    ["^.$", "😀", "ab"],
  ];
  for (const [pattern, good, bad] of patterns) {
    assert.deepEqual([await fits({ pattern }, good), await fits({ pattern }, bad)], [true, false]);
  }
  await assert.rejects(loadSchema({ pattern: "(" }), /not a valid JSON Schema/);
});

Deno.test("draft 4 is checked, and handed on, as draft 7", async () => {
  const id = { minimum: 0, exclusiveMinimum: true, maximum: 9, exclusiveMaximum: false };
  const old = {
    $schema: "http://json-schema.org/draft-04/schema#",
    id: "https://example.com/old",
    properties: { id },
    default: { id: "data" },
  };
  assert.deepEqual(jsonSchemaOf(old), {
    $schema: "http://json-schema.org/draft-07/schema#",
    $id: old.id,
    properties: { id: { exclusiveMinimum: 0, maximum: 9 } },
    default: { id: "data" },
  });
  assert.equal(id.exclusiveMinimum, true);
  assert.deepEqual([await fits(old, { id: 9 }), await fits(old, { id: 0 })], [true, false]);
});

Deno.test("a number that parsing would change is an error", async () => {
  for (const number of ["1234567890123456789", "-9007199254740993", "1e400", "1e-400"]) {
    assert.match((await check({}, `{"a\\"":[${number}]}`)).problem, /cannot keep exactly/);
    assert.deepEqual(await check({}, `"\\"${number}"`), { value: `"${number}` });
  }
  for (const number of ["9007199254740992", "6.022e23", "1.50", "0.0", "0.333333333333333333"]) {
    assert.deepEqual(await check({}, number), { value: Number(number) });
  }
});

Deno.test("a CLI's own value fails where its digits may have been lost", async () => {
  for (const number of ["1234567890123456789", "10000000000000000001", "1e400"]) {
    const native = JSON.parse(`{"ids":[${number}]}`);
    assert.match((await check({}, JSON.stringify(native), native)).problem, /cannot keep exactly/);
  }
  const exact = [Number.MAX_SAFE_INTEGER, 6.022e23, 0.1];
  assert.deepEqual(await check({}, "", exact), { value: exact });
});

Deno.test("the one value that fits is found among words", async () => {
  const words = fc.array(
    fc.constantFrom("Here:", "[1]", "{name}", '"', "it's", ":-[ oh", "}", "\n"),
  )
    .map((pieces) => pieces.join(" "));
  await fc.assert(
    fc.asyncProperty(fc.string(), words, async (note, after) => {
      const value = { note, items: [1] };
      const text = `See [2] and {x}, "here": ${JSON.stringify(value)} ${after}`;
      assert.deepEqual(await check(schema, text), { value });
    }),
    SEEDED,
  );
});

Deno.test("no value is taken from a broken one, or from a choice of two", async () => {
  const wrong = [
    ['Here: {"all": [{"items":[1]}, {"items":', /not JSON/],
    ['Here: {all: {"items":[1]}}', /not JSON/],
    ['Either {"items":[1]} or {"items":[2]}', /several values that fit/],
    ['As in [1]: {"items":["x"]}', /at \/items\/0/],
    ["{ ".repeat(100_000), /not JSON/],
  ];
  for (const [text, message] of wrong) assert.match((await check(schema, text)).problem, message);
  assert.ok((await check(schema, '{"items":[1]}, that is, { "items": [1] }')).value);
});

Deno.test("enum and uniqueItems compare by value, whatever the order of keys", async () => {
  const [one, same] = [{ a: 1, b: [2] }, { b: [2], a: 1 }];
  assert.equal(await fits({ enum: [one] }, same), true);
  assert.equal(await fits({ enum: [1, null] }, "1"), false);
  assert.equal(await fits({ uniqueItems: true }, [one, same]), false);
  assert.equal(await fits({ uniqueItems: true }, [1, "1", [1], one]), true);
  assert.equal(await fits({ uniqueItems: false }, [1, 1]), true);
});

Deno.test("enum and uniqueItems read each value a few times, and not once for each other", async () => {
  let reads = 0;
  const plain = Array.from({ length: 500 }, (_, n) => ({ n }));
  const counted = plain.map(({ n }) => ({
    get n() {
      reads++;
      return n;
    },
  }));
  const { problem } = await check({ uniqueItems: true, items: { enum: plain } }, "", counted);
  assert.equal(problem, undefined);
  assert.ok(reads <= 5 * plain.length, `${reads} reads`);
});
