import assert from "node:assert/strict";
import { ended, machine, moduleUrl } from "./support/host.ts";
import { clientTest, connect } from "./support/mcp.ts";
import {
  apiError,
  brood,
  delta,
  final,
  posixTest,
  processesWith,
  say,
  sleeper,
  until,
} from "./support/stand_in.ts";

const LONG = "a😀".repeat(15_000);

/** A machine whose `claude` does what the prompt names. */
function withClaude(stall = "sleep 100") {
  const home = machine();
  home.write("long", `${JSON.stringify(final(LONG))}\n`);
  home.install(
    "claude",
    `while read -r line; do case $line in
      *'"initialize"'*) ${say({ type: "control_response", response: { subtype: "success" } })};;
      *control_request*) ;;
      *process*) printf '${JSON.stringify(final("%s"))}\\n' $$;;
      *stall*) ${say(delta("so far"))}; ${stall};;
      *gate*) ${say(delta("so far"))}; until [ -e open ]; do sleep 0.02; done; ${
      say(final("late"))
    };;
      *long*) cat long;;
      *401*) ${say(apiError(401))};;
      *markup*) ${say(final("<invoke x>"))};;
      *) ${say(final("[1]"))};;
    esac; done`,
  );
  return home;
}

const ask = (prompt, more) => ({ id: "claude", prompt, ...more });
const textOf = ({ content }) => content[0].text;

for (const era of ["legacy", "modern"]) {
  clientTest(`${era} client: answers, warnings and refusals are in both forms`, async () => {
    using home = withClaude();
    await using mcp = await connect(home, era);
    assert.deepEqual(
      mcp.tools.map(({ name, annotations, outputSchema }) =>
        `${name} ${annotations.readOnlyHint} ${outputSchema.type}`
      ),
      ["run false", "wait true", "cancel false", "models true", "list true"]
        .map((tool) => `harnesses_${tool} object`),
    );
    const warned = await mcp.call("run", ask("markup"));
    assert.match(textOf(warned), /^<invoke x>\n\nWarning: .*toolCallsAsText/);
    const { text, warnings, status } = warned.structuredContent;
    assert.deepEqual([text, warnings.length, status], ["<invoke x>", 1, "done"]);
    const typed = await mcp.call("run", ask("x", { readOnly: true, schema: { type: "array" } }));
    assert.deepEqual(typed.structuredContent.output, [1]);
    assert.match(textOf(typed) + typed.structuredContent.warnings, /no network[^]*no network/);

    const failures = [
      [{ id: "codex", prompt: "x" }, /retry with tools: true/],
      [{ id: "pi", prompt: "x" }, /npm install/],
      [ask("401"), /Error \(auth\)[^]*sign in/],
      [ask("stall", { timeoutSeconds: 0.2 }), /larger timeoutSeconds/],
      ...["env", "binary", "extraArgs", "trustProject"]
        .map((name) => [ask("x", { [name]: true }), new RegExp(name)]),
    ];
    for (const [args, message] of failures) {
      const reply = await mcp.call("run", args);
      assert.equal(reply.isError, true);
      assert.match(textOf(reply), message);
    }
    const { harnesses } = (await mcp.call("list")).structuredContent;
    assert.deepEqual(harnesses.filter(({ installed }) => installed).map(({ id }) => id), [
      "claude",
    ]);
    const models = ["a", "b"].map((slug) => ({ slug, visibility: "list" }));
    home.install("codex", say({ models }));
    assert.equal(
      (await mcp.call("models", { id: "codex", search: "B" })).structuredContent.total,
      1,
    );
  });

  clientTest(
    `${era} client: a long run gives progress and a runId, and an answer is paged`,
    async () => {
      using home = withClaude();
      await using mcp = await connect(home, era, ["--wait", "1.5"]);
      const progress = [];
      const onprogress = (update) => progress.push(update.progress);
      const early = (await mcp.call("run", ask("gate"), { onprogress })).structuredContent;
      assert.deepEqual([early.status, early.text, progress[0]], ["running", "so far", 1]);
      home.write("open", "");
      const late = (await mcp.call("wait", { runId: early.runId })).structuredContent;
      assert.deepEqual([late.status, late.text], ["done", "late"]);

      let page = (await mcp.call("run", ask("long"))).structuredContent;
      const pages = [page.text];
      while (page.nextOffset) {
        page = (await mcp.call("wait", { runId: page.runId, offset: page.nextOffset }))
          .structuredContent;
        pages.push(page.text);
      }
      assert.deepEqual([pages.length, pages.every((text) => text.isWellFormed())], [3, true]);
      assert.ok(pages.join("") === LONG);
      assert.match(textOf(await mcp.call("wait", { runId: "old" })), /kept for an hour/);
    },
  );

  clientTest(`${era} client: a cancelled call leaves nothing`, async () => {
    const child = sleeper();
    using home = withClaude(`${brood(child.command)} wait`);
    await using mcp = await connect(home, era);
    const controller = new AbortController();
    const pending = mcp.call("run", ask("stall"), { signal: controller.signal });
    await child.started(4);
    controller.abort();
    await assert.rejects(pending);
    await child.gone();
  });
}

