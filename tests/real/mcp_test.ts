// A real CLI calls our MCP server, which runs another real CLI.
import assert from "node:assert/strict";
import { openSandbox, writeFiles } from "../../contracts/sandbox.ts";
import { getHarness } from "../../mod.ts";
import { denoArgs, rigOf, sandboxFor } from "./support.ts";

/** Has `id` call harnesses_run on a server whose `inner` CLI answers. Gives what came back. */
async function callBack(id, inner, start) {
  await using second = await sandboxFor(inner);
  second.model.play([{ text: "INNER-ANSWER" }]);
  // The server gets the second CLI's home, on top of whatever the first passes on.
  const variables = Object.entries(second.env).map(([name, value]) => `${name}=${value}`);
  const args = [...variables, Deno.execPath(), ...denoArgs("mcp.ts")];
  const rig = await rigOf(id);
  const setup = (site, scenes) =>
    rig.setup({ ...site, mcpServer: { command: "env", args } }, scenes);
  await using first = await openSandbox({ ...rig, setup }, { scenes: ["permissive"] });
  const input = { id: inner, prompt: "Inner task", tools: true, cwd: second.site.project };
  const call = JSON.stringify(rig.calls.mcp("PATH")).replaceAll("touch", "harnesses_run");
  const quoted = JSON.stringify(JSON.stringify(input)).slice(1, -1);
  const aimed = call.replace('{"path":"PATH"}', JSON.stringify(input))
    .replace('{\\"path\\":\\"PATH\\"}', quoted);
  first.model.play([{ call: JSON.parse(aimed) }, { text: "Done" }]);
  await start(first);
  return { heard: first.model.requests.at(-1).raw, innerRequests: second.model.requests.length };
}

for (const [id, inner] of [["claude", "codex"], ["codex", "claude"]]) {
  Deno.test(`${id} gets ${inner}'s answer from harnesses_run`, async () => {
    // Started as a user starts it, not by the library.
    const { heard } = await callBack(id, inner, async (sandbox) => {
      const { command, args, stdin, files = {} } = getHarness(id)
        .buildInvocation("Ask the other CLI", { ...sandbox.options, tools: true });
      assert.deepEqual(files, {});
      writeFiles(sandbox.root, { prompt: stdin });
      const { code } = await new Deno.Command("sh", {
        args: ["-c", '"$@" < ../prompt', "sh", command, ...args],
        cwd: sandbox.site.project,
        env: sandbox.env,
        clearEnv: true,
      }).output();
      assert.equal(code, 0);
    });
    assert.match(heard, /INNER-ANSWER/);
  });
}

for (
  const id of [
    "claude",
    "codex",
    "gemini",
    "grok",
    "pi",
    "omp",
    "opencode",
    "github-copilot",
    "qwen",
  ]
) {
  Deno.test(`inside a ${id} run, harnesses_run is refused`, async () => {
    const { heard, innerRequests } = await callBack(
      id,
      id === "claude" ? "codex" : "claude",
      ({ options }) => getHarness(id).invoke("Ask the other CLI", { ...options, tools: true }),
    );
    assert.ok(heard.includes("Cannot start a harness from inside"), heard.slice(-1500));
    assert.equal(innerRequests, 0);
  });
}
