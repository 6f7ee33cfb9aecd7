// The npm package as its users meet it, with real CLIs and no Deno.
import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import * as esbuild from "esbuild";
import manifest from "../../deno.json" with { type: "json" };
import { CLIS } from "../../scripts/clis.ts";
import { ended } from "../support/host.ts";
import { request } from "../support/pure_harness.ts";
import { brood, delta, final, say, sleeper, tempDir, until } from "../support/stand_in.ts";
import { answering, COMMAND, PATH, PROJECT, run, RUNTIMES, start } from "./support.ts";

/** esbuild and the MCP client each end their process or timer a little late. */
const test = (name, fn) => Deno.test({ name, fn, sanitizeOps: false, sanitizeResources: false });

const IDS = ["claude", "codex"];
const ANSWER = "Scripted answer";
const USED = `${ANSWER}\n${ANSWER}\n${ANSWER}\nrefused\nend true\n`;
/** Between them, these use a rig, a stop and both programs that `verify` writes. */
const CASES = "answers:readOnly,timeout:agent,write-by-mcp:agent";

const TYPESCRIPT = join(CLIS, "typescript", "node_modules");
const MAIN = join(PROJECT, "main.js");

const consumer = Deno.readTextFileSync(join(import.meta.dirname, "consumer.ts"));
const { code } = await esbuild.transform(consumer, { loader: "ts" }).finally(() => esbuild.stop());
writeFileSync(join(PROJECT, "consumer.ts"), consumer);
writeFileSync(MAIN, `${code}\nuse(...process.argv.slice(2));\n`);

test("a strict TypeScript consumer compiles, with Node's types and with none", async () => {
  const strict = [
    "--strict",
    "--noEmit",
    "--module",
    "nodenext",
    "--target",
    "es2023",
    "consumer.ts",
  ];
  const tsc = (...flags) => run(join(TYPESCRIPT, ".bin", "tsc"), [...strict, ...flags]);
  await tsc("--lib", "es2023", "--types", "node", "--typeRoots", join(TYPESCRIPT, "@types"));
  await tsc("--lib", "es2023,dom,esnext.disposable");
});

test("the command starts by itself, and the package needs no test dependency", async () => {
  assert.equal((await run(COMMAND, ["--version"])).stdout, `${manifest.version}\n`);
  const lock = Deno.readTextFileSync(join(PROJECT, "package-lock.json"));
  assert.doesNotMatch(
    lock,
    /node_modules\/(esbuild|fast-check|@modelcontextprotocol\/(sdk|client))"/,
  );
  await assert.rejects(run("sh", ["-c", "command -v deno"]));
});

test("Deno runs the npm package too", async () => {
  await using claude = await answering("claude", ANSWER);
  const { stdout } = await run(Deno.execPath(), ["run", "-qA", MAIN, "claude"], claude.inside);
  assert.equal(stdout, USED);
});

