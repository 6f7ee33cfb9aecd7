// The library inside a program of its user's: that program's permissions and environment.
import assert from "node:assert/strict";
import { ended, machine } from "./support/host.ts";
import {
  brood,
  delta,
  final,
  liveScript,
  posixTest,
  processesWith,
  say,
  sleeper,
} from "./support/stand_in.ts";

posixTest("a finished run lets the host exit, and never listened for a signal", async () => {
  using home = machine();
  home.install("claude", say(final("ok")));
  const { stdout, code } = await ended(home.host(`
    Deno.addSignalListener = () => { throw new Error("a listener"); };
    const limits = { timeoutMs: 9e8, idleTimeoutMs: 9e8 };
    console.log((await lib.getHarness("claude").invoke("x", limits)).text);`));
  assert.deepEqual([code, stdout], [0, "ok\n"]);
  assert.deepEqual(await processesWith(home.path), []);
});

posixTest("the environment is merged, cleaned of session marks, and guards nesting", async () => {
  using home = machine();
  home.install("claude", `env > seen; ${say(final("ok"))}`);
  const source = `const env = { ADDED: "1", ANTHROPIC_API_KEY: undefined };
    await lib.getHarness("claude").invoke("x", { env }).catch((error) => console.log(error.message));`;
  const inherited = { CLAUDECODE: "1", ANTHROPIC_API_KEY: "dummy", KEPT: "1" };
  await ended(home.host(source, { env: inherited }));
  const seen = home.read("seen");
  for (const line of ["ADDED=1", "KEPT=1", "AGNTN_HARNESSES_PARENT=claude"]) {
    assert.ok(seen.split("\n").includes(line), line);
  }
  assert.doesNotMatch(seen, /CLAUDECODE|ANTHROPIC_API_KEY/);
  const nested = await ended(home.host(source, { env: { AGNTN_HARNESSES_PARENT: "grok" } }));
  assert.match(nested.stdout, /inside a grok run \(AGNTN_HARNESSES_PARENT is set\)/);
  assert.equal(home.read("seen"), seen);
});

async function narrowFlags(home, ids) {
  const { stdout, stderr } = await home.cli(["permissions", ids]);
  assert.match(stdout, /^--allow-run=[^\n]*\n$/);
  assert.doesNotMatch(stdout, /net|\bsh\b|allow-all|allow-\w+(\s|$)/);
  assert.match(stderr, /after your program dies/);
  return ["--no-prompt", ...stdout.trim().split(" ")];
}

posixTest("a run, a timeout and their cleanup work under the printed flags", async () => {
  using home = machine();
  const child = sleeper();
  const stall = `${brood(child.command)} ${say(delta("so far"))}; wait`;
  home.install("claude", `case $(cat) in *stall*) ${stall};; *) ${say(final("ok"))};; esac`);
  home.install("codex", "echo refused >&2; exit 3");
  // Deno takes the granted programs out of a write grant that covers them.
  home.env.TMPDIR = home.path;
  const host = home.host(
    `const claude = lib.getHarness("claude");
    const results = [
      await claude.invoke("x", { readOnly: true, system: "in a file" }),
      await lib.getHarness("codex").invoke("x", { readOnly: true }),
      await claude.invoke("stall", { tools: true, timeoutMs: 2500 }),
    ];
    console.log(JSON.stringify(results.map(({ text, exitCode }) => [text, exitCode])));`,
    { flags: await narrowFlags(home, "claude,codex"), env: { LD_LIBRARY_PATH: "/opt/lib" } },
  );
  const [{ stdout, stderr }] = await Promise.all([ended(host), child.started(4)]);
  assert.equal(stdout, '[["ok",0],["",3],["so far",null]]\n', stderr);
  assert.equal(await child.count(), 0);
});

posixTest("each missing permission is named before the spawn", async () => {
  using home = machine();
  home.install("claude", `touch ran; ${say(final("ok"))}`);
  const all = await narrowFlags(home, "claude");
  const source = `await lib.getHarness("claude").invoke("x", { readOnly: true, system: "s" })
    .catch(({ reason, message }) => console.log(reason, message));`;
  const without = async (flags) => (await ended(home.host(source, { flags }))).stdout;
  for (const name of ["run", "env", "read", "write"]) {
    const said = await without(all.filter((flag) => !flag.startsWith(`--allow-${name}`)));
    assert.match(said, new RegExp(`^permission .*run Deno with --allow-${name}=\\S`));
  }
  assert.match(await without(all.map((flag) => flag.replace(",kill", ""))), /--allow-run=kill/);
  assert.throws(() => home.read("ran"));
});

posixTest("with no helper, an idle conversation is ended before the program is", async () => {
  using home = machine();
  const child = sleeper();
  home.install("claude", `${brood(child.command)} ${liveScript(say(final("ok")))}`);
  const source = `const chat = await lib.getHarness("claude").open({ tools: true, system: "s" });
    console.log((await chat.invoke("x")).text);`;
  const { stdout, stderr } = await ended(
    home.host(source, { flags: await narrowFlags(home, "claude") }),
  );
  assert.equal(stdout, "ok\n", stderr);
  assert.deepEqual([await child.count(), [...Deno.readDirSync(home.at("tmp"))]], [0, []]);
});

posixTest("without /proc or ps, a run is refused before the spawn", async () => {
  using home = machine();
  home.install("claude", `touch ran; ${say(final("ok"))}`);
  Deno.removeSync(home.at("bin", "ps"));
  const source = `await lib.getHarness("claude").invoke("x", { tools: true })
    .catch(({ reason, message }) => console.log(reason, message));`;
  const flags = ["--allow-run", "--allow-env", "--allow-read", "--allow-write"];
  const { stdout } = await ended(home.host(source, { flags }));
  assert.match(stdout, /^refused .*no working ps on PATH; install procps/);
  assert.throws(() => home.read("ran"));
}, { ignore: Deno.build.os !== "linux" });
