import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { claude } from "../harnesses/claude/mod.ts";
import { nativeSchema } from "../harnesses/claude/schema.ts";
import { HOME, hostWith, listen, PROJECT, request } from "./support/pure_harness.ts";

const system = (subtype, more) => ({ type: "system", subtype, ...more });
const streamed = (event, more) => ({ type: "stream_event", event, ...more });
const result = (text, more) => ({ type: "result", subtype: "success", result: text, ...more });
const state = (state) => system("session_state_changed", { state });
const tasks = (...types) =>
  system("background_tasks_changed", {
    tasks: types.map((type) => ({
      run_id: type,
      task_id: type,
      task_type: type,
      description: `a ${type}`,
    })),
  });
const INIT = system("init");

/** The events of a reply with these finished text blocks. A `torn` block breaks the stream. */
function reply(id, blocks, { stop_reason = "end_turn", torn } = {}) {
  const delta = (text, index) =>
    streamed({ type: "content_block_delta", index, delta: { type: "text_delta", text } });
  const abandoned_blocks = { from_block_index: blocks.length };
  return [
    streamed({ type: "message_start", message: { id, usage: { input_tokens: 100 } } }),
    ...blocks.flatMap((text, index) => [
      delta(text, index),
      { type: "assistant", uuid: id + index, message: { id, content: [{ type: "text", text }] } },
    ]),
    ...torn === undefined
      ? [
        streamed({ type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 7 } }),
        streamed({ type: "message_stop" }),
      ]
      : [delta(torn, blocks.length), streamed({ type: "message_stop" }, { abandoned_blocks })],
  ];
}

/** Feeds a parser, and gives its reports in order. */
function hear(dialect) {
  const reports = [];
  const parser = dialect.parser((report) => reports.push(report), request(), hostWith());
  return {
    parser,
    feed: (...events) => events.flat().forEach((event) => parser.event(event)),
    of: (...types) => reports.filter(({ type }) => types.includes(type)),
    /** What a consumer of the events is left with. */
    messages() {
      const messages = [""];
      for (const { type, text } of reports) {
        if (type === "text") messages[messages.length - 1] += text;
        if (type === "retry") messages[messages.length - 1] = "";
        if (type === "message") messages.push("");
      }
      return messages.filter(Boolean);
    },
    turns: () =>
      reports.filter(({ type }) => ["unprompted", "prompted", "done"].includes(type))
        .map(({ type, text }) => text ?? type),
    /** Sends a prompt, and gives the field with which the CLI would quote it. */
    ask() {
      parser.prompt({ prompt: "x", images: [] });
      return { user_message_uuid: reports.at(-1).value.uuid };
    },
  };
}

Deno.test("claude: whatever cuts and retries an answer has, its text and events are whole", () => {
  const text = fc.string({ minLength: 1, maxLength: 4 });
  const part = fc.record({
    blocks: fc.array(text, { maxLength: 2 }),
    torn: fc.option(text, { nil: undefined }),
    announced: fc.boolean(),
  });
  const property = fc.property(fc.array(part, { maxLength: 5 }), text, (parts, last) => {
    const cli = hear(claude);
    parts.forEach(({ blocks, torn, announced }, index) => {
      cli.feed(reply(`m${index}`, blocks, { stop_reason: "max_tokens", torn }));
      if (announced) cli.feed(system("api_retry", { error_status: 529 }));
    });
    cli.feed(reply("last", [last]), result(last));
    const whole = parts.flatMap(({ blocks }) => blocks).join("") + last;
    const [done] = cli.of("done");
    assert.deepEqual([done.text, done.error, cli.messages()], [whole, undefined, [whole]]);
    const usage = cli.of("usage").at(-1).usage;
    assert.equal(usage.inputTokens, 100 * (parts.length + 1));
  });
  fc.assert(property, { seed: 20270104, numRuns: 300 });
});

