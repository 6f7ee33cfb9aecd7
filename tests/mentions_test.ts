import assert from "node:assert/strict";
import { join, resolve } from "node:path";
import * as fc from "fast-check";
import type { Host } from "../harnesses/definition.ts";
import { findMentions, type MentionRules, vetMentions } from "../harnesses/shared/mentions.ts";
import { HOME, hostWith, PROJECT, request } from "./support/pure_harness.ts";

const RUNS = { seed: 20270104, numRuns: 400 };
const NAMES = ["secret.txt", "src/main.ts", "my notes.md", ".env", "a@b.txt", "Makefile"];
const OTHER = resolve("/other");
const host = hostWith({
  ...Object.fromEntries(NAMES.map((name) => [join(PROJECT, name), ""])),
  [join(OTHER, "far.txt")]: "",
  [join(HOME, "own.txt")]: "",
});

function found(prompt: string, rules?: MentionRules, addDirs: string[] = []): string[] {
  return findMentions(prompt, request({ addDirs }), host, rules).found;
}

const run = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
const noise = run(..."@@\\\"'`()[]{},;!?.:# \nx1");

Deno.test("mentions: a path is found whatever surrounds it", async () => {
  const mention = fc.tuple(
    fc.constantFrom(...NAMES).map((name) => name.replace(" ", "\\ ")),
    fc.constantFrom("", "", ":12", ":3:4-9", "#L5-L7"),
    fc.constantFrom(..." \n,;!?()[]{}\"'`", ". "),
  ).map((parts) => `@${parts.join("")}`);
  // A backslash would escape the @, and one that is open would take the mention for its own.
  const before = fc.tuple(noise, fc.constantFrom(" ", "\n", ",", "(", " \\@x", " word"))
    .map(([text, end]) => `${text}x${end}`);
  await fc.assert(
    fc.property(before, mention, noise, (head, path, tail) => found(head + path + tail).length > 0),
    RUNS,
  );
});

Deno.test("mentions: a path is found among the words and punctuation of a quoted mention", async () => {
  const wrapping = run(..."()[]{}',;!.");
  await fc.assert(
    fc.property(wrapping, wrapping, fc.constantFrom("", ":7"), (open, close, line) => {
      return found(`@"FAIL in ${open}src/main.ts${line}${close} today"`).includes("src/main.ts");
    }),
    RUNS,
  );
});

Deno.test("mentions: any text is taken, and nothing is found where nothing exists", async () => {
  const prompts = fc.array(
    fc.oneof(noise, fc.string({ unit: "binary" }), run("/", "..", "~", "\0")),
  );
  await fc.assert(
    fc.property(prompts, fc.boolean(), (parts, confined) => {
      const mentions = findMentions(parts.join("@"), request(), hostWith(), { confined });
      assert.deepEqual(mentions, { found: [] });
    }),
    { ...RUNS, numRuns: 150 },
  );
});

Deno.test("mentions: addresses, scopes, decorators and hunk headers name nothing", () => {
  assert.deepEqual(found("me@example.com @std/path @Override @@ -1,2 +1,2 @@ secret.txt"), []);
  assert.deepEqual(found('read @"my notes.md"'), ["my notes.md"]);
});

Deno.test("mentions: the rules decide whether folders and outside paths count", () => {
  assert.deepEqual([found("@src"), found("@src", { filesOnly: true })], [["src"], []]);
  const outside = "@../other/far.txt @~/own.txt";
  assert.deepEqual(found(outside), ["../other/far.txt", "~/own.txt"]);
  assert.deepEqual(found(outside, { confined: true }), []);
  assert.deepEqual(found("@far.txt", { confined: true }, [OTHER]), ["far.txt"]);
});

Deno.test("mentions: an advisor refuses what the other modes warn of", () => {
  const vet = (prompt: string, mode: "advisor" | "agent") =>
    vetMentions(prompt, request({ mode }), host);
  assert.match(vet("see @secret.txt.", "advisor").refusal!, /^would attach "@secret.txt" to/);
  assert.deepEqual(vet("see @secret.txt.", "agent"), {
    warnings: ['The CLI attaches what the prompt names with "@secret.txt"'],
  });
  assert.deepEqual(vet("see @missing.txt", "advisor"), {});
});

Deno.test("mentions: an advisor refuses a prompt that could not be checked", () => {
  const advisor = request({ mode: "advisor" });
  const locked: Host = { ...host, realPath: () => assert.fail("no permission") };
  assert.match(vetMentions("@secret.txt", advisor, locked).refusal!, /no permission$/);
  const many = Array.from({ length: 2001 }, (_, index) => `@src/${index}`).join(" ");
  assert.match(vetMentions(many, advisor, host).refusal!, /over 2000 possible paths$/);
});

Deno.test("mentions: words that the project does not hold cost no look-up each", () => {
  const untouched: Host = { ...host, realPath: () => assert.fail("a look-up") };
  const many = Array.from({ length: 2500 }, (_, index) => `@user${index}`).join(" ");
  assert.deepEqual(findMentions(many, request(), untouched), { found: [] });
});
