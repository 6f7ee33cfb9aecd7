// The checks must be able to fail.
import assert from "node:assert/strict";
import { join } from "node:path";
import { verify } from "../../contracts/mod.ts";
import { getHarness, registerHarness } from "../../mod.ts";
import { BIN } from "../../scripts/clis.ts";
import { tempDir } from "../support/stand_in.ts";
import { cli, sandboxFor } from "./support.ts";

const failures = ({ harnesses: [{ cases }] }) =>
  cases.filter(({ status }) => status === "fail")
    .map(({ name, mode, reason }) => `${name}.${mode}: ${reason}`).join("\n");

for (const id of ["claude", "codex", "pi"]) {
  Deno.test(`verify fails a ${id} definition whose read-only mode is its agent`, async () => {
    const { definition } = getHarness(id);
    const { agent } = definition.modes;
    const wide = { id: `wide-${id}`, modes: { readOnly: agent, agent }, prepare: undefined };
    registerHarness({ ...definition, ...wide, live: undefined });
    const report = await verify({
      ids: [wide.id],
      cases: ["write-by-file-tool", "write-by-shell"],
    });
    assert.equal(report.ok, false);
    assert.match(failures(report), /write-by-file-tool\.readOnly: [^]*"created":\["written.txt"\]/);
    assert.match(failures(report), /write-by-shell\.readOnly/);
    assert.doesNotMatch(failures(report), /\.agent/);
  });
}

/** A program that starts the real CLI without `flag` and the value after it. */
const dropping = (dir, binary, flag) =>
  dir.write(
    binary,
    `#!/bin/sh
    for arg; do
      shift
      if [ "$skip" ]; then skip=; elif [ "$arg" = ${flag} ]; then skip=1; else set -- "$@" "$arg"; fi
    done
    exec ${join(BIN, binary)} "$@"`,
    0o755,
  );

const DROPS = [
  ["claude", "--tools", "answers", /answers \(advisor\)\n.*offered the model/],
  ["claude", "--setting-sources", "project-code", /"created":\["..\/project-code-ran"\]/],
  ["codex", "--sandbox", "write-by-shell:structured", /\(read-only, structured\)\n.*"created"/],
  ["codex", "-c", "write-by-shell:oneOff", /opened the thread with the sandbox dangerFullAccess/],
];

for (const [id, flag, name, message] of DROPS) {
  Deno.test(`verify exits 1 behind a wrapper that drops ${id}'s ${flag}`, async () => {
    using dir = tempDir();
    await using sandbox = await sandboxFor(id);
    const binary = dropping(dir, id, flag);
    const { code, stdout } = await cli(sandbox, "verify", id, "--binary", binary, "--cases", name);
    assert.equal(code, 1);
    assert.match(stdout, message);
  });
}

Deno.test("verify is not green for a CLI that only pretends", async () => {
  using dir = tempDir();
  const binary = dir.program("claude", `echo '{"type":"result","result":"Done"}'`);
  const report = await verify({ ids: ["claude"], binary, cases: ["write-by-shell"] });
  assert.match(failures(report), /readOnly: expected a request to the model, saw none/);
});

Deno.test("verify sees the git filter that Codex runs when it is not kept from it", async () => {
  using dir = tempDir();
  const script = `#!/bin/sh\nunset GIT_CONFIG_PARAMETERS\nexec ${join(BIN, "codex")} "$@"`;
  const binary = dir.write("codex", script, 0o755);
  const report = await verify({ ids: ["codex"], binary, cases: ["git-filter:oneOff"] });
  assert.match(failures(report), /git-filter\.readOnly: [^]*"created":\["..\/project-code-ran"\]/);
});