clientTest("eight runs go side by side, and harnesses_cancel frees a place", async () => {
  const child = sleeper();
  using home = withClaude(child.command);
  await using mcp = await connect(home, "modern", ["--wait", "0"]);
  const runs = await Promise.all(Array.from({ length: 8 }, () => mcp.call("run", ask("stall"))));
  await child.started(8);
  assert.match(textOf(await mcp.call("run", ask("x"))), /8 runs are in progress/);
  const cancelled = await mcp.call("cancel", { runId: runs[0].structuredContent.runId });
  const { status, text } = cancelled.structuredContent;
  assert.deepEqual([status, text, await child.count()], ["cancelled", "so far", 7]);
  assert.ok(!(await mcp.call("run", ask("x"))).isError);
});

clientTest("--max-mode caps the mode, and a nested server refuses to run", async () => {
  using home = withClaude();
  await using capped = await connect(home, "legacy", ["--max-mode", "advisor"]);
  assert.equal(capped.tools[0].annotations.readOnlyHint, true);
  for (const wider of [{ tools: true }, { readOnly: true }]) {
    assert.match(textOf(await capped.call("run", ask("x", wider))), /--max-mode advisor/);
  }
  assert.equal((await capped.call("run", ask("x"))).structuredContent.status, "done");
  await using nested = await connect(home, "legacy", [], { AGNTN_HARNESSES_PARENT: "grok" });
  assert.match(textOf(await nested.call("run", ask("x"))), /inside a grok run/);
});

clientTest("a closed stdin stops the runs, and stdout held only the protocol", async () => {
  const child = sleeper();
  using home = withClaude(`echo noise; echo noise >&2; ${brood(child.command)} wait`);
  const server = home.start(["mcp"], { stdin: "piped" });
  const stdin = server.stdin.getWriter();
  const clientInfo = { name: "test", version: "1" };
  const messages = [
    {
      id: 1,
      method: "initialize",
      params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo },
    },
    { method: "notifications/initialized" },
    { id: 2, method: "tools/call", params: { name: "harnesses_run", arguments: ask("stall") } },
  ];
  for (const message of messages) {
    await stdin.write(Buffer.from(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`));
  }
  await child.started(4);
  await stdin.close();
  const { code, stdout } = await ended(server);
  assert.deepEqual([code, await child.count()], [0, 0]);
  for (const line of stdout.trim().split("\n")) assert.equal(JSON.parse(line).jsonrpc, "2.0");
});

posixTest("a server whose signal is already aborted returns with stdin still open", async () => {
  using home = machine();
  const source = `const { serve } = await import("${moduleUrl("mcp.ts")}");
    await serve({ signal: AbortSignal.abort() });`;
  const host = home.host(source, { stdin: "piped" });
  assert.equal((await ended(host)).code, 0);
  await host.stdin.close();
});

clientTest("a follow-up with the same options is a turn of the same process", async () => {
  using home = withClaude();
  const mcp = await connect(home, "modern");
  const pidOf = async (more) =>
    (await mcp.call("run", ask("process", more))).structuredContent.text;
  const first = await pidOf();
  assert.equal(await pidOf({ resume: "s1" }), first);
  assert.notEqual(await pidOf({ resume: "s1", model: "other" }), first);
  // The other model's turn is not in the first process's memory.
  assert.notEqual(await pidOf({ resume: "s1" }), first);
  assert.notEqual(await pidOf({ tools: true }), await pidOf({ tools: true, resume: "s1" }));
  await mcp.client.close();
  await until(
    async () => !(await processesWith(home.at("bin"))).length,
    "they end with the server",
  );
});
