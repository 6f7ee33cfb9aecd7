import assert from "node:assert/strict";
import * as fc from "fast-check";
import type { Json } from "../harnesses/definition.ts";
import { merge } from "../harnesses/shared/json.ts";
import { inlineToml, parseToml } from "../harnesses/shared/toml.ts";

const SEED = { seed: 177, numRuns: 150 };

const plain = (value: unknown) => JSON.parse(JSON.stringify(value));

Deno.test("toml: a byte order mark, CRLF and a huge integer are read, and bad text is not", () => {
  const read = parseToml("\ufeffa = 9007199254740993\r\n\r\n[b]\r\nc = 'x'\r\n");
  assert.equal(inlineToml(read), '{a=9007199254740993,b={c="x"}}');
  for (const bad of ["a =", "a = word", 'a = "open', "a = 1\na = 2", "a = 1\n[a]", "a = [1 2]"]) {
    assert.equal(parseToml(bad), undefined, bad);
  }
});

Deno.test("toml: whatever is written reads back the same", async () => {
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.string({ unit: fc.constantFrom(..."\"'\\\n#.=[]{}\x7f a") }),
    fc.constantFrom("__proto__", "constructor"),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.oneof(text, fc.boolean(), fc.integer()),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(text, tie("value"), { maxKeys: 3 }),
    ),
  }));
  await fc.assert(
    fc.property(text, text, value, (table, key, item) => {
      const read = parseToml(`[${inlineToml(table)}]\n${inlineToml(key)} = ${inlineToml(item)}`);
      assert.deepEqual(plain(read), plain({ [table]: { [key]: item } }));
    }),
    SEED,
  );
});

Deno.test("toml: no text makes the reader throw or touch a prototype", async () => {
  const unit = fc.constantFrom(..."[]{}=.,\"'\\\n#1a", "__proto__", '"""', "\\U99999999");
  await fc.assert(
    fc.property(fc.string({ unit, maxLength: 16 }), (text) => {
      assert.match(typeof parseToml(text), /object|undefined/);
    }),
    SEED,
  );
  assert.deepEqual(Object.keys(merge(parseToml("__proto__.a = 1"), {})), ["__proto__"]);
  assert.equal(({} as Json).a, undefined);
  assert.equal(parseToml(`a = ${"[".repeat(50_000)}`), undefined);
});
