// What keeps a user's program alive, and what is left when it ends.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { runTool, spawn } from "../runner/runtime/spawn.ts";
import { RUNTIME, runtimePath } from "../runner/runtime/system.ts";
import {
  brood,
  final,
  liveScript,
  posixTest,
  processesWith,
  ROOT,
  say,
  SETSID,
  sleeper,
  tempDir,
  until,
} from "./support/stand_in.ts";

/** Node and Bun are given the installed package. */
const LIBRARY = process.env.PACKED_LIBRARY ?? import.meta.resolve("../mod.ts");

/** A user's program, with `claude` and the `options` that point it at `script`. */
function program(script, source) {
  const dir = tempDir();
  mkdirSync(dir.at("tmp"));
  const options = { binary: dir.program("claude", script), tools: true, system: "in a file" };
  const main = dir.write(
    "main.mjs",
    `import * as lib from "${LIBRARY}";
    const claude = lib.getHarness("claude");
    const options = ${JSON.stringify(options)};
    ${source}`,
  );
  const flags = RUNTIME === "deno" ? ["run", "-qA", "--config", join(ROOT, "deno.json")] : [];
  const env = { HOME: process.env.HOME, TMPDIR: dir.at("tmp") };
  const command = { args: [...flags, main], cwd: dir.path, env };
  return {
    ...dir,
    start: () => spawn(runtimePath(), { ...command, silent: true }),
    async output() {
      const { stdout, stderr, code } = await runTool(runtimePath(), {
        ...command,
        budgetMs: 60_000,
      });
      assert.equal(code, 0, stderr);
      return stdout;
    },
    async leftNothing() {
      await until(async () => !(await processesWith(dir.path)).length, "the CLI and helper end");
      assert.deepEqual(readdirSync(dir.at("tmp")), []);
    },
  };
}

async function kill(host, signal = "SIGKILL") {
  process.kill(host.pid, signal);
  await Promise.all([host.exited, host.closeStdin()]);
}

posixTest("the host's death leaves no process and no file", async () => {
  await Promise.all(["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"].map(async (signal) => {
    const child = sleeper();
    using user = program(`${brood(child.command)} wait`, 'claude.invoke("x", options);');
    const host = user.start();
    await child.started(4);
    assert.equal(readdirSync(user.at("tmp")).length, 1);
    await kill(host, signal);
    await child.gone();
    await user.leftNothing();
  }));
});

posixTest("nor does an exit or a throw in the tick of the spawn", async () => {
  await Promise.all(["process.exit(5)", 'throw new Error("uncaught")'].map(async (death) => {
    const child = sleeper();
    using user = program(
      `${brood(child.command)} touch started; wait`,
      `import { existsSync } from "node:fs";
      claude.invoke("x", options);
      while (!existsSync("started")) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
      ${death};`,
    );
    const host = user.start();
    const [{ success }] = await Promise.all([host.exited, host.closeStdin()]);
    assert.equal(success, false);
    await user.leftNothing();
    assert.equal(await child.count(), 0);
  }));
});

posixTest("an idle conversation and pool let the program end, and go with it", async () => {
  const child = sleeper();
  using user = program(
    `${brood(child.command)} ${liveScript(`sleep 0.2; ${say(final("ok"))}`)}`,
    `const chat = await claude.open(options);
    const pool = claude.pool({ ...options, size: 2 });
    await pool.ready();
    for (const speaker of [chat, pool, chat]) console.log((await speaker.invoke("x")).text);`,
  );
  assert.equal(await user.output(), "ok\nok\nok\n");
  await user.leftNothing();
  assert.equal(await child.count(), 0);
});

posixTest("a pool that was never used lets it end too", async () => {
  using user = program(liveScript(":"), "claude.pool(options);");
  await user.output();
  await user.leftNothing();
});

posixTest("closing an idle conversation is waited for", async () => {
  using user = program(
    `trap '' TERM; ${liveScript(say(final("ok")))}; sleep 0.2`,
    `const chat = await claude.open(options);
    await chat.invoke("x");
    await chat.close();
    console.log("closed");`,
  );
  assert.equal(await user.output(), "closed\n");
  assert.deepEqual(await processesWith(user.path), []);
});

posixTest("the host's death spares a service, and not an orphan that was seen", async () => {
  const [service, orphan] = [sleeper(), sleeper()];
  const parent = `${SETSID} ${orphan.command} & while [ ! -e go ]; do sleep 0.05; done`;
  using user = program(
    `${SETSID} ${service.command} & env -i sh -c "${parent}"; touch orphaned; wait`,
    `import { writeFileSync } from "node:fs";
    const services = ["${service.command}"];
    lib.registerHarness({ ...claude.definition, id: "serving", services });
    lib.getHarness("serving").invoke("x", options);
    // Timers fire in order, so the library has looked at the processes before this one does.
    setTimeout(() => writeFileSync("go", ""), 3000);`,
  );
  const host = user.start();
  await until(() => existsSync(user.at("orphaned")), "the parent has gone");
  await kill(host);
  await orphan.gone();
  await user.leftNothing();
  const pids = await service.pids();
  for (const pid of pids) process.kill(pid, "SIGKILL");
  assert.equal(pids.length, 1);
});

posixTest("once the program's directory is gone, only an absolute cwd runs", async () => {
  using user = program(
    say(final("ok")),
    `import { mkdirSync, rmdirSync } from "node:fs";
    const cwd = process.cwd();
    mkdirSync("gone");
    process.chdir("gone");
    rmdirSync(cwd + "/gone");
    await claude.invoke("x", options).catch(({ name, message }) => console.log(name, message));
    console.log((await claude.invoke("x", { ...options, cwd })).text);`,
  );
  assert.match(await user.output(), /^HarnessError .*working directory .*exist.*\nok\n$/);
});