for (const [name, runtime] of Object.entries(RUNTIMES)) {
  for (const id of IDS) {
    test(`${name}: ${id} answers through the library, the command and MCP`, async () => {
      await using cli = await answering(id, ANSWER);
      assert.equal((await run(runtime, [MAIN, id], cli.inside)).stdout, USED);
      const { stdout } = await run(runtime, [COMMAND, "run", id, "--read-only", "Hi"], cli.inside);
      assert.equal(stdout, `${ANSWER}\n`);

      const client = new Client({ name: "test", version: "1" });
      const server = { command: runtime, args: [COMMAND, "mcp"], cwd: cli.inside.cwd };
      await client.connect(new StdioClientTransport({ ...server, env: { ...cli.env, PATH } }));
      const call = { name: "harnesses_run", arguments: { id, prompt: "Hi", readOnly: true } };
      const { structuredContent } = await client.callTool(call).finally(() => client.close());
      assert.equal(structuredContent.text, ANSWER);
    });
  }

  test(`${name}: verify passes, and records`, async () => {
    using dir = tempDir();
    const verify = (...args) => run(runtime, [COMMAND, "verify", ...args]);
    assert.match((await verify(IDS.join(), "--cases", CASES)).stdout, / [1-9]\d* passed, 0 failed/);
    await verify("claude", "--cases", "answers:advisor", "--record", dir.path);
    const { runs } = JSON.parse(dir.read("claude/answers.advisor.json"));
    assert.ok(runs.some(({ steps }) => steps.some(({ stdout }) => stdout?.includes('"result"'))));
  });

  test(`${name}: the command's pipes, schema and signals work`, async () => {
    using dir = tempDir();
    const command = (script, ...flags) => [
      ...[COMMAND, "run", "claude", "--binary", dir.program("claude", script), ...flags],
    ];
    const line = JSON.stringify(delta("x".repeat(1000)));
    const long = command(`yes '${line}' | head -n 5000; ${say(final(""))}`);
    const piped = (pipeline, args) =>
      run("sh", ["-c", `echo Hi | "$@" | ${pipeline}`, "sh", runtime, ...args]);
    assert.equal(Number((await piped("(sleep 1; wc -c)", long)).stdout), 5_000_001);
    assert.deepEqual(await piped("head -c 1", long), { stdout: "x", stderr: "" });

    const schema = '{"type":"object","properties":{"a":{"type":"string","pattern":"^b+$"}}}';
    const answer = final('{"a":"b"}', { structured_output: { a: "b" } });
    const { stdout } = await run(runtime, command(say(answer), "--schema", schema, "Hi"));
    assert.deepEqual(JSON.parse(stdout), { a: "b" });

    const child = sleeper();
    const host = start(
      runtime,
      command(`${say(delta("so far"))}; ${brood(child.command)} wait`, "Hi"),
    );
    await child.started(4);
    host.kill("SIGINT");
    const stopped = await ended(host);
    assert.deepEqual([stopped.code, stopped.stdout, await child.count()], [130, "so far\n", 0]);
  });
}

async function bundled(entry, options) {
  const squeezed = { bundle: true, minify: true, keepNames: true, platform: "node" };
  const { warnings } = await esbuild.build({ entryPoints: [entry], ...squeezed, ...options })
    .finally(() => esbuild.stop());
  assert.deepEqual(warnings, []);
}

test("a bundler changes none of the code that is handed to a CLI", async () => {
  using dir = tempDir();
  const entry = join(PROJECT, "prepares.js");
  writeFileSync(
    entry,
    `import { listHarnesses } from "@agntn/harnesses";
    const nothing = () => undefined;
    const host = { env: nothing, home: nothing, read: nothing, list: () => [], realPath: (path) => path };
    for (const { id, definition } of listHarnesses()) {
      for (const dialect of [definition, definition.live]) {
        for (const mode of Object.keys(dialect?.modes ?? {})) {
          const request = { ...${JSON.stringify(request())}, mode };
          console.log(id, mode, JSON.stringify(dialect.prepare?.(request, host)));
        }
      }
    }`,
  );
  await bundled(entry, { outfile: dir.at("app.cjs"), target: "es2017" });
  const lines = async (runtime, file) => (await run(runtime, [file])).stdout.split("\n");
  const plain = await lines(RUNTIMES["Node 22"], entry);
  assert.ok(plain.some((line) => line.includes("--import=")));
  for (const runtime of [RUNTIMES["Node 22"], RUNTIMES.Bun]) {
    const changed = (await lines(runtime, dir.at("app.cjs"))).filter((line) =>
      !plain.includes(line)
    );
    assert.deepEqual(changed.map((line) => line.slice(0, 40)), []);
  }
});

for (const format of ["esm", "cjs"]) {
  test(`an esbuild bundle in ${format} answers, and cleans up after SIGKILL`, async () => {
    using dir = tempDir();
    const outfile = dir.at(format === "esm" ? "app.mjs" : "app.cjs");
    await bundled(MAIN, { outfile, format });
    await using claude = await answering("claude", ANSWER);
    for (const runtime of [RUNTIMES["Node 22"], RUNTIMES.Bun]) {
      assert.equal((await run(runtime, [outfile, "claude"], claude.inside)).stdout, USED);

      const child = sleeper();
      const binary = dir.program("stalls", `${brood(child.command)} wait`);
      using temp = tempDir();
      const env = { ...claude.env, TMPDIR: temp.path };
      const host = start(runtime, [outfile, "claude", binary], { ...claude.inside, env });
      await child.started(4);
      assert.equal(readdirSync(temp.path).length, 1);
      host.kill("SIGKILL");
      await ended(host);
      await child.gone();
      await until(() => readdirSync(temp.path).length === 0, "the private files are gone");
    }
  });
}
