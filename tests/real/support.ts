// These tests run real CLIs. Start them with `deno task contracts`, which isolates them.
import { join } from "node:path";
import { openSandbox } from "../../contracts/sandbox.ts";
import { getHarness } from "../../mod.ts";
import { BIN, ROOT } from "../../scripts/clis.ts";
import { ended } from "../support/host.ts";

if (!Deno.env.get("PATH").startsWith(`${BIN}:`)) {
  throw new Error("These tests must not see the machine's own CLIs: run deno task contracts");
}

export const denoArgs = (
  entry,
) => ["run", "-A", "--config", join(ROOT, "deno.json"), join(ROOT, entry)];

export const rigOf = async (id) => (await getHarness(id).definition.rig()).rig;

export async function sandboxFor(id, options) {
  const sandbox = await openSandbox(await rigOf(id), options);
  return { ...sandbox, env: { ...sandbox.env, DENO_DIR: Deno.env.get("DENO_DIR") } };
}

export function cli({ site, env }, ...args) {
  const pipes = { stdin: "null", stdout: "piped", stderr: "piped" };
  const options = {
    args: [...denoArgs("cli.ts"), ...args],
    cwd: site.project,
    env,
    clearEnv: true,
  };
  return ended(new Deno.Command(Deno.execPath(), { ...options, ...pipes }).spawn());
}
