import assert from "node:assert/strict";
import { join } from "node:path";
import { pi } from "../harnesses/pi/mod.ts";
import { obj } from "../harnesses/shared/json.ts";
import {
  HOME,
  hostWith,
  listen,
  piMessage,
  piToolError,
  PROJECT,
  request,
  SESSION,
} from "./support/pure_harness.ts";

const USER = join(HOME, ".pi/agent");
const SESSIONS = join(USER, "sessions", `--${PROJECT.replace(/^\//, "").replace(/[\\:]/g, "-")}--`);
const SETTLED = { type: "agent_settled" };
const START = { type: "agent_start" };
const begins = (role: string) => ({ type: "message_start", message: { role } });

Deno.test("pi: a prompt is trimmed, and one that is a command is shielded", () => {
  const vet = (prompt: string) => pi.vet!(prompt, request(), hostWith());
  assert.deepEqual(vet("see /etc\n"), { prompt: "see /etc" });
  const { prompt, warnings } = vet(" /clear\n");
  assert.equal(prompt?.trim(), "\u200b\n/clear");
  assert.equal(warnings?.length, 1);
});

Deno.test("pi: a resumed prompt cannot answer the offer to fork", () => {
  assert.equal(
    pi.stdin!({ prompt: "yes", images: [] }, request({ resume: SESSION }), hostWith()),
    "\nyes",
  );
});

Deno.test("pi: resume refuses a prefix and a file, and takes a whole id", () => {
  const refusal = (resume: string) => pi.prepare!(request({ resume }), hostWith()).refusal;
  for (const id of ["01a2", SESSION.slice(0, -1), "new.jsonl"]) assert.match(refusal(id)!, /whole/);
  assert.equal(refusal(SESSION), undefined);
});

Deno.test("pi: system keeps the APPEND_SYSTEM.md that trust allows", () => {
  const [own, user] = [join(PROJECT, ".pi"), USER].map((dir) => join(dir, "APPEND_SYSTEM.md"));
  const files = { [own]: "", [user]: "" };
  const trusting = { ...files, [join(USER, "trust.json")]: { [PROJECT]: true } };
  const kept = (more: object, host = hostWith(trusting)) =>
    pi.prepare!(request({ system: "Be brief", ...more }), host).args?.at(-1);
  assert.equal(kept({}), own);
  assert.equal(kept({}, hostWith(files)), user);
  assert.equal(kept({ mode: "advisor" }), user);
  assert.equal(kept({ mode: "advisor", trustProject: true }), own);
  assert.equal(kept({ system: undefined }), undefined);
});

Deno.test("pi: only an agent whose session lost its tools gets them back, on a newer floor", () => {
  const prepared = (names: string[], more: object = {}) => {
    const toolsAdded = names.map((name) => ({ name }));
    const host = hostWith({
      [join(USER, "settings.json")]: { defaultTools: ["-bash", "+ls"] },
      [join(SESSIONS, `time_${SESSION}.jsonl`)]: { message: { role: "system", toolsAdded } },
    });
    return pi.prepare!(request({ resume: SESSION, ...more }), host);
  };
  const { args, spec } = prepared(["read"]);
  assert.deepEqual(args, ["--tools", "+read,+edit,+write,+ls", "--session", SESSION]);
  assert.equal(spec?.minVersion, "1.1.0");
  for (
    const same of [prepared(["read", "edit", "write", "ls"]), prepared([], { mode: "readOnly" })]
  ) {
    assert.deepEqual([same.args, same.spec], [["--session", SESSION], undefined]);
  }
});

