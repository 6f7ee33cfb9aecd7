import assert from "node:assert/strict";
import * as fc from "fast-check";
import { codex } from "../harnesses/codex/mod.ts";
import type { Json, Report, Request } from "../harnesses/definition.ts";
import { type Files, hostWith, plain, posixTest, request, UUID } from "./support/codex.ts";

const COMPLETED = { type: "turn.completed", usage: { input_tokens: 500 } };

function execReports(events: Json[], more?: Partial<Request>, files: Files = {}) {
  const reports: Report[] = [];
  const parser = codex.parser!((report) => reports.push(report), request(more), hostWith(files));
  events.forEach((event) => parser.event(event));
  parser.end!();
  return plain(reports);
}

/** Plays app-server's part, up to its reply to `initialize`. */
function server(more?: Partial<Request>, env?: Record<string, string>) {
  const reports: ReturnType<typeof plain>[] = [];
  const host = hostWith({}, env);
  const parser = codex.live!.parser((report) => reports.push(plain(report)), request(more), host);
  const of = (type: Report["type"]) => reports.filter((report) => report.type === type);
  const sent = () => of("send").at(-1).value;
  const reply = (result: Json) => parser.event({ id: sent().id, result });
  const notify = (method: string, params: Json) =>
    parser.event({ method, params: { threadId: "t", ...params } });
  const totals = new Map<string, number>();
  const turns = new Map<string, string>();
  const begin = (id: string, threadId = "t") => {
    turns.set(threadId, id);
    notify("turn/started", { threadId, turn: { id } });
  };
  parser.start();
  reply({});
  return {
    parser,
    of,
    sent,
    reply,
    notify,
    begin,
    open: (type = "readOnly") => reply({ thread: { id: "t" }, sandbox: { type } }),
    ask(id: string) {
      parser.prompt({ prompt: "Hi", images: [] });
      reply({ turn: { id } });
      begin(id);
    },
    item: (item: Json) => notify("item/completed", { item }),
    /** Ends a request of 100 tokens. */
    spend(threadId = "t") {
      totals.set(threadId, (totals.get(threadId) ?? 0) + 100);
      const tokenUsage = {
        total: { inputTokens: totals.get(threadId) },
        last: { inputTokens: 100 },
      };
      notify("thread/tokenUsage/updated", { threadId, turnId: turns.get(threadId), tokenUsage });
    },
    end: (threadId = "t", turn: Json = { status: "completed" }) =>
      notify("turn/completed", { threadId, turn }),
  };
}

/** A server in the middle of its first turn. */
function answering() {
  const codex = server({ use: "oneOff" });
  codex.open();
  codex.ask("1");
  return codex;
}

const SPAWN = { type: "subAgentActivity", id: "s", kind: "started", agentThreadId: "child" };
const say = (text: string, phase?: string) => ({ type: "agentMessage", text, phase });

Deno.test("codex exec: an error ends a turn only as turn.failed", () => {
  const message = "unexpected status 401 Unauthorized";
  const error = { kind: "auth", message, status: 401 };
  const reports = execReports([
    { type: "error", message: `Reconnecting... 2/5 (${message})` },
    { type: "error", message },
    { type: "turn.failed", error: { message } },
  ]);
  assert.deepEqual(reports, [{ type: "retry", error, attempt: 2 }, { type: "done", error }]);
  assert.deepEqual(execReports([{ type: "error", message }]), [{ type: "warning", message }]);
});

posixTest("codex exec: a resumed turn's usage is the total less the session file's", () => {
  const count = (input_tokens: number) =>
    JSON.stringify({ payload: { info: { total_token_usage: { input_tokens } } } });
  const file = `/home/u/.codex/sessions/2027/01/05/rollout-2027-01-05T00-47-33-${UUID}.jsonl`;
  const files = { [file]: `${count(100)}\n${count(300)}\n{}\n` };
  assert.deepEqual(execReports([COMPLETED])[0].usage, { inputTokens: 500 });
  assert.deepEqual(execReports([COMPLETED], { resume: UUID }, files)[0].usage, {
    inputTokens: 200,
  });
  assert.deepEqual(execReports([COMPLETED], { resume: UUID }), [{ type: "done" }]);
});

Deno.test("codex exec: an item that never started still gives a call and its result", () => {
  const error = { message: "MCP tool call requires approval" };
  const item = { id: "1", type: "mcp_tool_call", server: "s", tool: "t", arguments: {}, error };
  assert.deepEqual(execReports([{ type: "item.completed", item }]), [
    { type: "tool_call", id: "1", name: "mcp__s__t", input: {} },
    { type: "tool_result", id: "1", output: error.message, isError: true, denied: true },
  ]);
});

