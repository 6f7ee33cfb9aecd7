// Which folder may import from which.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { BUILT_IN } from "../harnesses/built_in.ts";
import { CATALOG } from "../harnesses/catalog.ts";
import { ROOT } from "./support/stand_in.ts";

/** Each import of one of our modules by one in `folder`, as two paths from the root. */
function importsIn(folder) {
  const files = readdirSync(`${ROOT}/${folder}`, { recursive: true })
    .map((name) => `${folder}/${name.replaceAll("\\", "/")}`).filter((name) =>
      name.endsWith(".ts")
    );
  assert.ok(files.length > 0);
  return files.flatMap((file) =>
    [...readFileSync(`${ROOT}/${file}`, "utf8").matchAll(/(?:from |import\()"(\.[^"]+\.ts)"/g)]
      .map(([, path]) => [file, posix.join(posix.dirname(file), path)])
  );
}

const cliOf = (path) => /^harnesses\/(?!shared\/|protocols\/)(\w+)\//.exec(path)?.[1];

Deno.test("a definition imports neither the runner nor another CLI's folder", () => {
  const wrong = importsIn("harnesses").filter(([from, to]) =>
    !to.startsWith("harnesses/") ||
    cliOf(to) && cliOf(to) !== cliOf(from) && !/^harnesses\/(built_in|catalog)\.ts$/.test(from)
  );
  assert.deepEqual(wrong, []);
});

Deno.test("the runner names no CLI", () => {
  assert.deepEqual(importsIn("runner").filter(([, to]) => cliOf(to)), []);
});

Deno.test("the command line and the MCP server use no turn or connection", () => {
  const inside = /^runner\/(turn\/|connection\/(?!lines)|invoke|conversation|pool)/;
  assert.deepEqual(["cli", "mcp"].flatMap(importsIn).filter(([, to]) => inside.test(to)), []);
});

Deno.test("the catalog names each built-in harness, with its modes", async () => {
  assert.deepEqual([...CATALOG.keys()], BUILT_IN.map(({ id }) => id));
  for (const definition of BUILT_IN) {
    const { modes, load } = CATALOG.get(definition.id);
    assert.equal(await load(), definition);
    assert.deepEqual(modes, Object.keys(definition.modes));
  }
});