Deno.test("pi: a restricted run keeps its session out of the project", () => {
  for (const dir of [join(PROJECT, ".pi"), USER]) {
    const settings = { [join(dir, "settings.json")]: { sessionDir: "logs" } };
    const args = (more: object, files = {}) => {
      const { args, refusal } = pi.prepare!(request(more), hostWith({ ...settings, ...files }));
      return refusal ?? args!.join(" ");
    };
    const savedIn = (dir: string) => ({ [join(dir, `time_${SESSION}.jsonl`)]: "" });
    assert.equal(args({ mode: "advisor", trustProject: true }), `--session-dir ${SESSIONS}`);
    assert.equal(args({}), "");
    const resumed = `--session-dir ${SESSIONS} --session ${SESSION}`;
    assert.equal(args({ resume: SESSION }, savedIn(SESSIONS)), resumed);
    const inProject = savedIn(join(PROJECT, "logs"));
    assert.match(args({ mode: "advisor", resume: SESSION }, inProject), /saved in the project/);
  }
});

Deno.test("pi: images are refused where the settings would drop them", () => {
  const host = hostWith({ [join(USER, "settings.json")]: { images: { blockImages: true } } });
  assert.match(pi.prepare!(request({ images: ["/a.png"] }), host).refusal!, /blockImages/);
  assert.equal(pi.prepare!(request(), host).refusal, undefined);
});

Deno.test("pi: the table gives rounded sizes, and ids with a space", () => {
  const parse = (text: string) => pi.models!.parse(text, "");
  const table = "provider  model    context  max-out  thinking  images\n" +
    "local     org/m 2  1.0M     16.4K    no        yes   \n";
  const sizes = { contextWindow: 1e6, maxOutputTokens: 16_400 };
  assert.deepEqual(parse(table), [
    { provider: "local", id: "org/m 2", ...sizes, thinking: false, images: true },
  ]);
  assert.deepEqual(parse('No models matching "zzz"\n'), []);
  assert.equal(parse("Usage: pi"), undefined);
});

Deno.test("pi: the last message decides the turn", () => {
  const kinds = { stop: undefined, error: "auth", aborted: "incomplete", length: "incomplete" };
  for (const [stopReason, kind] of Object.entries(kinds)) {
    const { feed, of } = listen(pi);
    feed(piMessage("First"), piMessage("Last", { stopReason, errorMessage: "401 no" }), SETTLED);
    assert.equal(of("done")[0].error?.kind, kind);
  }
});

Deno.test("pi: a request sent again without notice voids the text before it", () => {
  const { feed, of } = listen(pi);
  feed(piMessage("Half", { stopReason: "error", errorMessage: "Context overflow" }));
  feed({ type: "message_start", message: { role: "assistant" } }, piMessage("Whole"), SETTLED);
  assert.deepEqual(of("retry").map(({ error }) => error.message), ["Context overflow"]);
  assert.deepEqual(of("done"), [{ type: "done", text: "Whole", error: undefined }]);
});

Deno.test("pi: a call that was blocked is denied, and one that ran is not", () => {
  const { feed, of } = listen(pi);
  feed(piToolError("Not here"), piToolError("Permission denied", { durationMs: 3 }));
  assert.deepEqual(of("tool_result").map(({ denied }) => denied), [true, undefined]);
});

Deno.test("pi: another session than the one asked for is fatal", () => {
  const { feed, of } = listen(pi, { resume: SESSION });
  feed({ type: "session", id: "other" }, "Session found in different project: /elsewhere");
  assert.match(of("fatal")[0].error.message, /other in place of/);
  assert.match(of("fatal")[1].error.message, /belongs to \/elsewhere/);
  assert.deepEqual(of("session"), []);
});

Deno.test("pi: RPC declines a dialog, and fails a prompt that an extension took", () => {
  const { feed, of } = listen(pi.live!);
  feed({ type: "extension_ui_request", method: "confirm", id: "7", title: "Sure?" });
  assert.deepEqual(of("send")[0].value, {
    type: "extension_ui_response",
    id: "7",
    cancelled: true,
  });
  feed({ type: "extension_ui_request", method: "notify", message: "No secrets" });
  feed({ type: "response", command: "prompt", success: true, data: { disposition: "handled" } });
  assert.match(of("fatal")[0].error.message, /never saw it.*No secrets/);
});