Deno.test("codex exec: a remark, or a subagent that nobody waited for, is no answer", () => {
  const outcome = (...items: Json[]) => {
    const events = items.map((item) => ({ type: "item.completed", item }));
    return execReports([...events, COMPLETED]).at(-1).error?.kind;
  };
  const collab = (tool: string) => ({ type: "collab_tool_call", tool });
  assert.equal(outcome(say("Looking", "commentary")), "incomplete");
  assert.equal(outcome(say("Looking", "commentary"), say("Found")), undefined);
  assert.equal(outcome(collab("spawn_agent"), say("Waiting")), "incomplete");
  assert.equal(outcome(collab("spawn_agent"), collab("wait"), say("Found")), undefined);
});

Deno.test("codex exec: an agent's edit that a read-only sandbox refuses is a mode error", () => {
  for (const mode of ["agent", "readOnly"] as const) {
    const kinds: string[] = [];
    const report = (report: Report) => report.type === "fatal" && kinds.push(report.error.kind);
    codex.parser!(report, request({ mode }), hostWith({})).stderr!(
      "ERROR tools::router: error=patch rejected: writing is blocked by read-only sandbox",
    );
    assert.deepEqual(kinds, mode === "agent" ? ["mode"] : []);
  }
});

Deno.test("codex app-server: an error's code decides its kind", () => {
  const kinds: [unknown, string, string][] = [
    ["usageLimitExceeded", "Ask your workspace owner", "rate_limit"],
    ["projectSpendLimitExceeded", "No more for this API key", "rate_limit"],
    ["serverOverloaded", "Try a different model", "rate_limit"],
    ["unauthorized", "Your session ended", "auth"],
    [{ httpConnectionFailed: { httpStatusCode: 402 } }, "Refused", "rate_limit"],
    ["other", "Incomplete response returned, reason: max_output_tokens", "incomplete"],
  ];
  for (const [codexErrorInfo, message, kind] of kinds) {
    const { end, of } = answering();
    end("t", { status: "failed", error: { message, codexErrorInfo } });
    assert.equal(of("done")[0].error.kind, kind, message);
  }
});

Deno.test("codex app-server: no folder is named, and ready waits for MCP servers", () => {
  const { sent, open, notify, parser, of } = server();
  assert.deepEqual([sent().method, sent().params.cwd], ["thread/start", undefined]);
  open();
  notify("mcpServer/startupStatus/updated", { name: "a", status: "starting" });
  // The warm-up is optional.
  parser.event({ id: sent().id, error: { message: "Unknown item" } });
  assert.deepEqual([of("ready"), of("fatal")], [[], []]);
  notify("mcpServer/startupStatus/updated", { name: "a", status: "failed", error: "No start" });
  assert.deepEqual([of("ready").length, of("warning").length], [1, 1]);
});

Deno.test("codex app-server: a one-off run names an MCP server that came too late", () => {
  const { notify, end, of } = answering();
  notify("mcpServer/startupStatus/updated", { name: "slow", status: "starting" });
  end();
  assert.match(of("warning")[0].message, /server slow/);
});

Deno.test("codex app-server: a resumed thread is given its permissions, which are checked", () => {
  for (const listed of ["harnesses-n", ":workspace"]) {
    const { sent, reply, open, of } = server({ resume: UUID });
    reply({ data: [{ id: listed }] });
    const { permissions, sandbox, cwd } = sent().params;
    const access = listed === "harnesses-n" ? [listed, undefined] : [undefined, "read-only"];
    assert.deepEqual([permissions, sandbox, cwd], [...access, "/repo"]);
    open("workspaceWrite");
    assert.equal(of("fatal")[0].error.kind, "mode");
  }
});

Deno.test("codex app-server: an agent that Windows left read-only is a mode error", () => {
  const { open, of } = server({ mode: "agent", os: "windows" });
  open("readOnly");
  assert.equal(of("fatal")[0].error.kind, "mode");
  assert.match(of("fatal")[0].error.message, /Windows sandbox/);
});

Deno.test("codex app-server: a key is handed over only where it will not be saved", () => {
  for (const store of ["ephemeral", "file"]) {
    const { reply, sent, of } = server({}, { CODEX_API_KEY: "key" });
    reply({ config: { cli_auth_credentials_store: store } });
    const expected = store === "file" ? [undefined, 1] : ["key", 0];
    assert.deepEqual([sent().params.apiKey, of("fatal").length], expected);
  }
});

Deno.test("codex app-server: every request gets a reply", () => {
  const { parser, sent, of } = answering();
  parser.event({ id: 7, method: "item/commandExecution/requestApproval" });
  assert.deepEqual([sent().id, sent().error.code], [7, -32601]);
  parser.event({ id: "e", method: "mcpServer/elicitation/request", params: { serverName: "s" } });
  assert.deepEqual([sent().id, sent().result.action], ["e", "decline"]);
  assert.equal(of("warning").length, 2);
});

Deno.test("codex app-server: usage is the prompt's own, and counts no request twice", () => {
  const { notify, spend, end, ask, of } = answering();
  const usage = () => of("usage").at(-1).usage.inputTokens;
  notify("rawResponse/completed", { usage: { inputTokens: 100 } });
  assert.equal(usage(), 100);
  spend();
  spend();
  assert.equal(usage(), 200);
  end();
  ask("2");
  // A resumed thread repeats its last total, and a forked one begins with its parent's.
  const old = { total: { inputTokens: 900 }, last: { inputTokens: 50 } };
  notify("thread/tokenUsage/updated", { threadId: "resumed", turnId: "0", tokenUsage: old });
  notify("turn/started", { threadId: "fork", turn: { id: "f" } });
  notify("thread/tokenUsage/updated", { threadId: "fork", turnId: "f", tokenUsage: old });
  spend();
  assert.equal(usage(), 150);
});

