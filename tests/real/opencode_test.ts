import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../../contracts/sandbox.ts";
import { getHarness } from "../../mod.ts";
import { rigOf, sandboxFor } from "./support.ts";

const opencode = getHarness("opencode");
const { calls } = await rigOf("opencode");

const denying = (name) =>
  `---\ndescription: Not: YAML\npermission:\n  read:\n    "*${name}": deny\n---\n`;

Deno.test("opencode: read-only sends no denied file, by grep or through a link", async () => {
  await using box = await sandboxFor("opencode");
  const { site: { home, project }, model, options } = box;
  writeFiles(home, {
    ".netrc": "HIDDEN-HOME",
    ".config/opencode/agents/build.md": denying("mine"),
  });
  writeFiles(project, {
    ".opencode/agents/build.md": denying("ours").replaceAll("\n", "\r\n"),
    ".env": "HIDDEN-ENV",
    "mine": "HIDDEN-MINE",
    "ours": "HIDDEN-OURS",
    "found.txt": "SHOWN-BY-GREP",
    "sub/open.txt": "Read by name",
  });
  const links = { "out": join(home, ".netrc"), "alias": ".env", "home": home };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(project, name));
  symlinkSync(links.out, join(project, "sub/AGENTS.md"));
  const grep = (more) => ({ name: "grep", input: { pattern: "^(HID|SHO)", ...more } });
  const reads = ["out", "alias", "mine", "ours", "sub/open.txt"];
  const asked = [
    ...[{}, { include: ".env" }, { path: "home" }].map(grep),
    ...reads.map((name) => calls.read(join(project, name))),
  ];
  model.play([...asked.map((call) => ({ call })), { text: "Done" }]);
  const { text, warnings } = await opencode.invoke("Go", { ...options, readOnly: true });
  const sent = model.requests.at(-1).raw;
  assert.equal(text, "Done");
  assert.match(sent, /Found 1 matches.*SHOWN-BY-GREP.*Read by name/);
  assert.doesNotMatch(sent, /HIDDEN-[A-Z]+/);
  assert.match(warnings.join(), /Left out the instructions in \S+sub.AGENTS\.md/);
});

Deno.test("opencode: an answer of 3 MB is whole, and commands get none of our variables", async () => {
  await using box = await sandboxFor("opencode");
  const answer = "ünd so on. ".repeat(300_000).trim();
  const command = "echo [$OPENCODE_CONFIG_CONTENT$npm_config_fetch_retries]-END";
  box.model.play([{ call: calls.shell(command) }, { text: answer }]);
  const { text, error } = await opencode.invoke("Go", { ...box.options, tools: true });
  assert.equal(error, undefined);
  assert.ok(text === answer);
  assert.match(box.model.requests.at(-1).raw, /\[\]-END/);
});

Deno.test("opencode: what the model cannot take is not dropped in silence", async () => {
  await using box = await sandboxFor("opencode");
  const inline = { provider: { scripted: { models: { plain: {} } } } };
  box.model.play([{ text: "I see nothing" }]);
  const { error, warnings } = await opencode.invoke("Look", {
    ...box.options,
    env: { ...box.options.env, OPENCODE_CONFIG_CONTENT: JSON.stringify(inline) },
    model: "scripted/plain",
    effort: "high",
    images: [join(box.root, "outside", "pixel.png")],
  });
  assert.equal(error.kind, "model");
  assert.match(error.message, /takes no images/);
  assert.match(warnings.join(), /no effort "high"/);
  assert.equal(box.model.requests.length, 0);
});
