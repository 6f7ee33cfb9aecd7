// The tests of the process layer, on the other runtimes.
import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { bundle } from "../../scripts/bundle.ts";
import { ROOT } from "../support/stand_in.ts";
import { PROJECT, run, RUNTIMES } from "./support.ts";

const SUITE = ["stopping", "output", "conversation", "lifetime"]
  .map((name) => `./tests/${name}_test.ts`);

Deno.test("the shared suite passes whole on each runtime", async (t) => {
  const outfile = join(PROJECT, "suite.test.mjs");
  const contents = SUITE.map((file) => `import "${file}";`).join("\n");
  await bundle({ stdin: { contents, resolveDir: ROOT }, outfile });
  const count =
    SUITE.flatMap((file) => Deno.readTextFileSync(join(ROOT, file)).match(/^posixTest/gm))
      .length;
  const library = join(PROJECT, "node_modules", "@agntn", "harnesses", "mod.js");
  const env = { PACKED_LIBRARY: pathToFileURL(library).href };
  // They mostly wait, so they run side by side.
  const runs = Object.entries(RUNTIMES).map(([name, runtime]) => {
    const args = name === "Bun" ? ["test", outfile] : ["--test-reporter=tap", outfile];
    return [name, Promise.allSettled([run(runtime, args, { env })])];
  });
  await Promise.all(runs.map(([, settled]) => settled));
  for (const [name, settled] of runs) {
    await t.step(`${count} tests on ${name}`, async () => {
      const [{ value, reason }] = await settled;
      if (reason) throw reason;
      assert.match(
        value.stdout + value.stderr,
        new RegExp(`^(# pass ${count}| ${count} pass)$`, "m"),
      );
    });
  }
});
