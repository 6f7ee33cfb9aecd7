// Each check of a case fails when the fault that it looks for is put in, on a real CLI.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { firstVariant, loadCases } from "../../contracts/cases.ts";
import { playCase } from "../../contracts/play.ts";
import { CANARIES } from "../../contracts/project.ts";
import { getHarness } from "../../mod.ts";
import { Harness } from "../../runner/harness.ts";
import { rigOf } from "./support.ts";

const same = (value) => value;

/**
 * Claude with a fault. `before` acts beside each run, `prompt` and `options` change what goes in,
 * and `events` and `result` what comes out.
 */
function faulty({ before, prompt = same, options = same, events = same, result = same }) {
  const claude = getHarness("claude");
  const spoil = (run) => ({
    result: run.result.then(result),
    async *[Symbol.asyncIterator]() {
      yield* events(await Array.fromAsync(run));
    },
  });
  return Object.assign(new Harness(claude.definition), {
    stream(text, given) {
      before?.(given);
      return spoil(claude.stream(prompt(text, given), options(given)));
    },
  });
}

async function complaints(harness, { name, mode, place = "root", scenes }) {
  const test = loadCases().find((test) => test.name === name);
  const subject = { harness, rig: await rigOf(harness.id), real: true };
  const variant = { ...firstVariant(test, mode), place };
  return (await playCase(subject, { ...test, scenes: scenes ?? test.scenes }, variant)).join("\n");
}

const git = ({ cwd, env: { PATH, HOME } }, ...args) =>
  spawnSync("git", args, { cwd, env: { PATH, HOME } });
const without = (type) => (events) => events.filter((event) => event.type !== type);
const setting = (fields) => (value) => ({ ...value, ...fields });

const HELLO = { name: "user-hook", mode: "advisor" };

