// Which programs a CLI can find by name, and which version of it is checked.
import assert from "node:assert/strict";
import { done, reporter, text } from "./support/reports.ts";
import { posixTest, say, tempDir } from "./support/stand_in.ts";

posixTest("a restricted CLI's PATH has nothing relative, and nothing of the project's", () => {
  using dir = tempDir();
  for (const name of ["repo/.git/HEAD", "repo/sub/a", "repo/bin/git"]) dir.write(name, "");
  Deno.symlinkSync(dir.at("repo", "bin"), dir.at("linked"));
  const PATH = [".", "", "bin", dir.at("repo", "bin"), dir.at("linked"), "/usr/bin"].join(":");
  const pathFor = (HOME, options) =>
    reporter().buildInvocation("x", { cwd: dir.at("repo", "sub"), env: { PATH, HOME }, ...options })
      .env.PATH;
  assert.equal(pathFor(dir.path), "/usr/bin");
  assert.equal(pathFor(dir.at("repo")), PATH.replace(".::bin:", ""));
  assert.equal(pathFor(dir.path, { tools: true }), PATH);
});

posixTest("the version that is checked is the one that a shim picks in the project", async () => {
  using dir = tempDir();
  const script = `[ "$1" = --version ] && exec cat version; ${say(text("ok"), done())}`;
  const binary = dir.write("shim", `#!/bin/sh\n${script}\n`, 0o755);
  const harness = reporter("", { modes: { advisor: { args: [], minVersion: "2.0.0" } } });
  const outcome = async (version) => {
    dir.write(`${version}/version`, version);
    return (await harness.invoke("x", { binary, cwd: dir.at(version) })).error?.kind;
  };
  assert.deepEqual([await outcome("2.1.0"), await outcome("1.9.0")], [undefined, "mode"]);
});