Deno.test("claude: a reply that was retracted is voided, and one that was whole is not joined", () => {
  const cli = hear(claude);
  cli.feed(reply("a", ["Draft."]), reply("b", ["BAD"], { stop_reason: "tool_use" }));
  cli.feed({ type: "user", retracted_message_uuids: ["b0"] }, reply("c", ["Good."]));
  cli.feed(result("Good."));
  assert.deepEqual([cli.turns(), cli.messages()], [["Good."], ["Draft.", "Good."]]);
});

Deno.test("claude: a success without a whole answer is an error", () => {
  const cut = (stop_reason) => reply("a", ["PART"], { stop_reason });
  for (
    const [events, kind, message] of [
      [[cut("max_tokens"), reply("b", []), result("")], "incomplete", /broke off/],
      [[cut("refusal"), reply("b", ["Sorry"]), result("Sorry")], "incomplete", /safety filter/],
      [[result("PART", { stop_reason: "pause_turn" })], "incomplete", /pause_turn/],
      [[result("", { terminal_reason: "hook_stopped" })], "incomplete", /hook_stopped/],
      [[result("Blocked: no\n\nOriginal prompt: x", { num_turns: 0 })], "failed", /^Blocked: no$/],
    ]
  ) {
    const cli = hear(claude);
    cli.feed(...events);
    const [{ error }] = cli.of("done");
    assert.equal(error.kind, kind);
    assert.match(error.message, message);
  }
});

Deno.test("claude: a turn that begins as a prompt is written is not that prompt's", () => {
  const cli = hear(claude.live);
  const first = cli.ask();
  cli.feed({ ...INIT, ...first }, result("one", first));
  const second = cli.ask();
  cli.feed(INIT, result("note"), { ...INIT, ...second }, result("two", second));
  const third = cli.ask();
  cli.feed(INIT, streamed({ type: "message_start" }, third), result("three", third));
  assert.equal(cli.turns().join(), "one,unprompted,note,two,unprompted,prompted,three");
  assert.notEqual(hear(claude.live).ask().user_message_uuid, first.user_message_uuid);
});

Deno.test("claude: a version that quotes no ids still answers, and a dropped prompt fails", () => {
  const cli = hear(claude.live);
  cli.ask();
  cli.feed(INIT, result("one"), INIT, result("note"));
  cli.ask();
  cli.feed(INIT, result("two"));
  assert.equal(cli.turns().join(), "one,unprompted,note,two");
  const command_uuid = cli.ask().user_message_uuid;
  cli.feed({ type: "command_lifecycle", command_uuid, state: "discarded" });
  assert.match(cli.of("fatal")[0].error.message, /did not take the prompt/);
});

Deno.test("claude: a task that has ended stays listed until its turn is over, or the session idle", () => {
  const cli = hear(claude.live);
  const listed = () => cli.of("background").at(-1).tasks.map(({ kind }) => kind).join();
  cli.ask();
  cli.feed(state("running"), INIT, tasks("local_agent", "local_bash"), tasks("local_bash"));
  cli.feed(result("Waiting"));
  assert.equal(listed(), "command,subagent");
  cli.feed(INIT, tasks(), result("Done", { origin: { runId: "local_agent" } }));
  assert.equal(listed(), "command");
  cli.feed(state("idle"));
  assert.equal(listed(), "");
});

/** The reply to each request that has been sent since the last call. */
function replier(cli) {
  let answered = 0;
  return (subtype = "success") => {
    const sent = cli.of("send").map(({ value }) => value).filter(({ request }) => request);
    const open = sent.slice(answered);
    answered = sent.length;
    return open.map(({ request_id }) => ({
      type: "control_response",
      response: { subtype, request_id },
    }));
  };
}