Deno.test("codex app-server: the model is woken exactly when it has not read a subagent", () => {
  for (const requestsAfter of [0, 1, 2]) {
    const { item, begin, spend, end, reply, sent, of } = answering();
    item(SPAWN);
    begin("c", "child");
    if (requestsAfter === 0) end();
    end("child");
    for (let count = 0; count < requestsAfter; count++) spend();
    if (requestsAfter > 0) end();
    if (requestsAfter < 2) {
      assert.deepEqual([of("done"), sent().method, sent().params.input], [[], "turn/start", []]);
      reply({ turn: { id: "2" } });
      begin("2");
      end();
    }
    assert.deepEqual([of("done"), of("unprompted")], [[{ type: "done" }], []]);
  }
});

Deno.test("codex app-server: an empty reply to a call that left no item is no answer", () => {
  const { item, spend, end, of } = answering();
  item(say("Let me try"));
  spend();
  spend();
  end();
  assert.equal(of("done")[0].error.kind, "incomplete");
});

Deno.test("codex app-server: a turn of Codex's own is told from the prompt's", () => {
  const { parser, begin, end, reply, of } = answering();
  end();
  parser.prompt({ prompt: "Next", images: [] });
  begin("goal");
  end();
  begin("2");
  reply({ turn: { id: "2" } });
  assert.equal(of("unprompted").length, 1);
  end();
  begin("another goal");
  parser.prompt({ prompt: "Last", images: [] });
  reply({ turn: { id: "another goal" } });
  assert.deepEqual([of("unprompted").length, of("prompted").length], [2, 1]);
});

Deno.test("codex app-server: a command is listed until it ends, and is not the next turn's", () => {
  const { notify, item, end, ask, of } = answering();
  const command = { type: "commandExecution", id: "c", command: "make" };
  notify("item/started", { item: command });
  end();
  assert.deepEqual(of("background").at(-1).tasks, [{ kind: "command", name: "make" }]);
  ask("2");
  item(command);
  end();
  assert.deepEqual([of("background").at(-1).tasks, of("tool_result")], [[], []]);
});

Deno.test("codex app-server: however subagents and turns interleave, one done comes last", () => {
  const step = fc.constantFrom("spawn", "spend", "finishChild", "finishTurn");
  const property = fc.property(fc.array(step, { maxLength: 20 }), (steps) => {
    const { item, begin, spend, end, reply, sent, of } = answering();
    const children: string[] = [];
    let isInTurn = true;
    let lastCall = sent().id;
    const play = (step: string, at: number) => {
      if (step === "finishChild" && children.length > 0) end(children.shift());
      if (step === "spend" && isInTurn) spend();
      if (step === "spawn" && isInTurn) {
        children.push(`child${at}`);
        item({ ...SPAWN, agentThreadId: `child${at}` });
      }
      if (step === "finishTurn" && isInTurn) {
        isInTurn = false;
        end();
      }
      if (sent().id !== lastCall) {
        lastCall = sent().id;
        isInTurn = true;
        reply({ turn: { id: `wake${at}` } });
        begin(`wake${at}`);
      }
      assert.equal(of("done").length, isInTurn || children.length > 0 ? 0 : 1);
    };
    [...steps, ...steps.map(() => "finishChild"), "finishTurn", "finishTurn"].forEach(play);
    assert.equal(of("done").length, 1);
  });
  fc.assert(property, { seed: 177, numRuns: 150 });
});

Deno.test("codex app-server: an interrupt waits for a turn that is not announced yet", () => {
  const { parser, end, reply, begin, sent, of } = answering();
  end();
  parser.prompt({ prompt: "Next", images: [] });
  parser.interrupt!();
  reply({ turn: { id: "2" } });
  assert.deepEqual([sent().method, of("done").length], ["turn/start", 1]);
  begin("2");
  assert.deepEqual(sent().params, { threadId: "t", turnId: "2" });
  end("t", { status: "interrupted" });
  assert.equal(of("done").length, 2);
});

Deno.test("codex app-server: an interrupt ends when every subagent has, and wakes nobody", () => {
  const { parser, item, end, begin, sent, of } = answering();
  item(SPAWN);
  parser.interrupt!();
  parser.event({ id: sent().id, error: { message: "no active turn to interrupt" } });
  end();
  begin("c", "child");
  assert.deepEqual([sent().params, of("done")], [{ threadId: "child", turnId: "c" }, []]);
  end("child");
  assert.deepEqual([sent().method, of("done").length, of("fatal")], ["turn/interrupt", 1, []]);
  assert.deepEqual(of("background").at(-1).tasks, []);
});
