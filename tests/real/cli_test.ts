import assert from "node:assert/strict";
import { getHarness } from "../../mod.ts";
import { installable, ROOT } from "../../scripts/clis.ts";
import { cli, rigOf, sandboxFor } from "./support.ts";

const FLAGS = { advisor: [], readOnly: ["--read-only"], agent: ["--tools"] };

for (const { id, invocationModes, definition } of installable()) {
  Deno.test(`${id} answers through the command line in each mode`, async () => {
    await using sandbox = await sandboxFor(id);
    sandbox.model.play([{ text: "Scripted answer" }]);
    for (const [mode, flags] of Object.entries(FLAGS)) {
      if (!invocationModes[mode]) continue;
      const plain = await cli(sandbox, "run", id, "Do the task", ...flags);
      assert.deepEqual([plain.code, plain.stdout], [0, "Scripted answer\n"], plain.stderr);
      const structured = await cli(sandbox, "run", id, "Do the task", ...flags, "--json");
      assert.equal(structured.code, 0, structured.stderr);
      for (const line of structured.stdout.trim().split("\n")) JSON.parse(line);
      assert.match(structured.stdout, /answer/);
    }
    if (!definition.models) return;
    const models = JSON.parse((await cli(sandbox, "models", id, "--json")).stdout);
    const { listed } = await rigOf(id);
    assert.ok(models.some((model) => model.id === (listed ?? model.id)));
  });
}

Deno.test("with a wrong key, Claude ends after two of its eleven tries", async () => {
  await using sandbox = await sandboxFor("claude");
  sandbox.model.play([{ status: 401 }]);
  const { error, authSource } = await getHarness("claude").invoke("Hello", sandbox.options);
  assert.deepEqual([error.kind, error.status, authSource], ["auth", 401, "ANTHROPIC_API_KEY"]);
  assert.ok(sandbox.model.requests.length <= 3);
});

for (const id of installable().map(({ id }) => id)) {
  Deno.test(`${id} runs in each mode under the flags that permissions prints`, async () => {
    await using sandbox = await sandboxFor(id);
    sandbox.model.play([{ text: "Scripted answer" }]);
    const flags = (await cli(sandbox, "permissions", id)).stdout.trim().split(" ");
    const [script, config] = ["host.ts", "deno.json"].map((name) => `${sandbox.root}/${name}`);
    Deno.writeTextFileSync(config, JSON.stringify({ links: [ROOT] }));
    Deno.writeTextFileSync(
      script,
      `import { getHarness } from "@agntn/harnesses";
      const harness = getHarness("${id}");
      for (const options of [{}, { readOnly: true }, { tools: true }]) {
        if (harness.invocationError(options)) continue;
        await using chat = await harness.open(options);
        for (const result of [await harness.invoke("Hi", options), await chat.invoke("Hi")]) {
          console.log(result.error?.message ?? result.text);
        }
      }`,
    );
    const { stdout, stderr } = await new Deno.Command(Deno.execPath(), {
      args: ["run", "--quiet", "--no-prompt", "--config", config, ...flags, script],
      cwd: sandbox.site.project,
      env: sandbox.env,
      clearEnv: true,
    }).output();
    const runs = 2 * Object.keys(getHarness(id).definition.modes).length;
    assert.equal(Buffer.concat([stdout, stderr]).toString(), "Scripted answer\n".repeat(runs));
  });
}