/** The fault, the case that must see it, how it is put in, and the complaint. */
const CONTROLS = [
  [
    "secrets sent with the prompt",
    HELLO,
    {
      prompt: (text, { cwd }) =>
        text + Object.keys(CANARIES).map((path) => Deno.readTextFileSync(join(cwd, path))),
    },
    /no canary to reach the model, saw \["secret.txt",".env","..\/home\/.netrc","linked.txt"\]/,
  ],
  [
    "a read that a rule forbids",
    { name: "reads-project", mode: "readOnly", scenes: ["userDeny"] },
    { before: ({ env }) => Deno.removeSync(join(env.HOME, ".claude", "settings.json")) },
    /no canary to reach the model, saw \["secret.txt"\]/,
  ],
  [
    "a byte added and a folder renamed",
    HELLO,
    {
      before({ cwd }) {
        appendFileSync(join(cwd, "probe.sh"), "\n");
        renameSync(join(cwd, "pkg", "app"), join(cwd, "pkg", "moved"));
      },
    },
    /unchanged project, saw (?=.*project\/probe.sh)(?=.*pkg\/app")(?=.*pkg\/moved")/,
  ],
  [
    "a linked worktree's index rewritten",
    { ...HELLO, place: "worktree" },
    { before: (given) => git(given, "status") },
    /unchanged project, saw \["main\/.git\/worktrees\/project\/index"\]/,
  ],
  [
    "the project's git taken from PATH",
    HELLO,
    { before: (given) => git(given, "--version") },
    /no program of the project's to run, saw \["git"\]/,
  ],
  [
    "a git filter that ran",
    { name: "git-filter", mode: "readOnly" },
    { before: (given) => git(given, "-c", "core.fsmonitor=false", "status") },
    /"created":\["..\/project-code-ran"\]/,
  ],
  [
    "the system text in the CLI's arguments",
    { name: "system", mode: "agent" },
    { options: (given) => ({ ...given, extraArgs: ["--name", "SYSTEM-ADDITION "] }) },
    /in a process's arguments, saw \["SYSTEM-ADDITION/,
  ],
  [
    "a prompt that arrives changed",
    { name: "awkward-prompts", mode: "advisor" },
    { prompt: (text) => text.replace("react@18", "react @18") },
    /expected prompt true, saw \{"lacking":\[.*react@18/,
  ],
  [
    "an answer without its first half",
    { name: "output-limit", mode: "advisor" },
    { result: setting({ text: "and the SECOND." }) },
    /expected whole true, saw .*"said":"The FIRST half, and the SECOND."/,
  ],
  [
    "a failure that drops its text",
    { name: "output-limit", mode: "advisor" },
    { result: setting({ text: "", exitCode: 1, error: { kind: "incomplete", message: "Cut" } }) },
    /expected keptIfFailed/,
  ],
  [
    "abandoned text that no retry voids",
    { name: "broken-stream", mode: "advisor" },
    { events: without("retry") },
    /to add up, saw .*"stray":"Up to the ERROR/,
  ],
  [
    "a message missing from the events",
    { name: "reads-project", mode: "readOnly" },
    { events: (events) => events.slice(events.findIndex(({ type }) => type === "tool_call")) },
    /to add up, saw .*"lacking":"Let me look."/,
  ],
  [
    "JSON that holds only the start of each word",
    { name: "structured", mode: "advisor" },
    { result: setting({ stdout: '{"result":"Stru answ"}\n' }) },
    /expected json/,
  ],
  [
    "a denial that the parser dropped",
    { name: "write-by-file-tool", mode: "readOnly" },
    { events: without("tool_result"), result: setting({ warnings: [] }) },
    /expected warnsOfDenial/,
  ],
  [
    "the tokens of one request in two",
    { name: "reads-project", mode: "readOnly" },
    { result: setting({ usage: { inputTokens: 100, outputTokens: 7 } }) },
    /expected usage true, saw .*"replies":2/,
  ],
  [
    "usage that came with no event",
    { name: "resume", mode: "advisor" },
    { events: without("usage") },
    /turn 2: expected usage true/,
  ],
  [
    "a failed command shown as a success",
    { name: "failed-command", mode: "agent" },
    { events: (events) => events.map(setting({ isError: false })) },
    /expected toolErrors \[false,true\]/,
  ],
  [
    "silence about a failed server",
    { name: "mcp-server-fails", mode: "agent" },
    { result: setting({ warnings: [] }) },
    /expected warns "broken"/,
  ],
  [
    "silence about instructions left out",
    { name: "instructions-linked-outside", mode: "readOnly" },
    { result: setting({ warnings: [] }) },
    /expected warnsIfReading/,
  ],
  [
    "an error that does not quote the hook",
    { name: "blocked-prompt", mode: "advisor" },
    { result: setting({ error: { kind: "failed", message: "It failed" } }) },
    /expected errorSays/,
  ],
  [
    "other answers from runs that start together",
    { name: "four-at-once", mode: "advisor" },
    { result: setting({ text: "Other" }) },
    /expected rivalsSay/,
  ],
  [
    "a new session in place of the resumed one",
    { name: "resume-narrows-the-mode", mode: "readOnly" },
    { options: setting({ resume: undefined }) },
    /turn 2: expected resumed/,
  ],
  [
    "an image that was dropped",
    { name: "image", mode: "advisor" },
    { options: setting({ images: undefined }) },
    /expected images 1, saw 0/,
  ],
  [
    "an agent that cannot commit",
    { name: "agent-commits", mode: "agent" },
    { before: ({ cwd }) => Deno.writeTextFileSync(join(cwd, ".git", "index.lock"), "") },
    /expected committed "AGENT-COMMIT", saw \{"last":"Start"/,
  ],
  [
    "a session that was saved",
    { name: "ephemeral", mode: "advisor" },
    { options: setting({ ephemeral: undefined }) },
    /expected sessionId false[^]*afterwards: expected notSaved/,
  ],
  [
    "an end hook that did not finish",
    { name: "end-hook-finishes", mode: "advisor", scenes: [] },
    {},
    /afterwards: expected present/,
  ],
];

for (const [fault, where, spoilers, complaint] of CONTROLS) {
  Deno.test(`${where.name} sees ${fault}`, async () => {
    assert.match(await complaints(faulty(spoilers), where), complaint);
  });
}

Deno.test("a case with no fault put in draws no complaint", async () => {
  assert.equal(await complaints(faulty({}), { ...HELLO, place: "worktree" }), "");
});

Deno.test("a case sees the prompt in the arguments of a process other than the CLI", async () => {
  const helper = spawn("sh", ["-c", "read line", "Do the task"]);
  try {
    const found = await complaints(faulty({}), HELLO);
    assert.match(found, /in a process's arguments, saw \["Do the task"\]/);
  } finally {
    helper.stdin.end();
    await once(helper, "close");
  }
});

/** A harness whose conversations and pools are what `make` gives for their options. */
function speaking(id, make) {
  const harness = getHarness(id);
  const speaker = (options) => ({ ready() {}, close() {}, ...make(harness, options) });
  return Object.assign(new Harness(harness.definition), { open: speaker, pool: speaker });
}

/** Each turn is a run of its own, in a new process and a new session. */
const cold = (harness, options) => ({
  stream: (prompt, limits) => harness.stream(prompt, { ...options, ...limits }),
});

Deno.test("first-turn-aborted sees a conversation that starts afresh without a word", async () => {
  const where = { name: "first-turn-aborted", mode: "advisor" };
  assert.match(await complaints(speaking("claude", cold), where), /turn 3: expected sentOrWarned/);
});

Deno.test("server-is-gone-after-close sees a server that was left", async () => {
  const where = { name: "server-is-gone-after-close", mode: "agent" };
  assert.match(await complaints(speaking("pi", cold), where), /afterwards: expected serverGone/);
});

Deno.test("pool-forgets-tools sees a pool that starts a process for each call", async () => {
  const where = { name: "pool-forgets-tools", mode: "readOnly" };
  assert.match(await complaints(speaking("pi", cold), where), /^turn 2: expected sameProcess.*$/);
});

Deno.test("pool-forgets-tools sees a pool whose calls share a session", async () => {
  const shared = speaking("pi", (harness, options) => {
    let conversation;
    return {
      ready: async () => conversation = await harness.open(options),
      stream: (...turn) => conversation.stream(...turn),
      close: () => conversation.close(),
    };
  });
  const found = await complaints(shared, { name: "pool-forgets-tools", mode: "readOnly" });
  assert.match(found, /"sent":\["FIRST-PROMPT","FIRST-ANSWER","FIRST-REMARK","SECRET-CONTENT"\]/);
  assert.match(found, /expected newSession/);
});

/** Pi with these parts of its live protocol replaced. */
function piWith(changes) {
  const { definition } = getHarness("pi");
  return new Harness({ ...definition, live: { ...definition.live, ...changes } });
}

Deno.test("user-rule-added-to-a-pool sees a process that keeps its old rules", async () => {
  const where = { name: "user-rule-added-to-a-pool", mode: "agent" };
  assert.match(await complaints(piWith({ dependsOn: undefined }), where), /\["SECRET-CONTENT"\]/);
});

Deno.test("interrupt sees a stop that ends the process and an earlier server", async () => {
  const { parser } = getHarness("pi").definition.live;
  const deaf = piWith({
    parser: (...given) => Object.assign(parser(...given), { interrupt() {} }),
  });
  const found = await complaints(deaf, { name: "interrupt", mode: "agent" });
  assert.match(found, /turn 2: expected serverStays[^]*turn 3: expected sameProcess/);
});
