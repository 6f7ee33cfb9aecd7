import assert from "node:assert/strict";
import { join } from "node:path";
import type { Json, Request } from "../harnesses/definition.ts";
import { gemini } from "../harnesses/gemini/mod.ts";
import { qwen } from "../harnesses/qwen/mod.ts";
import { HOME, hostWith, listen, PROJECT, request, SESSION } from "./support/pure_harness.ts";

const note = (note: string, more: Json = {}) => ({ type: "harnesses", note, ...more });
const ASK = { prompt: "/init @a", images: [] };
const STOP = note("finished", { value: { reason: "STOP" } });
const SUCCESS = { type: "result", status: "success" };

function open(definition = gemini) {
  const listener = listen(definition.live!);
  listener.feed(note("ready"), note("waiting", { session_id: SESSION }));
  return listener;
}

Deno.test("a live turn is done once the CLI can take the next, and inherits nothing", () => {
  const { parser, feed, of } = open();
  assert.deepEqual([of("session")[0].id, of("ready").length], [SESSION, 1]);
  parser.prompt(ASK);
  assert.deepEqual(of("send")[0].value, { prompt: "/init @a" });
  feed({ type: "error", severity: "error", message: "Empty" }, SUCCESS);
  assert.deepEqual(of("done"), []);
  feed(note("over"));
  parser.prompt(ASK);
  feed(STOP, SUCCESS, note("over"));
  // The CLI's own result, as it exits.
  feed(SUCCESS);
  parser.end!();
  assert.deepEqual(of("done").map(({ error }) => error?.kind), ["incomplete", undefined]);
  assert.deepEqual(of("warning"), []);
});

Deno.test("an interrupt gives one done, whether or not the turn has ended", () => {
  const { parser, feed, of } = open(qwen);
  parser.interrupt!();
  assert.deepEqual([of("done").length, of("send")], [1, []]);
  parser.prompt(ASK);
  parser.interrupt!();
  assert.deepEqual([of("done").length, of("send")[1].value], [1, { interrupt: true }]);
  feed(note("over", { error: "AbortError" }));
  assert.deepEqual(of("done").slice(1).map(({ error }) => error?.message), ["AbortError"]);
});

Deno.test("a process that cannot start says why", () => {
  const [signedOut, bare] = [listen(gemini.live!), listen(qwen.live!)];
  signedOut.feed("Manual authorization is required but the current session is non-interactive.");
  signedOut.parser.end!();
  assert.equal(signedOut.of("fatal")[0].error.kind, "auth");
  bare.feed("No input provided. Pass a prompt with qwen -p");
  assert.equal(bare.of("unsupported").length, 1);
});

Deno.test("a one-off run and a CLI in its sandbox are not kept open", () => {
  const sandboxed = { tools: { sandbox: "docker" } };
  for (const { id, live } of [gemini, qwen]) {
    const serves = (more: Partial<Request>, host = hostWith()) =>
      live!.serves!(request({ use: "pool", ...more }), host);
    const files = { [join(HOME, `.${id}/settings.json`)]: sandboxed };
    const variable = `${id.toUpperCase()}_SANDBOX`;
    assert.ok(serves({}));
    assert.ok(serves({}, hostWith(files, { [variable]: "false" })));
    assert.ok(!serves({ use: "oneOff" }));
    assert.ok(!serves({ extraArgs: ["--sandbox"] }));
    assert.ok(!serves({}, hostWith(files)));
    assert.ok(!serves({}, hostWith({}, { [variable]: "podman" })));
  }
});

Deno.test("a process depends on imported instructions, but not on the CLI's own stamp", () => {
  const state = ({ live }: typeof gemini, files: Record<string, string | Json>) =>
    JSON.stringify(live!.dependsOn!(request(), hostWith(files)));
  const imported = (text: string) => ({
    [join(PROJECT, "GEMINI.md")]: "@more.md",
    [join(PROJECT, "more.md")]: text,
  });
  assert.notEqual(state(gemini, imported("One")), state(gemini, imported("Two")));
  const settings = join(HOME, ".qwen/settings.json");
  assert.equal(state(qwen, { [settings]: {} }), state(qwen, { [settings]: { $version: 4 } }));
});
