import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { getHarness } from "../../mod.ts";
import { sandboxFor } from "./support.ts";

for (const id of ["claude", "codex", "pi", "omp"]) {
  Deno.test(`a ${id} conversation that was never used saves no session`, async () => {
    await using sandbox = await sandboxFor(id);
    sandbox.model.play([{ text: "Scripted answer" }]);
    const sessions = () =>
      readdirSync(sandbox.site.home, { recursive: true })
        .filter((path) => /(sessions|projects)\/.*\.jsonl$/.test(path)).length;
    const open = () => getHarness(id).open({ ...sandbox.options, tools: true });
    await (await open()).close();
    assert.equal(sessions(), 0);
    const used = await open();
    await used.invoke("Hello");
    await used.close();
    assert.equal(sessions(), 1);
  });
}
