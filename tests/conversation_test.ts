import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { getHarness } from "../mod.ts";
import {
  delta,
  final,
  posixTest,
  processesWith,
  say,
  sleeper,
  standIn,
  tempDir,
  until,
} from "./support/stand_in.ts";

const claude = getHarness("claude");

/**
 * A live CLI whose answer is "PID TURN RESUMED", where /clear counts the turns anew. A prompt can
 * make it stall for good, pause until it is interrupted, or crash.
 */
function liveCli(stall = "sleep 100") {
  const dir = tempDir();
  const ready = { type: "control_response", response: { subtype: "success" } };
  const stopped = { ...ready, response: { ...ready.response, request_id: "%s" } };
  const binary = dir.program(
    "claude",
    `case "$*" in *"--resume s1"*) resumed=yes;; *) resumed=no;; esac
    echo $$ >> ${dir.at("starts")}
    while read -r line; do case $line in
      *interrupt*)
        id=\${line#*'"request_id":"'}
        printf '${JSON.stringify(stopped)}\\n' "\${id%%'"'*}"
        ${say(final("", { is_error: true }))};;
      *control_request*) ${say(ready)};;
      */clear*) turn=0; ${say(final("", { session_id: "s2" }))};;
      *pause*) turn=$((turn + 1)); ${say(delta("so far"))};;
      *stall*) ${say(delta("so far"))}; ${stall};;
      *crash*) exit 9;;
      *) turn=$((turn + 1)); printf '${JSON.stringify(final("%s %s %s"))}\\n' $$ $turn $resumed;;
    esac; done`,
  );
  return {
    ...dir,
    binary,
    starts: () => existsSync(dir.at("starts")) ? dir.read("starts").trim().split("\n") : [],
    running: async () => (await processesWith(binary)).length,
  };
}

posixTest("a conversation's turns share one process, which disposal ends", async () => {
  using cli = liveCli();
  const chat = await claude.open({ binary: cli.binary });
  const [pid] = cli.starts();
  assert.equal((await chat.invoke("one")).text, `${pid} 1 no`);
  const events = await Array.fromAsync(chat.stream("two"));
  assert.deepEqual(events.map(({ type }) => type), ["start", "text", "end"]);
  assert.deepEqual([events[1].text, chat.sessionId], [`${pid} 2 no`, "s1"]);
  await assert.rejects(chat.invoke("x", { tools: true }), /Unknown option "tools"/);
  await chat.close();
  assert.equal(await cli.running(), 0);
  await assert.rejects(chat.invoke("three"), /conversation is closed/);
});

posixTest("a turn that the CLI stops when asked keeps its process", async () => {
  using cli = liveCli();
  await using chat = await claude.open({ binary: cli.binary });
  const controller = new AbortController();
  const onEvent = ({ type }) => type === "text" && controller.abort();
  const { aborted, text } = await chat.invoke("pause", { signal: controller.signal, onEvent });
  assert.deepEqual([aborted, text], [true, "so far"]);
  assert.equal((await chat.invoke("next")).text, `${cli.starts()[0]} 2 no`);
});

posixTest("after a turn that would not stop, or a crash, the next turn resumes", async () => {
  const child = sleeper();
  using cli = liveCli(child.command);
  await using chat = await claude.open({ binary: cli.binary });
  await chat.invoke("one");
  const controller = new AbortController();
  const stalled = chat.invoke("stall", { signal: controller.signal });
  await assert.rejects(chat.invoke("overlap"), /A turn is still running/);
  await child.started();
  controller.abort();
  assert.deepEqual([(await stalled).text, await child.count()], ["so far", 0]);
  assert.match((await chat.invoke("next")).text, / 1 yes$/);
  assert.equal((await chat.invoke("stall", { timeoutMs: 50 })).timedOut, true);
  assert.equal((await chat.invoke("crash")).exitCode, 9);
  assert.match((await chat.invoke("last")).text, / 1 yes$/);
});

