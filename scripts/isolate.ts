// Runs Deno where a real CLI can reach nothing of the machine's: no network but loopback, no other
// process, no home, no variable, and no agent CLI but the pinned ones. Linux only.
import { join } from "node:path";
import { listHarnesses } from "../mod.ts";
import { BIN, ROOT, run } from "./clis.ts";

export function denoDir(): string {
  const { stdout } = new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).outputSync();
  return JSON.parse(new TextDecoder().decode(stdout)).denoDir;
}

/** Resolves with whether Deno succeeded. */
export async function isolated(args: string[], env: Record<string, string> = {}): Promise<boolean> {
  // Nothing can be downloaded inside.
  await run(Deno.execPath(), { args: ["install", "--quiet", "--frozen"], cwd: ROOT });
  const home = Deno.makeTempDirSync();
  const tools = join(home, "tools");
  Deno.mkdirSync(tools);
  const hidden = ["deno", ...listHarnesses().map(({ binary }) => binary)];
  for (const { name } of Deno.readDirSync("/usr/bin")) {
    if (!hidden.includes(name)) Deno.symlinkSync(join("/usr/bin", name), join(tools, name));
  }
  // In a folder of its own, so that a test can leave it off PATH.
  const deno = join(home, "deno");
  Deno.mkdirSync(deno);
  Deno.symlinkSync(Deno.execPath(), join(deno, "deno"));
  const namespaces = ["--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
  // The shell waits as process 1, where it collects orphans.
  const init = 'PATH=/usr/sbin:/sbin:$PATH ip link set lo up && "$@"; exit $?';
  const { success } = await new Deno.Command("unshare", {
    args: [
      ...Deno.uid() === 0 ? [] : ["--map-root-user"],
      ...[...namespaces, "sh", "-c", init, "init", "deno", ...args],
    ],
    cwd: ROOT,
    stdin: "null",
    clearEnv: true,
    env: {
      HOME: home,
      PATH: `${BIN}:${deno}:${tools}`,
      LANG: "C.UTF-8",
      DENO_DIR: denoDir(),
      DENO_NO_UPDATE_CHECK: "1",
      ...Deno.stdout.isTerminal() ? {} : { NO_COLOR: "1" },
      ...env,
    },
  }).spawn().status;
  Deno.removeSync(home, { recursive: true });
  return success;
}
