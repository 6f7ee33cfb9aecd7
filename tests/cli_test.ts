import assert from "node:assert/strict";
import manifest from "../deno.json" with { type: "json" };
import { printable } from "../cli/output.ts";
import { ended, machine } from "./support/host.ts";
import {
  apiError,
  brood,
  delta,
  final,
  posixTest,
  ROOT,
  say,
  sleeper,
} from "./support/stand_in.ts";

/** A machine whose `claude` keeps what it is sent, and then runs `script`. */
function withClaude(script = say(final("ok"))) {
  const home = machine();
  home.install("claude", `cat > sent; echo "$*" > args; ${script}`);
  return { ...home, prompt: () => JSON.parse(home.read("sent")).message.content };
}

posixTest("a piped stdout holds the answer alone, or the format that was asked for", async () => {
  using home = withClaude(say(delta("<invoke "), delta("a>"), final("<invoke a>")));
  const run = (...flags) => home.cli(["run", "claude", "x", ...flags]);
  const plain = await run();
  assert.deepEqual([plain.code, plain.stdout], [0, "<invoke a>\n"]);
  assert.match(plain.stderr, /^warning: .*toolCallsAsText[^\n]*\n$/);
  assert.deepEqual(JSON.parse((await run("--json")).stdout), final("<invoke a>"));
  assert.equal(JSON.parse((await run("--output", "result")).stdout).sessionId, "s1");
  const lines = (await run("--output", "events")).stdout.trim().split("\n");
  assert.deepEqual(lines.map((line) => JSON.parse(line).type), ["start", "text", "text", "end"]);
});

posixTest("a prompt comes from arguments, stdin and files as people save them", async () => {
  using home = withClaude();
  const saved = home.write("saved.md", "\ufeff\r\n  one\r\ntwo\r\n\r\n");
  const ways = [
    [["review this"], "diff\r\n", "review this\n\ndiff\r\n"],
    [[], "\ufeffalone\r\n", "alone"],
    [["--prompt-file", saved], undefined, "  one\ntwo"],
    [["- fix this", "--read-only"], "", "- fix this"],
    [["--", "--help"], undefined, "--help"],
    [["given", "--no-stdin"], "ignored", "given"],
  ];
  for (const [args, input, prompt] of ways) {
    assert.equal((await home.cli(["run", "claude", ...args], { input })).code, 0);
    assert.equal(home.prompt(), prompt);
  }
});

posixTest("an open, silent stdin is refused, unless - says to wait", async () => {
  using home = withClaude();
  const [hasty, patient] = [[], ["-"]].map((more) =>
    home.start(["run", "claude", "x", ...more], { stdin: "piped" })
  );
  const { code, stderr } = await ended(hasty);
  await hasty.stdin.close();
  assert.equal(code, 2);
  assert.match(stderr, /add - .*--no-stdin/);
  await new Blob(["late"]).stream().pipeTo(patient.stdin);
  assert.deepEqual([(await ended(patient)).code, home.prompt()], [0, "x\n\nlate"]);
});

posixTest("a mistake gets its exit code and its fix, with no stack trace", async () => {
  using home = withClaude();
  const utf16 = home.write("utf16.txt", Buffer.from("\ufeffhi", "utf16le"));
  const mistakes = [
    [["run", "cluade", "x"], 2, /Did you mean claude\?/],
    [["run", "claude", "x", "--readonly"], 2, /Did you mean --read-only\?/],
    [["run", "codex", "x"], 2, /no advisor[^]*--tools/],
    [["run", "pi", "x"], 127, /install it with: npm install -g /],
    [["run", "claude"], 2, /prompt is empty/],
    [["run", "claude", "two", "words"], 2, /in quotes/],
    [["run", "claude", "x", "--timeout", "5m"], 2, /number of seconds/],
    [["run", "claude", "--prompt-file", "none"], 2, /"none": there is no such file/],
    [["run", "claude", "--prompt-file", utf16], 2, /not UTF-8/],
    [["run", "claude", "x", "--schema", "{oops"], 2, /is not JSON/],
    [["run", "claude", "x", "--cwd", "none"], 2, /working directory/],
    [["compare", "claude,pi", "x", "--tools"], 2, /--read-only/],
    [["models", "claude"], 2, /no model listing/],
    [["verify", "pi"], 1, /not installed/],
  ];
  await Promise.all(mistakes.map(async ([args, wanted, message]) => {
    const { code, stdout, stderr } = await home.cli(args);
    assert.equal(code, wanted, args.join(" "));
    assert.match(stdout + stderr, message);
    assert.doesNotMatch(stderr, /\n\s+at /);
  }));
  assert.throws(() => home.read("sent"));
});

posixTest("the exit code tells how the run ended", async () => {
  const endings = [["exit 7", 7], [say(apiError(401)), 1], ["kill -9 $$", 137], ["sleep 100", 124]];
  await Promise.all(endings.map(async ([script, wanted]) => {
    using home = withClaude(script);
    const timeout = wanted === 124 ? ["--timeout", "0.2"] : [];
    const { code, stdout, stderr } = await home.cli(["run", "claude", "x", ...timeout]);
    assert.deepEqual([code, stdout], [wanted, ""]);
    assert.match(stderr, /^error \(\w+\): /);
  }));
});

