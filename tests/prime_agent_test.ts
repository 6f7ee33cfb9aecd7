import assert from "node:assert/strict";
import { join } from "node:path";
import type { Json } from "../harnesses/definition.ts";
import { primeAgent } from "../harnesses/prime_agent/mod.ts";
import {
  HOME,
  hostWith,
  listen,
  piMessage,
  piToolError,
  PROJECT,
  request,
} from "./support/pure_harness.ts";

const END = { type: "agent_end" };

function refusal(name: string, content: string | Json, more: object = {}): string | undefined {
  const asked = request({ mode: "advisor", ...more });
  const host = hostWith({ [join(asked.cwd, ".prime/agent", name)]: content });
  return primeAgent.prepare!(asked, host).refusal;
}

Deno.test("prime-agent: an advisor is refused where the project's code would run", () => {
  assert.match(refusal("extensions/hook.js", "")!, /project's code.*trustProject/);
  for (const key of ["extensions", "packages", "npmCommand"]) {
    assert.match(refusal("settings.json", { [key]: ["./code"] })!, /settings\.json/);
  }
  assert.match(refusal("settings.json", "{ not JSON")!, /settings\.json/);
});

Deno.test("prime-agent: harmless settings, trust, an agent and the user's own code pass", () => {
  assert.equal(refusal("settings.json", { theme: "dark", packages: [] }), undefined);
  for (const more of [{ trustProject: true }, { mode: "agent" }, { cwd: HOME }]) {
    assert.equal(refusal("extensions/hook.js", "", more), undefined);
  }
});

Deno.test("prime-agent: system keeps APPEND_SYSTEM.md", () => {
  const path = join(PROJECT, ".prime/agent/APPEND_SYSTEM.md");
  const { args } = primeAgent.prepare!(request({ system: "Mine" }), hostWith({ [path]: "" }));
  assert.deepEqual(args, ["--append-system-prompt", path]);
});

Deno.test("prime-agent: the turn ends with the output, unless a retry was cut short", () => {
  const failed = piMessage("", { stopReason: "error", errorMessage: "429 slow down" });
  const retried = [failed, END, { type: "auto_retry_start" }];
  const answers = (...events: Json[]) => {
    const { parser, feed, of } = listen(primeAgent);
    feed(...events);
    parser.end!();
    return of("done").map(({ text, error }) => text ?? error?.kind);
  };
  assert.deepEqual(answers(failed, END), ["rate_limit"]);
  assert.deepEqual(answers(...retried), []);
  assert.deepEqual(answers(...retried, piMessage("Second try"), END), ["Second try"]);
});

Deno.test("prime-agent: an error in Python is not a denial", () => {
  const { feed, of } = listen(primeAgent);
  feed(piToolError("Tool ipython not found"), piToolError("NameError: x"));
  assert.deepEqual(of("tool_result").map(({ denied }) => denied), [true, undefined]);
});

Deno.test("prime-agent: the table is read from either stream, and a size may be no number", () => {
  const table = "provider  model  context  max-out    thinking  images\n" +
    "local     m      200K     unbounded  no        no\n";
  const models = [
    { provider: "local", id: "m", contextWindow: 200_000, thinking: false, images: false },
  ];
  assert.deepEqual(primeAgent.models!.parse("", table), models);
  assert.deepEqual(primeAgent.models!.parse(table, "A warning\n"), models);
});

Deno.test("prime-agent: an advisor is refused where the CLI would change the project", () => {
  const trusted = { trustProject: true };
  assert.match(refusal("commands/review.md", "", trusted)!, /would rename/);
  assert.match(refusal("settings.json", { sessionDir: "logs" }, trusted)!, /sessionDir/);
  assert.equal(refusal("commands/review.md", "", { mode: "agent" }), undefined);
});

Deno.test("prime-agent: an advisor gets no file that links out of the project", () => {
  const prepared = (link: string) => {
    const files = hostWith({ [join(HOME, ".prime/agent/AGENTS.md")]: "The user's rule" });
    const realPath = (path: string) => path === link ? join(HOME, ".netrc") : files.realPath(path);
    return primeAgent.prepare!(request({ mode: "advisor" }), { ...files, realPath });
  };
  const { args, system, warnings } = prepared(join(PROJECT, "AGENTS.md"));
  assert.deepEqual(args, ["--no-context-files"]);
  assert.match(system!, /The user's rule/);
  assert.match(warnings![0], /Left out.*AGENTS\.md/);
  assert.match(prepared(join(PROJECT, ".prime/agent/SYSTEM.md")).refusal!, /remove that link/);
});
