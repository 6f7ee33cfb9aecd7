import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { Child } from "../runner/process/child.ts";
import { spawn } from "../runner/runtime/spawn.ts";
import {
  brood,
  delta,
  final,
  posixTest,
  processesWith,
  retry,
  say,
  SETSID,
  sleeper,
  standIn,
  tempDir,
  until,
} from "./support/stand_in.ts";

/** Starts a run whose script goes on with `rest` once `go` is called. */
function gated(before, rest, options = {}) {
  const dir = tempDir();
  const script = `${before} while [ ! -e ${dir.at("go")} ]; do sleep 0.02; done; ${rest}`;
  const run = standIn(script).stream("x", options);
  return { run, go: () => dir.write("go", ""), [Symbol.dispose]: dir[Symbol.dispose] };
}

posixTest("an abort ends every kind of descendant, and keeps the text", async () => {
  const child = sleeper();
  const controller = new AbortController();
  const script = `${say(delta("so far"))}; ${brood(child.command)} wait`;
  const pending = standIn(script).invoke("x", { signal: controller.signal, tools: true });
  await child.started(4);
  const began = performance.now();
  controller.abort();
  const result = await pending;
  assert.ok(performance.now() - began >= 499, "SIGKILL came before the grace was over");
  assert.equal(await child.count(), 0);
  const { exitCode, aborted, timedOut, text, stdout, error } = result;
  assert.deepEqual(
    [exitCode, aborted, timedOut, text, stdout, error.kind],
    [null, true, false, "so far", "so far", "aborted"],
  );
});

posixTest("a deadline does too, and a later abort changes nothing", async () => {
  const child = sleeper();
  const script = `trap '' TERM; ${brood(child.command)} wait`;
  const controller = new AbortController();
  const pending = standIn(script).invoke("x", { timeoutMs: 300, signal: controller.signal });
  await delay(400);
  controller.abort();
  const { exitCode, timedOut, aborted, idleMs, error } = await pending;
  assert.deepEqual([exitCode, timedOut, aborted, error.kind], [null, true, false, "timeout"]);
  assert.ok(idleMs >= 290, `it never printed, and yet idleMs is ${idleMs}`);
  assert.equal(await child.count(), 0);
});

posixTest("leaving the loop stops the run before the loop is left", async () => {
  const child = sleeper();
  const run = standIn(`${brood(child.command)} ${say(delta("a"))}; wait`).stream("x");
  for await (const { type } of run) {
    if (type !== "text") continue;
    await child.started(4);
    break;
  }
  assert.equal(await child.count(), 0);
  assert.equal((await run.result).aborted, true);
});

posixTest("a normal exit leaves nothing, nor does an agent that failed", async () => {
  await Promise.all([[{ readOnly: true }, 0], [{ tools: true }, 3]].map(async ([options, code]) => {
    const child = sleeper();
    using gate = gated(brood(child.command), `${say(final("ok"))}; exit ${code}`, options);
    await child.started(4);
    gate.go();
    assert.equal((await gate.run.result).exitCode, code);
    assert.equal(await child.count(), 0);
  }));
});

posixTest("an agent that succeeded keeps its server, which is named", async () => {
  const [server, helper] = [sleeper(), sleeper()];
  const start = `${SETSID} ${server.command} & ${helper.command} &`;
  using gate = gated(start, say(final("ok")), { tools: true });
  await Promise.all([server.started(), helper.started()]);
  gate.go();
  // The server holds the pipes for two minutes, which must not hold up the result.
  const { exitCode, warnings } = await gate.run.result;
  const [pid] = await server.pids();
  process.kill(pid, "SIGKILL");
  assert.deepEqual([exitCode, warnings], [0, [`The agent left running: sleep (pid ${pid})`]]);
  assert.equal(await helper.count(), 0);
});

posixTest("a child with no mark is found by ancestry", async () => {
  const child = sleeper();
  const controller = new AbortController();
  const script = `${SETSID} env -i ${child.command} & wait`;
  const pending = standIn(script).invoke("x", { signal: controller.signal });
  await child.started();
  controller.abort();
  await pending;
  assert.equal(await child.count(), 0);
});

posixTest("a stop spares a concurrent run and a stranger", async () => {
  const [mine, theirs, stranger] = [sleeper(), sleeper(), sleeper()];
  const other = spawn("sh", { args: ["-c", `exec ${stranger.command}`], silent: true });
  const runs = [mine, theirs].map(({ command }) => {
    const controller = new AbortController();
    const pending = standIn(`${brood(command)} wait`).invoke("x", { signal: controller.signal });
    return () => {
      controller.abort();
      return pending;
    };
  });
  await Promise.all([mine.started(4), theirs.started(4)]);
  await runs[0]();
  const counts = await Promise.all([mine, theirs, stranger].map(({ count }) => count()));
  other.kill();
  await Promise.all([runs[1](), other.exited, other.closeStdin()]);
  assert.deepEqual(counts, [0, 4, 1]);
});

posixTest("what a CLI writes while it shuts down is kept", async () => {
  using dir = tempDir();
  const controller = new AbortController();
  const script = `bye() { ${say(delta("last words"))}; exit; }; trap bye TERM; ` +
    `touch ${dir.at("ready")}; sleep 100 & wait`;
  const pending = standIn(script).invoke("x", { signal: controller.signal });
  await until(() => existsSync(dir.at("ready")), "the trap is set");
  controller.abort();
  assert.equal((await pending).text, "last words");
});