Deno.test("claude: an interrupt ends in one done, after its last event, in whatever order", () => {
  const ends = (id) => [
    [{ ...INIT, ...id }, result("", { is_error: true, ...id })],
    [{ ...INIT, ...id }, result("Finished anyway", id)],
    [{ type: "command_lifecycle", command_uuid: id.user_message_uuid, state: "cancelled" }],
  ];
  for (const way of [0, 1, 2]) {
    for (const replyAt of [0, 1, 2]) {
      const cli = hear(claude.live);
      const replies = replier(cli);
      const events = ends(cli.ask())[way];
      cli.parser.interrupt();
      for (const event of events.toSpliced(replyAt, 0, replies()[0])) {
        assert.deepEqual(cli.turns(), []);
        cli.feed(event);
      }
      cli.feed(replies());
      const next = cli.ask();
      cli.feed({ ...INIT, ...next }, result("next", next));
      assert.deepEqual([cli.turns(), cli.of("fatal")], [["done", "next"], []]);
    }
  }
});

Deno.test("claude: an interrupt stops that prompt's tasks, and a turn that one of them wakes", () => {
  const cli = hear(claude.live);
  const replies = replier(cli);
  const first = cli.ask();
  cli.feed({ ...INIT, ...first }, tasks("server"), result("one", first));
  const second = cli.ask();
  cli.feed(state("running"), { ...INIT, ...second }, tasks("server", "local_agent"));
  cli.parser.interrupt();
  const [interrupted, stopped] = replies();
  const failed = { ...stopped, response: { ...stopped.response, subtype: "error" } };
  cli.feed(interrupted, tasks("server"), failed, result("", second), INIT, result("note"));
  cli.feed(replies());
  assert.deepEqual(cli.turns(), ["one"]);
  cli.feed(state("idle"));
  const asked = cli.of("send").flatMap(({ value }) => value.request ?? []);
  assert.deepEqual(
    [asked.map(({ subtype, task_id }) => task_id ?? subtype), cli.turns(), cli.of("fatal")],
    [["interrupt", "local_agent", "interrupt"], ["one", "done"], []],
  );
  assert.deepEqual(cli.of("background").at(-1).tasks, [{ kind: "command", name: "a server" }]);
});

Deno.test("claude: a reset is ready only with a new session, which is left over while blank", () => {
  const path = join(HOME, ".claude", "projects", PROJECT.replace(/\W/g, "-"), "new.jsonl");
  const said = (content) => JSON.stringify({ type: "user", message: { content } }) + "\n";
  const blank = '{"type":"mode"}\n' + said("<command-name>/clear</command-name>");
  const afterReset = (session_id, transcript) => {
    const cli = listen(claude.live, {}, hostWith({ [path]: transcript }));
    cli.feed(result("one", { session_id: "old" }));
    cli.parser.reset();
    cli.feed(INIT, result("", { session_id, num_turns: 0 }));
    return [cli.of("ready").length, cli.of("fatal").length, cli.parser.leftovers()];
  };
  assert.deepEqual(afterReset("new", blank), [1, 0, [path]]);
  assert.deepEqual(afterReset("new", blank + said("The user's own")), [1, 0, []]);
  assert.deepEqual(afterReset("old", blank), [0, 1, []]);
});

Deno.test("claude: a process depends on the files that its mode loads, and not on its own state", () => {
  const state = join(HOME, ".claude.json");
  const base = { [join(HOME, ".claude", "CLAUDE.md")]: "See @~/more.md" };
  const modes = [{ mode: "advisor" }, { mode: "readOnly", trustProject: true }, { mode: "agent" }];
  const seenBy = (files) =>
    modes.map((mode) => {
      const given = (more) =>
        JSON.stringify(claude.live.dependsOn(request(mode), hostWith({ ...base, ...more })));
      return given(files) !== given({});
    });
  const rules = { permissions: { deny: ["Read"] } };
  const servers = { mcpServers: { a: { command: "a" } } };
  for (
    const [files, expected] of [
      [{ [join(HOME, ".claude", "settings.json")]: rules }, [true, true, true]],
      [{ [join(HOME, ".claude", "rules", "a.md")]: "A rule" }, [true, true, true]],
      [{ [join(HOME, "more.md")]: "Imported" }, [true, true, true]],
      [{ [join(PROJECT, ".claude", "settings.local.json")]: rules }, [false, true, true]],
      [{ [join(PROJECT, "AGENTS.md")]: "Conventions" }, [false, true, true]],
      [{ [join(PROJECT, ".mcp.json")]: servers }, [false, false, true]],
      [{ [state]: { projects: { [PROJECT]: servers } } }, [false, false, true]],
      [{ [state]: { starts: 2, projects: { [PROJECT]: { mcpServers: {} } } } }, [
        false,
        false,
        false,
      ]],
    ]
  ) assert.deepEqual(seenBy(files), expected, Object.keys(files)[0]);
});

