// What a conversation keeps from turn to turn, and what it says when it cannot.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { done, reporter, tasks, text } from "./support/reports.ts";
import { posixTest, say, SETSID, sleeper, tempDir, until } from "./support/stand_in.ts";

const SESSION = { type: "session", id: "s1" };
const LOST = /begins a new session/;
const echo = (what) => `printf '{"type":"text","text":"%s"}\\n' "${what}"; ${say(done())}`;

/** Answers with the session that it resumed, its turn's number and its count of images. */
const cli = (start = ":") =>
  `${start}; while read -r line || [ "$line" ]; do case $line in
    *start*) ${say(SESSION, { type: "ready" })};;
    *silent*) ${say(SESSION)}; sleep 100;;
    *cut*) ${say(SESSION, text("so far"))}; exit 1;;
    *) n=$((n + 1)); ${say(SESSION)}; ${echo("from:$1 turn:$n images:$(echo $line | tr -dc 0-9)")};;
  esac; done`;

for (const [way, more] of [["live", { live: {} }], ["resumed", {}]]) {
  posixTest(`${way}: a first turn that was stopped unanswered is said to be lost`, async () => {
    await using chat = await reporter(cli(), more).open();
    assert.equal((await chat.invoke("silent", { timeoutMs: 300 })).timedOut, true);
    const next = await chat.invoke("two");
    assert.match(next.text, /^from: /);
    assert.match(next.warnings.join(), LOST);
    assert.deepEqual((await chat.invoke("three")).warnings, []);
  });

  posixTest(`${way}: a first turn that was cut short is resumed, or else given up`, async () => {
    await using saved = await reporter(cli(), more).open();
    await saved.invoke("cut");
    const resumed = await saved.invoke("two");
    assert.deepEqual([resumed.text.split(" ")[0], resumed.warnings], ["from:s1", []]);
    const forgetful = cli(`[ "$1" ] && echo 'Session not found' >&2 && exit 1`);
    await using unsaved = await reporter(forgetful, more).open();
    await unsaved.invoke("cut");
    const afresh = await unsaved.invoke("two");
    assert.deepEqual([afresh.error, afresh.text.split(" ")[0]], [undefined, "from:"]);
    assert.match(afresh.warnings.join(), LOST);
  });
}

posixTest("a session takes one run at a time", async () => {
  const harness = reporter(cli(), { live: {} });
  const controller = new AbortController();
  const first = harness.invoke("silent", { resume: "s1", signal: controller.signal });
  await assert.rejects(harness.invoke("x", { resume: "s1" }), /"s1" is in use by another run/);
  await using chat = await harness.open({ resume: "s1" });
  await assert.rejects(chat.invoke("x"), /is in use/);
  controller.abort();
  await first;
  assert.equal((await chat.invoke("x")).exitCode, 0);
});

posixTest("a waiting process is replaced once another run has added to its session", async () => {
  const harness = reporter(cli(), { live: {} });
  await using chat = await harness.open();
  await chat.invoke("one");
  assert.match((await chat.invoke("two")).text, /^from: turn:2/);
  await harness.invoke("other", { resume: chat.sessionId });
  assert.match((await chat.invoke("three")).text, /^from:s1 turn:1/);
});

posixTest("a conversation's images are sent once, and a pool's with each call", async () => {
  using dir = tempDir();
  const images = [dir.write("a.gif", "GIF89a")];
  const harness = reporter(cli(), { live: {} });
  const counts = async (
    speaker,
  ) => [(await speaker.invoke("x")).text.at(-1), (await speaker.invoke("x")).text.at(-1)];
  await using chat = await harness.open({ images });
  assert.deepEqual(await counts(chat), ["1", "0"]);
  await using pool = harness.pool({ images });
  assert.deepEqual(await counts(pool), ["1", "1"]);
});

posixTest("an agent's server outlives a resumed turn, but not the conversation", async () => {
  const server = sleeper();
  const script = `${SETSID} ${server.command} & sleep 0.2; ${say(SESSION, text("up"), done())}`;
  await using chat = await reporter(script).open({ tools: true });
  await chat.invoke("one");
  await chat.invoke("two");
  await server.started(2);
  await chat.close();
  assert.equal(await server.count(), 0);
});

