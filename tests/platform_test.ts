// The logic for macOS and Windows, and for races that cannot be staged, against stand-ins.
import assert from "node:assert/strict";
import { mock } from "node:test";
import { Limits } from "../runner/turn/limits.ts";
import { signalByProgram, windowsPlatform } from "../runner/process/platform.ts";
import { argumentProblem, findProgram } from "../runner/process/resolve.ts";
import { EVERYTHING } from "../runner/process/scope.ts";
import { Sweeper } from "../runner/process/sweeper.ts";
import { psMoment, psScan } from "../runner/process/table.ts";
import { Tree } from "../runner/process/tree.ts";
import { batchCommandLine } from "../runner/runtime/node_spawn.ts";
import { getHarness } from "../mod.ts";
import { final, posixTest, tempDir } from "./support/stand_in.ts";

const info = (pid, parent, group, more) => ({ pid, parent, group, start: "a", name: "p", ...more });
const treeOf = (root) => new Tree(root, (mark) => mark === "ours");
const pids = (members) => members.map(({ pid }) => pid).sort();

Deno.test("a reused pid is not taken for a member", () => {
  const tree = treeOf(10);
  assert.deepEqual(pids(tree.members([info(10, 1, 10), info(11, 10, 11), info(12, 1, 12)])), [
    10,
    11,
  ]);
  tree.reap();
  assert.deepEqual(pids(tree.members([info(11, 1, 11)])), [11]);
  const later = { start: "b" };
  assert.deepEqual(tree.members([info(10, 1, 10, later), info(11, 1, 11, later)]), []);
  assert.deepEqual(tree.members([info(13, 1, 13, { mark: "theirs" })]), []);
});

Deno.test("an orphan is known by the root's session, or as a descendant seen earlier", () => {
  const tree = treeOf(10);
  tree.members([info(10, 1, 10), info(11, 10, 11), info(12, 11, 12)]);
  tree.reap();
  const orphans = [info(12, 1, 12), info(13, 1, 11), info(14, 1, 9, { session: 10 })];
  assert.deepEqual(pids(tree.members([...orphans, info(15, 1, 15)])), [12, 13, 14]);
});

Deno.test("a group's number is trusted long after only while a known member is in it", () => {
  const tree = treeOf(10);
  tree.members([info(10, 1, 10), info(11, 10, 11), info(12, 10, 12), info(13, 12, 12)]);
  tree.reap();
  const later = performance.now() + 3_600_000;
  const clock = mock.method(performance, "now", () => later);
  const table = [info(13, 1, 12), info(14, 1, 12), info(15, 1, 11), info(16, 1, 10)];
  const members = tree.members(table);
  clock.mock.restore();
  assert.deepEqual(pids(members), [13, 14]);
});

posixTest("a kill program that fails is quoted, unless its target had only gone", async () => {
  using dir = tempDir();
  const kill = (name, script) => signalByProgram(dir.program(name, script));
  const gone = kill("gone", "echo 'kill: (7): No such process' >&2; exit 1");
  assert.equal(await gone([7], "SIGTERM"), undefined);
  const signal = kill("denied", "echo 'Operation not permitted' >&2; exit 1");
  const sweep = new Sweeper({ scan: () => [info(10, 1, 10)], signal }, 20).sweep(
    treeOf(10),
    EVERYTHING,
  );
  await assert.rejects(sweep, /outlived SIGKILL \(Operation not permitted\)/);
});

Deno.test("a process that outlives SIGKILL fails the cleanup", async () => {
  const sent = new Set();
  const signal = (targets, name) => void sent.add(`${name} ${targets}`);
  const sweep = new Sweeper({ scan: () => [info(10, 1, 10)], signal }, 20).sweep(
    treeOf(10),
    EVERYTHING,
  );
  await assert.rejects(sweep, { reason: "cleanup", message: /p \(pid 10\) outlived SIGKILL/ });
  assert.deepEqual([...sent], ["SIGTERM -10", "SIGKILL -10,10"]);
});

Deno.test("a process table that cannot be read fails the cleanup", async () => {
  const scan = () => Promise.reject(new Error("no ps"));
  const sweep = new Sweeper({ scan, signal() {} }, 20).sweep(treeOf(10), EVERYTHING);
  await assert.rejects(sweep, { reason: "cleanup", message: /no ps/ });
});

