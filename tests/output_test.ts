// What a run reports when its CLI behaves badly.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { getHarness } from "../mod.ts";
import {
  apiError,
  delta,
  final,
  posixTest,
  retry,
  say,
  standIn,
  tempDir,
  toolCall,
  toolResult,
  until,
} from "./support/stand_in.ts";

const run = (script, options, more) => standIn(script, more).invoke("x", options);
const verdict = ({ exitCode, error, text }) => [exitCode, error?.kind, text];
const repeat = (event, count) => `yes '${JSON.stringify(event)}' | head -n ${count}`;

posixTest("a prompt reaches stdin unchanged, and stdin ends", async () => {
  const echo = standIn("cat", { parser: undefined });
  for (const prompt of ["---\nx", "-v", "- item", "$(x) `y` ✓", "é".repeat(600_000)]) {
    assert.equal((await echo.invoke(prompt)).text, prompt);
  }
});

posixTest("a CLI that exits without reading keeps its code and stderr", async () => {
  const result = await standIn("echo broken >&2; exit 7").invoke("x".repeat(1 << 20));
  assert.deepEqual([result.exitCode, result.stderr], [7, "broken\n"]);
  assert.deepEqual(result.error, { kind: "failed", message: "broken" });
});

posixTest("stderr is drained, and only its tail is kept", async () => {
  const result = await run(`yes noise | head -c 5000000 >&2; echo END >&2; ${say(final("ok"))}`);
  assert.equal(result.text, "ok");
  assert.equal(result.stderr.length, 1 << 20);
  assert.ok(result.stderr.endsWith("END\n"));
});

posixTest("exit code 0 does not hide a failure", async () => {
  const cut = await run(`${say(delta("Half"))}; printf '{"type":"resu'`);
  assert.deepEqual(verdict(cut), [1, "incomplete", "Half"]);
  assert.match(cut.error.message, /incomplete output: its last line was cut off/);
  assert.deepEqual(verdict(await run(say(apiError(401)))), [1, "auth", ""]);
  assert.deepEqual(verdict(await run(`${say(apiError(429))}; exit 3`)), [3, "rate_limit", ""]);
  assert.deepEqual(verdict(await run(say(final(" ")))), [1, "incomplete", " "]);
  const unknown = await run("echo 'No such session' >&2");
  assert.deepEqual(verdict(unknown), [1, "incomplete", ""]);
  assert.match(unknown.error.message, /No such session/);
});

posixTest("stray lines are kept as diagnostics, with a BOM and CRLF ignored", async () => {
  const lines = say("Banner", "", "42", { type: "new" }, `${JSON.stringify(final("ok"))}\r`);
  const stream = standIn(`printf '\\357\\273\\277'; ${lines}`).stream("x");
  const raw = (await Array.fromAsync(stream)).flatMap((event) => event.line ?? []);
  assert.deepEqual(raw, ["Banner", "42", '{"type":"new"}']);
  const result = await stream.result;
  assert.deepEqual([result.exitCode, result.stdout, result.warnings.length], [0, "ok\n", 2]);
});

posixTest("a retry voids the text before it, and only a second 401 ends the run", async () => {
  const events = [delta("void"), retry(401), delta("ok")];
  const recovered = await run(say(...events, final("ok")));
  assert.deepEqual([...verdict(recovered), recovered.warnings.length], [0, undefined, "ok", 1]);
  assert.equal((await run(say(...events))).text, "ok");
  const hopeless = await run(`${say(retry(401), retry(401))}; sleep 100`);
  assert.deepEqual([...verdict(hopeless), hopeless.error.status], [1, "auth", "", 401]);
});

posixTest("refused flags are named with the version, and never retried", async () => {
  using dir = tempDir();
  const script = `echo run >> ${
    dir.at("runs")
  }; echo "error: unexpected argument '--x'" >&2; exit 2`;
  const result = await getHarness("claude").invoke("x", { binary: dir.program("cli", script) });
  assert.deepEqual(verdict(result), [2, "arguments", ""]);
  assert.match(result.error.message, /Claude Code 9\.9\.9 refused .*'--x'/);
  assert.equal(dir.read("runs"), "run\n");
});

posixTest("a kill from outside is a failure with no exit code", async () => {
  const result = await run(`${say(delta("so far"))}; kill -9 $$`);
  assert.deepEqual(verdict(result), [null, "failed", "so far"]);
  assert.deepEqual([result.signal, result.timedOut, result.aborted], ["SIGKILL", false, false]);
});

posixTest("a CLI that lingers after its answer has succeeded", async () => {
  assert.deepEqual(verdict(await run(`${say(final("ok"))}; sleep 100`)), [0, undefined, "ok"]);
});

posixTest("a tool outside the mode stops the run, and a denied one is a warning", async () => {
  const limited = (...events) =>
    run("", {}, { modes: { advisor: { args: ["-c", say(...events)], tools: ["Read"] } } });
  const offered = await limited({ type: "system", subtype: "init", tools: ["Read", "Bash"] });
  assert.deepEqual(verdict(offered), [1, "mode", ""]);
  assert.match(offered.error.message, /offered the model Bash/);
  assert.equal(
    (await limited(toolCall("Bash"), toolResult("ran"), final("ok"))).error.kind,
    "mode",
  );
  const denied = await limited(toolCall("Bash"), toolResult("no", true), final("ok"));
  assert.deepEqual([denied.exitCode, denied.warnings], [0, ['A call to Bash was denied: "no"']]);
});

