// A process table of its own, as in a container, where a group's id is small enough to be a signal's.
import assert from "node:assert/strict";
import { ended, machine, moduleUrl } from "../support/host.ts";
import { brood, sleeper } from "../support/stand_in.ts";
import "./support.ts";

Deno.test("under scoped permissions, a group with a small id gets its SIGTERM", async () => {
  using home = machine();
  const child = sleeper();
  const script = `trap 'echo $$ > termed; exit' TERM; ${brood(child.command)} touch ready; wait`;
  home.install("claude", script);
  const main = home.write(
    "main.ts",
    `import { getHarness } from "${moduleUrl("mod.ts")}";
    const controller = new AbortController();
    const pending = getHarness("claude").invoke("x", { tools: true, signal: controller.signal });
    while (!await Deno.stat("ready").catch(() => false)) await new Promise((go) => setTimeout(go, 20));
    controller.abort();
    console.log((await pending).error.kind);`,
  );
  const flags = ["--allow-run=claude,ps,kill", "--allow-env", "--allow-read", "--allow-write"];
  const variables = Object.entries(home.env).map(([name, value]) => `${name}=${value}`);
  const { stdout, stderr } = await ended(
    new Deno.Command("unshare", {
      args: [
        ...["--pid", "--fork", "--mount-proc", "sh", "-c", '"$@"; ps -A -o stat=,args=', "init"],
        ...["env", "-i", ...variables, Deno.execPath(), ...home.argv(main, flags)],
      ],
      cwd: home.path,
      stdout: "piped",
      stderr: "piped",
    }).spawn(),
  );
  assert.match(stdout, /^aborted\n/, stderr);
  assert.ok(!stdout.includes(child.command), stdout);
  assert.ok(Number(home.read("termed")) > 1);
});