posixTest("a signal cleans up first, and prints the text so far", async () => {
  await Promise.all([["SIGINT", 130], ["SIGTERM", 143]].map(async ([signal, wanted]) => {
    const child = sleeper();
    using home = withClaude(`${say(delta("so far"))}; ${brood(child.command)} wait`);
    const cli = home.start(["run", "claude", "x"]);
    await child.started(4);
    cli.kill(signal);
    const { code, stdout } = await ended(cli);
    assert.deepEqual([code, stdout, await child.count()], [wanted, "so far\n", 0]);
  }));
});

posixTest("a large answer arrives whole, and a reader that leaves ends it quietly", async () => {
  using home = withClaude("cat answer");
  const text = "wörd\n".repeat(1_000_000);
  home.write("answer", `${JSON.stringify(final(text))}\n`);
  assert.ok((await home.cli(["run", "claude", "x"])).stdout === text);
  const cli = home.start(["run", "claude", "x"]);
  for await (const _ of cli.stdout) break;
  assert.deepEqual([await new Response(cli.stderr).text(), (await cli.status).code], ["", 0]);
});

posixTest("with a schema, stdout is the checked value or nothing", async () => {
  using home = withClaude(say(final('```json\n[1, "a"]\n```')));
  const ask = (schema) => home.cli(["run", "claude", "x", "--schema", schema]);
  const saved = home.write("schema.json", '\ufeff{\r\n"type": "array"\r\n}\r\n');
  assert.equal((await ask(saved)).stdout, '[1,"a"]\n');
  const wrong = await ask('{"items":{"type":"number"}}');
  assert.deepEqual([wrong.code, wrong.stdout], [1, ""]);
  assert.match(wrong.stderr, /\[1, "a"\][^]*at \/1/);
});

posixTest("flags reach the CLI, and --fallback and compare reach others", async () => {
  using home = withClaude();
  const image = home.write("a.gif", "GIF89a");
  const flags = ["--model", "m", "--effort", "low", "--resume", "s0", "--system", "s"];
  await home.cli(["run", "claude", "x", ...flags, "--image", image, "--tools", "--extra-arg=--e"]);
  assert.match(
    home.read("args"),
    /--model m --effort low --append-system-prompt-file .* --e --resume s0/,
  );
  assert.equal(home.prompt()[0].source.media_type, "image/gif");
  const fallen = await home.cli(["run", "pi", "x", "--fallback", "claude"]);
  assert.deepEqual([fallen.code, fallen.stdout], [0, "ok\n"]);
  assert.match(fallen.stderr, /warning: Cannot start pi/);
  const compared = await home.cli(["compare", "claude,pi", "x"]);
  assert.equal(compared.code, 127);
  assert.match(compared.stdout, /^## claude · [\d.]+s\nok\n\n## pi .*failed/);
});

posixTest("list, info, models and --version describe what is there", async () => {
  using home = withClaude();
  const catalog = { models: [{ slug: "Alpha-1", display_name: "A", visibility: "list" }] };
  home.install("codex", say(catalog));
  const out = async (...args) => (await home.cli(args)).stdout;
  const list = await out("list");
  assert.match(list, /^claude +9\.9\.9 +advisor, read-only, agent/m);
  assert.match(list, /^cursor +not installed +agent +not run against the real binary/m);
  assert.equal(JSON.parse(await out("list", "--json")).length, 12);
  assert.match(await out("info", "claude"), /read-only\n.*--tools Read,Glob,Grep/);
  assert.match(await out("info", "cursor"), /not run against the real binary/);
  assert.equal(JSON.parse(await out("models", "codex", "ALPHA", "--json"))[0].id, "Alpha-1");
  assert.equal(await out("models", "codex", "beta", "--json"), "[]\n");
  assert.equal(await out("--version"), `${manifest.version}\n`);
  assert.match(await out("--help"), /Examples:/);
});

posixTest("bash completes commands, ids, flags and values", async () => {
  using home = machine();
  const { stdout: script } = await home.cli(["completions", "bash"]);
  const tries = ["ver", "run cod", "run claude --read", "mcp --max-mode r"].map((line) =>
    `COMP_WORDS=(harnesses ${line}); COMP_CWORD=${
      line.split(" ").length
    }; _harnesses; echo $COMPREPLY`
  );
  const options = { args: ["-c", script + tries.join("\n")], stdout: "piped", stderr: "piped" };
  const { stdout } = await ended(new Deno.Command("bash", options).spawn());
  assert.equal(stdout, "verify\ncodex\n--read-only\nread-only\n");
});

Deno.test("text for a terminal holds no control character but newline and tab", () => {
  assert.equal(printable("\x1b]0;t\x07\x9b2J\ra\tb\n"), "␛]0;t␇\ufffd2Ja\tb\n");
});

posixTest("the demo replays a run, and says so", async () => {
  using home = machine();
  const { code, stdout } = await ended(home.host(`await import("${ROOT}/fake_clis/demo.ts");`));
  assert.equal(code, 0);
  assert.match(stdout, /replay[^]*I have read it\./);
});