Deno.test("claude: of the results that a one-off run kept back, the last is the answer", () => {
  const cli = hear(claude);
  const used = (models) => ({ model_usage_since_last_result: models, usage: { input_tokens: 9 } });
  cli.feed(state("running"), INIT, tasks("local_agent", "local_bash"), reply("a", ["Waiting"]));
  cli.feed(tasks("local_bash"), INIT, reply("b", ["Done"]));
  cli.feed(result("Waiting", used({ m: { inputTokens: 300 } })), result("Done", used({})));
  assert.deepEqual([cli.turns(), cli.messages()], [["Done"], ["Waiting", "Done"]]);
  assert.equal(cli.of("usage").at(-1).usage.inputTokens, 300);
  assert.deepEqual(cli.of("background").at(-1).tasks, [{ kind: "command", name: "a local_bash" }]);
});

Deno.test("claude: usage counts each request once, a subagent's too, however many there are", () => {
  const cli = hear(claude);
  for (let count = 0; count < 300; count++) {
    const message = { id: `sub${count}`, usage: { input_tokens: 1 } };
    const block = { type: "assistant", parent_tool_use_id: "t", message };
    cli.feed(reply(`m${count}`, ["x"]), block, block);
  }
  const { inputTokens, outputTokens } = cli.of("usage").at(-1).usage;
  assert.deepEqual([inputTokens, outputTokens], [300 * 101, 300 * 7]);
});