Deno.test("pi: each RPC turn counts its own tokens", () => {
  const { parser, feed, of } = listen(pi.live!);
  for (const prompt of ["One", "Two"]) {
    parser.prompt({ prompt, images: [] });
    feed(
      begins("user"),
      piMessage("Done", { usage: { input: 6, cacheRead: 4, output: 1 } }),
      SETTLED,
    );
  }
  assert.deepEqual(of("usage").map(({ usage }) => usage.inputTokens), [10, 10]);
});

Deno.test("pi: a turn that an extension began is told apart from the prompt's", () => {
  const own = [START, begins("custom"), begins("assistant"), piMessage("News")];
  const ours = [begins("user"), begins("assistant"), piMessage("Answer"), SETTLED];
  const orders = [
    [[...own, SETTLED, START, ...ours], ["unprompted", "News", "Answer"]],
    [[...own, ...ours], ["unprompted", "prompted", "Answer"]],
    [[START, ...ours], ["Answer"]],
  ] as const;
  for (const [events, expected] of orders) {
    const heard: unknown[] = [];
    const parser = pi.live!.parser(
      (report) => {
        if (report.type === "done") heard.push(report.text);
        else if (report.type.endsWith("prompted")) heard.push(report.type);
      },
      request(),
      hostWith(),
    );
    parser.prompt({ prompt: "Question", images: [] });
    for (const event of events) parser.event(event);
    assert.deepEqual(heard, expected);
  }
});

Deno.test("pi: a stop waits for the prompt to be accepted, and ends the turn once", () => {
  const { parser, feed, of } = listen(pi.live!);
  const sent = () => of("send").map(({ value }) => obj(value));
  const respond = () => {
    const { id, type } = sent().at(-1)!;
    feed({ id, type: "response", command: type, success: true });
  };
  parser.prompt({ prompt: "Question", images: [] });
  parser.interrupt!();
  assert.equal(sent().length, 1);
  respond();
  respond();
  feed(START, begins("user"), begins("assistant"), piMessage("Just in time"), SETTLED);
  assert.deepEqual(of("done"), []);
  respond();
  assert.deepEqual(sent().map(({ type }) => type), ["prompt", "clear_queue", "abort"]);
  assert.deepEqual([of("done").length, of("unprompted").length], [1, 0]);
});

Deno.test("pi: a process whose extension keeps its session is not ready for another call", () => {
  const { parser, feed, of } = listen(pi.live!);
  parser.reset!();
  feed({ type: "response", command: "new_session", success: true, data: { cancelled: true } });
  assert.match(of("fatal")[0].error.message, /refused to begin a new session/);
  assert.equal(of("send").length, 1);
});

Deno.test("pi: a process depends on its extensions and instructions, and not on its login", () => {
  const state = (files: Record<string, string>) => {
    const settings = { [join(USER, "settings.json")]: { extensions: ["~/gate.js"] } };
    return pi.live!.dependsOn!(request({ mode: "readOnly" }), hostWith({ ...settings, ...files }));
  };
  const read = [
    join(USER, "extensions/deny/index.ts"),
    join(HOME, "gate.js"),
    join(PROJECT, "AGENTS.md"),
  ];
  for (const path of read) assert.notDeepEqual(state({ [path]: "New" }), state({ [path]: "Old" }));
  assert.deepEqual(state({ [join(USER, "auth.json")]: "Refreshed" }), state({}));
});

Deno.test("pi: a restricted run that would install a project's package is refused", () => {
  const packages = ["./own", "npm:@acme/tools@1", { source: "git:example.com/acme/kit@v1" }];
  const refusal = (...installed: string[]) => {
    const files = Object.fromEntries(
      installed.map((path) => [join(PROJECT, ".pi", path, "a"), ""]),
    );
    const host = hostWith({ ...files, [join(PROJECT, ".pi/settings.json")]: { packages } });
    return pi.prepare!(request({ mode: "readOnly", trustProject: true }), host).refusal;
  };
  assert.match(refusal()!, /install npm:@acme\/tools@1/);
  assert.match(refusal("npm/node_modules/@acme/tools")!, /install git:/);
  assert.equal(refusal("npm/node_modules/@acme/tools", "git/example.com/acme/kit"), undefined);
});