posixTest("disposal aborts the turn in progress", async () => {
  const child = sleeper();
  using cli = liveCli(child.command);
  const chat = await claude.open({ binary: cli.binary, tools: true });
  const pending = chat.invoke("stall");
  await child.started();
  await chat.close();
  assert.deepEqual([(await pending).aborted, await child.count()], [true, 0]);
});

posixTest("open rejects when the process cannot take a prompt", async () => {
  using dir = tempDir();
  const binary = dir.program("claude", "echo 'No conversation found' >&2; exit 1");
  await assert.rejects(claude.open({ binary }), /Cannot open claude: No conversation found/);
  const silent = dir.program("silent", "sleep 100");
  await assert.rejects(claude.open({ binary: silent, timeoutMs: 100 }), /deadline of 100 ms/);
});

posixTest("a CLI with no live protocol is resumed, and never quietly restarted", async () => {
  const flags = { resume: ["{value}"] };
  const answer = (more) => `printf '${JSON.stringify(final("from:%s", more))}\\n' "$1"`;
  await using chat = await standIn(answer(), { flags }).open();
  assert.equal((await chat.invoke("one")).text, "from:");
  assert.equal((await chat.invoke("two")).text, "from:s1");
  await using lost = await standIn(answer({ session_id: null }), { flags }).open();
  await lost.invoke("one");
  await assert.rejects(lost.invoke("two"), /gave no session id/);
  await assert.rejects(standIn("").open(), /cannot resume/);
});

posixTest("a restricted pool gives each call a new session in a used process", async () => {
  using cli = liveCli();
  await using pool = claude.pool({ binary: cli.binary, size: 2 });
  await pool.ready();
  const results = await Promise.all(Array.from({ length: 6 }, () => pool.invoke("x")));
  const answers = new Set(results.map(({ text }) => text));
  assert.deepEqual(answers, new Set(cli.starts().map((pid) => `${pid} 1 no`)));
  assert.equal(answers.size, 2);
});

posixTest("an agent pool starts ahead, and uses each process once", async () => {
  using cli = liveCli();
  const pool = claude.pool({ binary: cli.binary, size: 2, tools: true });
  await pool.ready();
  const waiting = cli.starts();
  const results = await Promise.all(Array.from({ length: 6 }, () => pool.invoke("x")));
  const answers = results.map(({ text }) => text.split(" "));
  assert.deepEqual(answers.slice(0, 2).map(([pid]) => pid).sort(), waiting.sort());
  assert.equal(new Set(answers.map(([pid]) => pid)).size, 6);
  assert.ok(answers.every(([, turn, resumed]) => turn === "1" && resumed === "no"));
  await pool.close();
  assert.equal(await cli.running(), 0);
  await assert.rejects(pool.invoke("x"), /pool is closed/);
});

posixTest("calls past a pool's size queue, and can be aborted there", async () => {
  const child = sleeper();
  using cli = liveCli(child.command);
  await using pool = claude.pool({ binary: cli.binary });
  const [first, second] = [new AbortController(), new AbortController()];
  const running = pool.invoke("stall", { signal: first.signal });
  const dropped = pool.invoke("x", { signal: second.signal });
  const queued = pool.invoke("x");
  await child.started();
  second.abort();
  assert.deepEqual([(await dropped).aborted, cli.starts().length], [true, 1]);
  first.abort();
  assert.deepEqual([(await running).aborted, (await queued).exitCode], [true, 0]);
});

posixTest("a waiting process is replaced when it is old, or dead", async () => {
  using cli = liveCli();
  {
    await using _pool = claude.pool({ binary: cli.binary, maxAgeMs: 100 });
    await until(() => cli.starts().length >= 3, "it was replaced twice");
  }
  await using pool = claude.pool({ binary: cli.binary });
  await pool.ready();
  process.kill(Number(cli.starts().at(-1)), "SIGKILL");
  await until(async () => !await cli.running(), "it is gone");
  assert.equal((await pool.invoke("x")).exitCode, 0);
});