posixTest("keep-alives and retries are not progress, and text is", async () => {
  const chatter = (event, times) =>
    standIn(
      `for i in ${"x ".repeat(times)}; do ${say(event)}; sleep 0.05; done; ${say(final("ok"))}`,
    )
      .invoke("x", { idleTimeoutMs: 1000 });
  const [pings, retries, text] = await Promise.all([
    chatter({ type: "stream_event", event: { type: "ping" } }, 600),
    chatter(retry(500), 600),
    chatter(delta("a"), 30),
  ]);
  assert.deepEqual([pings.timedOut, retries.timedOut, text.timedOut], [true, true, false]);
  assert.ok(pings.idleMs >= 990, "a keep-alive counted as output");
  assert.ok(retries.idleMs < 990, "a retry notice did not count as output");
});

posixTest("a private file is the owner's alone, and goes with the run", async () => {
  const script = `ls -ld "$1" "\${1%/*}" | cut -c1-10; cat "$1"; echo; printf %s "$1"`;
  const { text } = await standIn(script, { parser: undefined, prompt: ["{file}"] }).invoke(
    "PROMPT",
  );
  const [folder, file, content, path] = text.split("\n");
  assert.deepEqual([folder, file, content], ["drwx------", "-rw-------", "PROMPT"]);
  assert.equal(existsSync(path.replace(/\/[^/]*$/, "")), false);
});

posixTest("a listing stops like a run", async () => {
  const child = sleeper();
  const models = { args: ["-c", `${SETSID} ${child.command} & wait`], parse: () => [] };
  const result = await standIn("", { models }).listModels({ timeoutMs: 200 });
  assert.deepEqual([result.timedOut, result.exitCode, result.models], [true, null, []]);
  assert.equal(await child.count(), 0);
});

posixTest("an orphan with no mark is found by the group or session of its parent", async () => {
  const child = sleeper();
  using dir = tempDir();
  // The server is seen while it lives. Its child is born and orphaned between two looks.
  const server = `sleep 3; trap '' TERM; ${child.command} &`;
  const script = `env -i ${SETSID} sh -c "${server}"; touch ${dir.at("orphaned")}; sleep 100`;
  const controller = new AbortController();
  const pending = standIn(script).invoke("x", { signal: controller.signal });
  await until(() => existsSync(dir.at("orphaned")), "the server has gone");
  await child.started();
  controller.abort();
  await pending;
  assert.equal(await child.count(), 0);
});

posixTest("a service is left alone and unmentioned, but not its work for this run", async () => {
  const [worker, work] = [sleeper(), sleeper()];
  using dir = tempDir();
  const daemon = dir.program("daemon", `${worker.command} & ${SETSID} ${work.command} & wait`);
  const gate = `while [ ! -e ${dir.at("go")} ]; do sleep 0.02; done`;
  // The CLI's own command line holds the text too.
  const script = `${SETSID} ${daemon} & ${gate}; ${say(final("ok"))}; sleep 100`;
  const pending = standIn(script, { services: [daemon] }).invoke("x");
  await Promise.all([worker.started(), work.started()]);
  dir.write("go", "");
  const { exitCode, warnings } = await pending;
  const [spared, workers] = [await processesWith(daemon), await worker.pids()];
  for (const pid of workers) process.kill(pid, "SIGKILL");
  assert.deepEqual([exitCode, warnings], [0, []]);
  assert.deepEqual([spared.length, workers.length, await work.count()], [1, 1, 0]);
});

posixTest("private files can be nested, and hold the working directory", async () => {
  const prepare = ({ dir }) => ({ cwd: `${dir}/empty`, files: { "a/b/c.txt": "NESTED" } });
  const { text } = await standIn("pwd; ls; cat ../a/b/c.txt", { parser: undefined, prepare })
    .invoke("x");
  const [cwd, content] = text.split("\n");
  assert.equal(content, "NESTED");
  assert.equal(existsSync(cwd.replace(/\/empty$/, "")), false);
});

posixTest("stopping one turn ends what it started, and nothing older", async () => {
  const [server, request, own, turn] = [sleeper(), sleeper(), sleeper(), sleeper()];
  using dir = tempDir();
  const serve = `while [ ! -e go ]; do sleep 0.02; done; ${SETSID} ${request.command} & wait`;
  const script = `${SETSID} sh -c '${server.command} & ${serve}' & read -r line; touch go
    ${brood(turn.command).replace(turn.command, own.command)}
    ${SETSID} tail -f ${dir.write("helper", "")} & read -r line; touch "$line"; wait`;
  const listener = { stdout() {}, stderr() {}, exit() {} };
  const child = new Child(
    { program: "sh", args: ["-c", script], cwd: dir.path, env: {} },
    listener,
  );
  try {
    await server.started();
    // Without /proc, start times are only known to the second.
    if (process.platform !== "linux") await delay(2000);
    const moment = child.moment();
    child.write("go\n");
    const helpers = async () =>
      (await processesWith(dir.at("helper"))).filter(({ args }) => args.startsWith("tail")).length;
    await Promise.all([
      request.started(),
      own.started(),
      turn.started(3),
      until(helpers, "it helps"),
    ]);
    await child.stopSince(moment, ["tail"]);
    const counts = await Promise.all([server, request, own, turn].map(({ count }) => count()));
    assert.deepEqual([...counts, await helpers()], [1, 1, 1, 0, 1]);
    child.write("heard\n");
    await until(() => existsSync(dir.at("heard")), "the root reads on");
  } finally {
    await child.stop(false);
    await child.release();
  }
  assert.equal(await server.count(), 0);
});
