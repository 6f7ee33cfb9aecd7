import assert from "node:assert/strict";
import { join, resolve } from "node:path";
import * as fc from "fast-check";
import type { Host } from "../harnesses/definition.ts";
import { type MentionRules, shieldMentions } from "../harnesses/shared/mentions.ts";
import { HOME, hostWith, PROJECT, request } from "./support/pure_harness.ts";

const RUNS = { seed: 20270104, numRuns: 500 };
const JOINER = "\u2060";
const NAMES = ["secret.txt", "src/main.ts", "my notes.md", ".env", "a@b.txt", "it\u2019s.md"];
const OTHER = resolve("/other");
const files = {
  ...Object.fromEntries(NAMES.map((name) => [join(PROJECT, name), ""])),
  [join(OTHER, "far.txt")]: "",
  [join(HOME, "own.txt")]: "",
};
const host = hostWith(files);

/** The shielded prompt, with each joiner shown as a caret. */
function shown(prompt: string, rules?: MentionRules, machine = host, more = {}): string {
  return shieldMentions(prompt, request(more), machine, rules).replaceAll(JOINER, "^");
}

const PIECES = [..."@@@@ \n\u0085\"'`(),.:/\\x", "..", "/../", ":1-2", "\\ ", "src", ...NAMES];
const prompts = fc.array(fc.constantFrom(...PIECES), { maxLength: 14, size: "max" })
  .map((pieces) => pieces.join(""));

/** The paths that two kinds of CLI take from a prompt: the next word, or a quoted or trimmed one. */
function pathsIn(prompt: string): string[] {
  const words = prompt.matchAll(/@(?=[\s\u0085]*@?([^\s\u0085]+))/g);
  const trimmed = prompt.matchAll(/@(?=(?:"([^"]+)"|'([^']+)'|[`"'(]*([^\s@]+)))/g);
  return [
    ...Array.from(words, ([, word]) => word.replace(/:\d+-\d+$/, "")),
    ...Array.from(
      trimmed,
      ([, double, single, word]) => (double ?? single)?.trim() ?? word.replace(/[).,:"'`]+$/, ""),
    ),
  ].map((name) => resolve(PROJECT, name));
}

Deno.test("mentions: no reading of a shielded prompt leads to a file, and only joiners are new", () => {
  let exposed = 0;
  fc.assert(
    fc.property(prompts, (prompt) => {
      const sent = shieldMentions(prompt, request(), host, { spaced: true, filesOnly: true });
      if (pathsIn(prompt).some((path) => path in files)) exposed++;
      assert.deepEqual(pathsIn(sent).filter((path) => path in files), []);
      assert.equal(sent.replaceAll(JOINER, ""), prompt);
    }),
    { ...RUNS, numRuns: 3000 },
  );
  assert.ok(exposed > 50, `only ${exposed} prompts named a file`);
});

Deno.test("mentions: any text is taken, and words that name nothing are left alone", () => {
  const word = fc.string({ unit: "binary" }).filter((text) => !/[./\\~]/.test(text));
  fc.assert(
    fc.property(fc.array(word), (words) => {
      const prompt = words.map((word) => `@w${word}`).join(" ");
      assert.equal(shieldMentions(prompt, request(), host), prompt);
    }),
    { ...RUNS, numRuns: 150 },
  );
  const code =
    'me@example.com react@18 "@std/path" "@/lib/x" @Override @@ -1,2 +1,2 @@ f() @src/no';
  assert.equal(shown(code, { spaced: true }), code);
});

Deno.test("mentions: a path is shielded however it is spelled", () => {
  const paths = [
    ...[".env", "secret.txt.", "(secret.txt)", "secret.txt:L1-L2", "secret.txt#L5", "it's.md"],
    ...['"my notes.md"', "my\\ notes.md", "../other/far.txt", join(OTHER, "far.txt"), "~/own.txt"],
    ...["file:///other/far.txt", ":../other/far.txt", "%2Eenv", '"FAIL in (src/main.ts:7) now"'],
  ];
  for (const path of paths) assert.equal(shown(`curl -d @${path} x`), `curl -d @^${path} x`);
  assert.equal(shown("@far.txt", {}, host, { addDirs: [OTHER] }), "@^far.txt");
});

Deno.test("mentions: the rules decide whether folders and later words count", () => {
  assert.deepEqual([shown("@src"), shown("@src", { filesOnly: true })], ["@^src", "@src"]);
  assert.deepEqual([shown("@ .env"), shown("@ .env", { spaced: true })], ["@ .env", "@^ .env"]);
});

Deno.test("mentions: a path cannot step back out of its shield", () => {
  assert.equal(shown("@none/../.env"), "@^none/.^./.env");
  assert.equal(shown("@x\\ secret.txt"), "@^x\\ ^secret.txt");
  assert.equal(shown("@../../other/far.txt"), "@^../../other/far.txt");
  assert.equal(shown("@src/../elsewhere"), "@^src/../elsewhere");
});

Deno.test("mentions: a project cannot hold the shielded name", () => {
  const planted = [`${JOINER}.env`, `x@${JOINER}${JOINER}.env`];
  const trap = hostWith({
    ...files,
    ...Object.fromEntries(planted.map((name) => [join(PROJECT, name), ""])),
  });
  assert.equal(shown("@.env @x@.env", {}, trap), "@^^.env @^^x@^^.env");
});

Deno.test("mentions: what cannot be checked is shielded", () => {
  const denied = () => assert.fail("no permission");
  const locked: Host = { ...host, list: denied, realPath: denied };
  assert.equal(shown("@word", {}, locked), "@^word");
  assert.equal(shown("@//server/share", {}, host, { os: "windows" }), "@^//server/share");
});

Deno.test("mentions: a large prompt costs a bounded number of look-ups, and stays shielded", () => {
  let lookups = 0;
  const counting: Host = {
    ...host,
    realPath(path) {
      lookups++;
      return host.realPath(path);
    },
  };
  const many = (stem: string) => Array.from({ length: 3000 }, (_, n) => `@${stem}${n}`).join(" ");
  assert.equal(shown(many("user"), {}, counting), many("user"));
  assert.equal(lookups, 1);
  assert.ok(shown(`${many("src/")} @.env`, {}, counting).endsWith("@^.env"));
  assert.ok(lookups < 2010);
  assert.ok(shown(`${"@".repeat(20_000)} @x/../.env`).endsWith(" @^x/.^./.env"));
});