posixTest("only an advisor's tool markup is flagged, and the run still succeeds", async () => {
  for (const text of ['<invoke name="Bash">', "<function_calls>"]) {
    const { toolCallsAsText, exitCode } = await run(say(final(text)));
    assert.deepEqual([toolCallsAsText, exitCode], [true, 0]);
    assert.equal((await run(say(final(text)), { tools: true })).toolCallsAsText, undefined);
  }
  assert.equal((await run(say(final("an <invoker>")))).toolCallsAsText, undefined);
});

posixTest("unknown usage is absent, and a resumed turn claims no running total", async () => {
  using dir = tempDir();
  const usage = { input_tokens: 5, cache_read_input_tokens: 2, output_tokens: 1 };
  const binary = dir.program("cli", say(final("ok", { usage, total_cost_usd: 0.5 })));
  const ask = async (more) => (await getHarness("claude").invoke("x", { binary, ...more })).usage;
  const tokens = { inputTokens: 7, cachedInputTokens: 2, outputTokens: 1 };
  assert.deepEqual(await ask(), { ...tokens, costUsd: 0.5 });
  assert.deepEqual(await ask({ resume: "s1" }), tokens);
  assert.equal("usage" in await run(say(final("ok", { total_cost_usd: 0 }))), false);
});

posixTest("kept output is bounded, and what is folded away does not count", async () => {
  const options = { maxOutputBytes: 100_000 };
  const endless = await run(`yes '${JSON.stringify(delta("word "))}'`, options);
  assert.deepEqual([endless.exitCode, endless.error.kind], [1, "output_limit"]);
  assert.ok(endless.text.length >= 100_000 && endless.text.length < 200_000);
  const busy = `${repeat(toolResult("x".repeat(1000)), 2000)}; ${say(final("ok"))}`;
  assert.equal((await run(busy, options)).exitCode, 0);
  assert.equal((await standIn(busy).stream("x", options).result).error.kind, "output_limit");
  assert.equal((await run(busy, { ...options, structured: true })).error.kind, "output_limit");
});

posixTest("a line of over 64 MiB stops the run with what it has", async () => {
  const result = await run(`${say(delta("kept"))}; cat /dev/zero`);
  assert.deepEqual(verdict(result), [1, "output_limit", "kept"]);
});

posixTest("a slow consumer loses nothing that was written before the stop", async () => {
  const controller = new AbortController();
  using dir = tempDir();
  const script = `${repeat(delta("ab"), 5000)}; touch ${dir.at("written")}; sleep 100`;
  const stream = standIn(script).stream("x", { signal: controller.signal });
  await until(() => existsSync(dir.at("written")), "all is written");
  controller.abort();
  assert.equal((await stream.result).text.length, 10_000);
  const types = (await Array.fromAsync(stream)).map(({ type }) => type);
  assert.deepEqual(types, ["start", ...Array(5000).fill("text"), "end"]);
});

posixTest("a listener that lags holds the CLI back, and then gets every byte", async () => {
  const piece = `${"é😀".repeat(300)}\n`;
  // The short output fits in the pipe, so that its CLI exits while reading is paused.
  await Promise.all([[5000, false], [20, true]].map(async ([count, endsMeanwhile]) => {
    using dir = tempDir();
    const written = () => existsSync(dir.at("written"));
    const script = `${say(delta(piece))}; sleep 0.1; ${repeat(delta(piece), count - 1)}
      ${say(final(""))}; touch ${dir.at("written")}`;
    const pieces = [];
    let lagging;
    const lag = async () => {
      if (endsMeanwhile) await until(written, "all is written");
      await delay(1000);
      assert.equal(written(), endsMeanwhile);
    };
    const onEvent = ({ type, text }) => {
      if (type === "text" && pieces.push(text) === 1) return lagging = lag();
    };
    assert.equal((await run(script, { onEvent })).exitCode, 0);
    await lagging;
    assert.ok(pieces.join("") === piece.repeat(count), `${pieces.length} pieces came`);
  }));
});

posixTest("a spawn error keeps its code, and tells the program from the directory", async () => {
  using dir = tempDir();
  const file = dir.write("plain", "");
  const failures = [
    [{ binary: dir.at("none") }, "not_installed", "ENOENT", /none" does not exist/],
    [{ binary: file }, "spawn", "EACCES", /is not an executable file/],
    [{ binary: dir.path }, "spawn", "EACCES", /is not an executable file/],
    [{ binary: dir.write("script", "#!/no/such\n", 0o755) }, "spawn", "ENOENT", /interpreter/],
    [{ cwd: dir.at("none") }, "spawn", "ENOENT", /working directory .* does not exist/],
    [{ cwd: file }, "spawn", "ENOENT", /working directory .* is not a directory/],
    [{ env: { BIG: "x".repeat(4 << 20) } }, "spawn", "E2BIG", /^Cannot start stand-in/],
  ];
  for (const [options, reason, code, message] of failures) {
    await assert.rejects(run("", options), { name: "HarnessError", reason, code, message });
  }
});

posixTest("env adds and removes, and os has one spelling on every runtime", async () => {
  const prepare = ({ os }) => ({ env: { OS: os, ADDED: "é", HOME: undefined } });
  const more = { parser: undefined, prepare };
  const { text } = await run('printf %s "$OS $ADDED ${HOME-unset}"', {}, more);
  assert.match(text, /^(linux|darwin) é unset$/);
});
