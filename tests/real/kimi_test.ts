import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { openSandbox } from "../../contracts/sandbox.ts";
import { acpHarness, registerHarness } from "../../mod.ts";
import "./support.ts";

const kimi = registerHarness(
  acpHarness({ id: "kimi", name: "Kimi Code", binary: "kimi", args: ["acp"] }),
);

Deno.test("acpHarness: Kimi runs a command, retries, resumes and converses", async () => {
  await using box = await openSandbox();
  const { model, site } = box;
  const env = {
    ...box.options.env,
    KIMI_MODEL_NAME: "m1",
    KIMI_MODEL_API_KEY: "dummy",
    KIMI_MODEL_BASE_URL: `${site.url}/v1`,
    KIMI_MODEL_PROVIDER_TYPE: "openai",
  };
  const options = { tools: true, cwd: site.project, env };
  model.play([
    { call: { name: "Bash", input: { command: "touch made" } } },
    { text: "BROKEN", then: "drop" },
    { text: "Made it" },
  ]);
  const first = await kimi.invoke("FIRST-PROMPT", { ...options, model: "m1", effort: "off" });
  assert.deepEqual([first.error, first.text], [undefined, "Made it"]);
  assert.match(first.warnings.join(), /^Retried after: Model request failed/);
  assert.ok(existsSync(join(site.project, "made")));

  await using conversation = await kimi.open({ ...options, resume: first.sessionId });
  const turns = [
    [{ text: "Half", finish: "length" }, "incomplete"],
    [{ status: 401 }, "auth"],
    [{ text: "Whole" }, undefined],
  ];
  for (const [step, kind] of turns) {
    model.play([step]);
    const { error, text } = await conversation.invoke("/help me");
    assert.deepEqual([error?.kind, text], [kind, step.text ?? ""]);
    assert.match(model.requests[0].raw, /FIRST-PROMPT[^]*\/help me/);
  }
});