posixTest("a one-off run waits for a command that outlives the CLI", async () => {
  using dir = tempDir();
  const build = `${SETSID} sh -c 'touch begun; sleep 0.5; touch built' &`;
  const script = `${build} until [ -e begun ]; do sleep 0.01; done; ${
    say(tasks("command"), text("Started"), done())
  }`;
  const { exitCode } = await reporter(script).invoke("x", { tools: true, cwd: dir.path });
  assert.deepEqual([exitCode, existsSync(dir.at("built"))], [0, true]);
});

posixTest(
  "a failure that the CLI calls passing gets a new process, unless a tool ran",
  async () => {
    const failed = done({ error: { kind: "network", message: "busy" }, again: true });
    const run = async (...before) => {
      using dir = tempDir();
      const script = `if [ -e tried ]; then ${say(text("ok"), done())}; else touch tried; ${
        say(...before, failed)
      }; exit 1; fi`;
      return await reporter(script).invoke("x", { tools: true, cwd: dir.path });
    };
    const again = await run(text("broken"));
    assert.deepEqual([again.exitCode, again.text, again.warnings], [0, "ok", [
      "Retried after: busy",
    ]]);
    assert.equal((await run({ type: "tool_call", id: "1", name: "Bash" })).error.kind, "network");
  },
);

posixTest("a conversation resumes where only the live protocol needs a newer CLI", async () => {
  using dir = tempDir();
  const binary = dir.program("cli", 'exec sh "$@"', "1.0.0");
  const live = { prepare: () => ({ spec: { minVersion: "2.0.0" } }) };
  await using chat = await reporter(cli(), { live }).open({ binary });
  await chat.invoke("one");
  assert.match((await chat.invoke("two")).text, /^from:s1 turn:1/);
  await assert.rejects(reporter(cli(), { ...live, live }).open({ binary }), /from version 2\.0\.0/);
});

posixTest("a pool is ready as things are now, not as they were", async () => {
  using dir = tempDir();
  const start = `[ -e broken ] && echo mend me >&2 && exit 1; echo $$ > pid`;
  dir.write("broken", "");
  await using pool = reporter(cli(start), { live: {} }).pool({ cwd: dir.path });
  await assert.rejects(pool.ready(), /mend me/);
  Deno.removeSync(dir.at("broken"));
  await pool.ready();
  dir.write("broken", "");
  Deno.kill(Number(dir.read("pid")), "SIGKILL");
  await until(() => pool.ready().then(() => false, () => true), "the death is known");
});

posixTest("an answer that came while the host was held up beats the deadline", async () => {
  using dir = tempDir();
  const script = `${say(text("Whole"), done())}; touch answered`;
  const pending = reporter(`sleep 0.1; ${script}`).invoke("x", { timeoutMs: 50, cwd: dir.path });
  await new Promise(queueMicrotask);
  while (!existsSync(dir.at("answered"))) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  }
  const { exitCode, text: answer } = await pending;
  assert.deepEqual([exitCode, answer], [0, "Whole"]);
});

posixTest("onEvent gets the events, and what it throws stops the run", async () => {
  const child = sleeper();
  const onEvent = ({ type }) => {
    if (type === "text") throw new Error("no more");
  };
  await assert.rejects(
    reporter(`${say(text("a"))}; ${child.command}`).invoke("x", { onEvent }),
    /no more/,
  );
  assert.equal(await child.count(), 0);
});

posixTest("a live process that fails to start in a passing way is started again", async () => {
  using dir = tempDir();
  const failed = done({ error: { kind: "failed", message: "locked" }, again: true });
  const start = `[ -e tried ] || { touch tried; ${say(failed)}; exit 1; }`;
  await using chat = await reporter(cli(start), { live: {} }).open({ cwd: dir.path });
  assert.equal((await chat.invoke("x")).exitCode, 0);
});

posixTest(
  "a conversation resumes on an install that does not speak the live protocol",
  async () => {
    const modes = { advisor: { args: ["-c", say({ type: "unsupported" })] } };
    await using chat = await reporter(cli(), { live: { modes } }).open();
    await chat.invoke("one");
    assert.match((await chat.invoke("two")).text, /^from:s1 turn:1/);
  },
);
