// A process that serves more than one call, or outlasts a turn that was stopped.
import assert from "node:assert/strict";
import { done, reporter, text } from "./support/reports.ts";
import { posixTest, say, SETSID, sleeper, tempDir } from "./support/stand_in.ts";

const speaks = (report) => ({
  reset: () => report({ type: "send", value: "start" }),
  interrupt: () => report({ type: "send", value: "interrupt" }),
});

/** Answers with its pid, its session's number and its turn's. A prompt "run X" starts a command. */
function cli({ live = {}, interrupt = say(done()) } = {}) {
  const script = `while read -r line; do case $line in
    *start*) s=$((s + 1)); n=0; ${say({ type: "session", id: "s1" }, { type: "ready" })};;
    *interrupt*) ${interrupt};;
    *fail*) ${say(done({ error: { kind: "failed", message: "no" } }))};;
    *stall*) ${SETSID} sleep $(echo $line | cut -d' ' -f3) & ${say(text("so far"))};;
    *) case $line in *serve*) ${SETSID} sleep $(echo $line | cut -d' ' -f3) & ;; *slow*) sleep 0.2;; esac
      n=$((n + 1)); printf '{"type":"text","text":"%s %s %s"}\\n' $$ $s $n; ${say(done())};;
  esac; done`;
  return reporter(script, { live, speaks });
}

const ask = async (speaker, prompt = "x") => (await speaker.invoke(prompt)).text.split(" ");

posixTest("a restricted pool gives each call a new session in a used process", async () => {
  await using pool = cli().pool();
  const [pid] = await ask(pool);
  assert.deepEqual(await ask(pool), [pid, "2", "1"]);
  await pool.invoke("fail");
  const [next, session] = await ask(pool);
  assert.deepEqual([next === pid, session], [false, "1"]);
});

posixTest("a process is replaced after 100 calls, and an agent's after one", async () => {
  const pidsOf = async (pool, count) =>
    new Set(
      (await Promise.all(Array.from({ length: count }, () => ask(pool)))).map(([pid]) => pid),
    );
  await using advisors = cli().pool();
  assert.equal((await pidsOf(advisors, 101)).size, 2);
  await using agents = cli().pool({ tools: true });
  assert.equal((await pidsOf(agents, 3)).size, 3);
});

posixTest("a process whose settings have changed is replaced before it is used", async () => {
  using dir = tempDir();
  const harness = cli({ live: { dependsOn: (_, host) => host.read(dir.at("rules")) } });
  await using pool = harness.pool();
  await using chat = await harness.open();
  for (const [at, speaker] of [pool, chat].entries()) {
    const [pid] = await ask(speaker);
    assert.equal((await ask(speaker))[0], pid);
    dir.write("rules", `deny ${at}`);
    assert.notEqual((await ask(speaker))[0], pid);
  }
});

posixTest("a call's deadline and duration start when it leaves the queue", async () => {
  await using pool = cli().pool();
  await pool.ready();
  const began = performance.now();
  const calls = Array.from({ length: 12 }, () => pool.invoke("slow", { timeoutMs: 2000 }));
  const results = await Promise.all(calls);
  assert.deepEqual(results.filter(({ error }) => error), []);
  assert.ok(results.at(-1).durationMs < performance.now() - began - 2000);
});

async function stopped(chat, command) {
  const controller = new AbortController();
  const pending = chat.invoke(`stall ${command.command}`, { signal: controller.signal });
  await command.started();
  controller.abort();
  return await pending;
}

posixTest("a stopped turn's commands end, and the process and an earlier server stay", async () => {
  const [server, command] = [sleeper(), sleeper()];
  await using chat = await cli().open({ tools: true });
  const [pid] = await ask(chat, `serve ${server.command}`);
  await server.started();
  const { aborted, text } = await stopped(chat, command);
  assert.deepEqual([aborted, text, await command.count(), await server.count()], [
    true,
    "so far",
    0,
    1,
  ]);
  assert.deepEqual(await ask(chat), [pid, "1", "2"]);
  await chat.close();
  assert.equal(await server.count(), 0);
});

posixTest("a process that does not settle after an interruption is ended", async () => {
  const command = sleeper();
  await using chat = await cli({ interrupt: ":" }).open({ tools: true });
  const [pid] = await ask(chat);
  await stopped(chat, command);
  assert.equal(await command.count(), 0);
  assert.notEqual((await ask(chat))[0], pid);
});

posixTest("an ephemeral run gives no session, and is refused where one is needed", async () => {
  const flags = { ephemeral: ["--no-save"], resume: ["{value}"] };
  const harness = reporter(say({ type: "session", id: "s1" }, text("ok"), done()), { flags });
  const result = await harness.invoke("x", { ephemeral: true });
  assert.deepEqual([result.args.at(-1), "sessionId" in result], ["--no-save", false]);
  await assert.rejects(harness.open({ ephemeral: true }), /retry without ephemeral/);
  assert.match(harness.invocationError({ ephemeral: true, resume: "s1" }), /cannot go with resume/);
  assert.match(reporter().invocationError({ ephemeral: true }), /not support the ephemeral option/);
});