posixTest("on macOS, ps finds the run by mark and ancestry, and zombies do not count", async () => {
  using dir = tempDir();
  const started = "Mon Jan  4 09:05:01 2027";
  const zombie = `  503   500   500 Z    ${started} (sh)\n`;
  dir.write(
    "table",
    `  500     1   500 Ss   ${started} /opt/bin/claude -p AGNTN_HARNESSES_RUN=ours\n` +
      `  501   500   501 Ss   ${started} /bin/zsh -c make\n` +
      `  502     1   499 S    ${started} node server.js A=b AGNTN_HARNESSES_RUN=ours B=c\n` +
      `  600     1   600 S    ${started} /opt/bin/claude AGNTN_HARNESSES_RUN=ours2\n${zombie}`,
  );
  const ps = dir.program("ps", `echo "$*" > ${dir.at("args")}; cat ${dir.at("table")}`);
  const sent = [];
  const signal = (targets, name) => {
    sent.push([name, targets.sort()]);
    dir.write("table", zombie);
  };
  await new Sweeper({ scan: psScan("darwin", ps), signal }).sweep(treeOf(500), EVERYTHING);
  assert.deepEqual(sent, [["SIGTERM", [-500, 501, 502]]]);
  assert.match(dir.read("args"), /^-A -E -ww /);
});

Deno.test("by ps, a process that may have begun after a moment counts as newer", () => {
  const clock = mock.method(Date, "now", () => Date.UTC(2027, 0, 4, 9, 5, 1, 500));
  const isNewer = psMoment("darwin");
  clock.mock.restore();
  const starts = ["00", "01", "02"].map((second) => ({ start: `Mon Jan  4 09:05:${second} 2027` }));
  assert.deepEqual(starts.map(isNewer), [false, true, true]);
});

posixTest("on Windows, taskkill gets the tree, and a failure or overrun rejects", async () => {
  using dir = tempDir();
  const sweep = (name, script, budget) =>
    windowsPlatform(dir.program(name, script), budget).sweep(treeOf(42), EVERYTHING);
  await sweep("works", `echo "$*" > ${dir.at("args")}`, 30_000);
  assert.equal(dir.read("args"), "/pid 42 /T /F\n");
  assert.deepEqual(await sweep("gone", "exit 128", 30_000), []);
  await assert.rejects(sweep("fails", "exit 1", 30_000), /taskkill exited with 1/);
  await assert.rejects(sweep("hangs", "exec sleep 100", 50), /took over 50 ms/);
});

Deno.test("on Windows, PATHEXT picks the .cmd shim over the sh one", () => {
  using dir = tempDir();
  for (const name of ["a/claude", "a/claude.cmd", "b/claude.exe"]) dir.write(name, "", 0o755);
  const find = (pathExt) =>
    findProgram("claude", { os: "windows", path: `.;"${dir.at("a")}";${dir.at("b")}`, pathExt });
  assert.equal(find(".EXE;.CMD"), dir.at("a", "claude.cmd"));
  assert.equal(find(".EXE"), dir.at("b", "claude.exe"));
});

Deno.test("arguments that a .cmd shim would cut are refused", () => {
  assert.match(argumentProblem("a.CMD", ["one\ntwo", "--read-only"], "windows"), /line break/);
  assert.match(argumentProblem("a.cmd", ["x".repeat(8200)], "windows"), /takes 8191/);
  assert.equal(argumentProblem("a.exe", ["one\ntwo", "x".repeat(8200)], "windows"), undefined);
});

Deno.test("on Node, a .cmd shim's arguments are quoted against cmd.exe", () => {
  assert.equal(
    batchCommandLine("C:\\a b\\x.cmd", ['say "a" & %PATH%', "dir\\", ""]),
    String.raw`/e:ON /v:OFF /d /c ""C:\a b\x.cmd" "say ""a"" & %%cd:~,%PATH%%cd:~,%" "dir\\" """`,
  );
});

Deno.test({
  name: "on a real Windows, a .cmd shim gets its flags whole, and a timeout ends its tree",
  ignore: Deno.build.os !== "windows",
  async fn() {
    using dir = tempDir();
    const script = dir.write(
      "cli.js",
      `if (Deno.args.includes("stall")) setInterval(() => {}, 1000);
      else console.log(JSON.stringify({ ...${
        JSON.stringify(final())
      }, result: Deno.args.at(-1) }));`,
    );
    const binary = dir.write("claude.cmd", `@"${Deno.execPath()}" run "${script}" %*\r\n`);
    const ask = (arg, timeoutMs) =>
      getHarness("claude").invoke("a\nb", { binary, tools: true, extraArgs: [arg], timeoutMs });
    assert.equal((await ask('say "a" & echo %PATH%')).text, 'say "a" & echo %PATH%');
    assert.equal((await ask("stall", 2000)).timedOut, true);
  },
});

Deno.test("retries end after five minutes without progress", () => {
  mock.timers.enable({ apis: ["setTimeout"] });
  try {
    const stops = [];
    const limits = new Limits({}, (error) => stops.push(error.kind));
    const error = { kind: "rate_limit", message: "429" };
    limits.retried(error);
    mock.timers.tick(200_000);
    limits.recovered();
    limits.retried(error);
    mock.timers.tick(200_000);
    limits.wrote();
    limits.retried(error);
    mock.timers.tick(200_000);
    limits.retried(error);
    assert.deepEqual(stops, []);
    mock.timers.tick(100_000);
    assert.deepEqual(stops, ["rate_limit"]);
  } finally {
    mock.timers.reset();
  }
});
