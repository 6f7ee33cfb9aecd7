import assert from "node:assert/strict";
import { join } from "node:path";
import { pi } from "../harnesses/pi/mod.ts";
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
const SETTLED = { type: "agent_settled" };

Deno.test("pi: a prompt is trimmed, and one that is a command is shielded", () => {
  const vet = (prompt: string) => pi.vet!(prompt, request(), hostWith());
  assert.deepEqual(vet("see /etc"), { prompt: "see /etc", warnings: [] });
  const { prompt, warnings } = vet(" /clear\n");
  assert.equal(prompt?.trim(), "\u200b\n/clear");
  assert.equal(warnings?.length, 2);
});

Deno.test("pi: a resumed prompt cannot answer the offer to fork", () => {
  assert.equal(pi.stdin!({ prompt: "yes", images: [] }, request({ resume: SESSION })), "\nyes");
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

Deno.test("pi: only a resumed agent gets the default tools back", () => {
  const host = hostWith({ [join(USER, "settings.json")]: { defaultTools: ["-bash", "+ls"] } });
  const args = (more: object) => pi.prepare!(request({ resume: SESSION, ...more }), host).args;
  assert.deepEqual(args({}), ["--tools", "+read,+edit,+write,+ls"]);
  assert.equal(args({ mode: "readOnly" }), undefined);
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
  feed({ type: "response", command: "prompt", success: true, data: { disposition: "handled" } });
  assert.equal(of("fatal")[0].error.kind, "incomplete");
});

Deno.test("pi: each RPC turn counts its own tokens", () => {
  const { parser, feed, of } = listen(pi.live!);
  for (const prompt of ["One", "Two"]) {
    parser.prompt({ prompt, images: [] });
    feed(piMessage("Done", { usage: { input: 6, cacheRead: 4, output: 1 } }), SETTLED);
  }
  assert.deepEqual(of("usage").map(({ usage }) => usage.inputTokens), [10, 10]);
});