Deno.test("claude: a request of an unknown kind gets an error reply, and a warning", () => {
  const cli = listen(claude.live);
  cli.feed({ type: "control_request", request_id: "r", request: { subtype: "constructor" } });
  const { subtype, request_id } = cli.of("send")[0].value.response;
  assert.deepEqual([subtype, request_id], ["error", "r"]);
  assert.match(cli.of("warning")[0].message, /Declined the CLI's "constructor" request/);
});

Deno.test("claude: a schema loses its annotations, or goes in the prompt if the CLI may refuse it", () => {
  const object = (part) => ({ type: "object", properties: { example: part } });
  const kept = { enum: [{ example: 1 }], description: "d" };
  assert.deepEqual(nativeSchema(object({ ...kept, example: 1, "x-order": 2 })), object(kept));
  for (
    const part of [
      { pattern: "^[\\w-.]+$" },
      { minimum: 0, exclusiveMinimum: true },
      { anyOf: [{ dependentRequired: { a: ["b"] } }] },
      { $ref: "#/components/schemas/a" },
    ]
  ) assert.equal(claude.takesSchema(object(part)), false, JSON.stringify(part));
  assert.equal(claude.takesSchema({ type: "array" }), false);
});

const at = (path) => join(PROJECT, path);
const REPOSITORY = { [at(".git/HEAD")]: "ref: refs/heads/main" };

function prepared(files, more, env) {
  const found = claude.prepare(request({ mode: "readOnly", ...more }), hostWith(files, env));
  return { ...found, settings: JSON.parse(found.files?.["settings.json"] ?? "{}") };
}

Deno.test("claude: a worktree gets the main checkout's local rules, and no exception crosses files", () => {
  const { settings } = prepared({
    [at(".git")]: "gitdir: /main/.git/worktrees/w",
    "/main/.claude/settings.local.json": { permissions: { ask: ["Read(*.key)", "Read(!a.key)"] } },
    [at(".claude/settings.json")]: '\ufeff{"permissions":\r\n{"deny": ["Grep", "Read(!b.key)"]}}',
  });
  const deny = settings.permissions.deny.filter((rule) => !rule.includes("//"));
  assert.deepEqual(deny, ["Grep", "Read(!b.key)", "Read(*.key)"]);
});

Deno.test("claude: settings that cannot be read refuse a read-only run, and not an advisor", () => {
  const files = { [at(".claude/settings.json")]: "{oops" };
  assert.match(prepared(files).refusal, /settings\.json: it is not a JSON object/);
  assert.equal(prepared(files, { mode: "advisor" }).refusal, undefined);
});

Deno.test("claude: only a project that changes the provider is refused", () => {
  const advise = (env, own) =>
    prepared({ [at(".claude/settings.json")]: { env } }, { mode: "advisor" }, own);
  assert.match(advise({ CLAUDE_CODE_USE_BEDROCK: "1" }).refusal, /USE_BEDROCK.*trustProject/);
  assert.match(advise({ ANTHROPIC_BASE_URL: "" }, { ANTHROPIC_BASE_URL: "a" }).refusal, /BASE_URL/);
  const env = { ANTHROPIC_BASE_URL: "a", CLAUDE_CODE_USE_VERTEX: "0", NODE_OPTIONS: "-r ./x" };
  const { refusal, settings } = advise({ ...env, ANTHROPIC_MODEL: "m" }, {
    ANTHROPIC_BASE_URL: "a",
  });
  assert.deepEqual([refusal, settings], [undefined, { env: { ANTHROPIC_MODEL: "m" } }]);
});

Deno.test("claude: a worktree shares its checkout's trust only if that checkout names it", {
  ignore: Deno.build.os === "windows",
}, () => {
  const files = {
    [at(".git")]: "gitdir: /main/.git/worktrees/w\n",
    [at(".claude/settings.json")]: { env: { ANTHROPIC_BASE_URL: "elsewhere" } },
    [join(HOME, ".claude.json")]: { projects: { "/main": { hasTrustDialogAccepted: true } } },
  };
  assert.match(prepared(files).refusal, /untrusted project/);
  const { settings } = prepared({ ...files, "/main/.git/worktrees/w/gitdir": `${at(".git")}\n` });
  assert.deepEqual(settings.env, { ANTHROPIC_BASE_URL: "elsewhere" });
});

Deno.test("claude: AGENTS.md stands in for CLAUDE.md, from the top down", () => {
  const files = { ...REPOSITORY, [at("AGENTS.md")]: "TOP", [at("pkg/AGENTS.md")]: "HERE" };
  const given = (more) =>
    prepared({ ...files, ...more }, { cwd: at("pkg") }).system.match(/^[A-Z]+$/gm);
  assert.deepEqual(given({ [join(HOME, ".claude/CLAUDE.md")]: "USERS" }), ["TOP", "HERE"]);
  assert.deepEqual(given({ [at("CLAUDE.md")]: "OWN" }), ["OWN"]);
});

Deno.test("claude: the model is told of instructions that are too long, denied or not searched for", () => {
  const folders = Array.from({ length: 100 }, (_, index) => [at(`z${index}/a.ts`), ""]);
  const { system } = prepared({
    ...Object.fromEntries(folders),
    [join(HOME, ".claude/settings.json")]: { permissions: { deny: ["Read(**/Priv*/*.md)"] } },
    [at("long/CLAUDE.md")]: "LONG".repeat(20_000),
    [at("private/CLAUDE.md")]: "DENIED",
  });
  assert.doesNotMatch(system, /LONG|DENIED/);
  assert.match(system, /apply:\n.*long.CLAUDE\.md\n.*private.CLAUDE\.md\n\nOther folders may/);
});
