// Each way of getting the package, from outside the checkout.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import manifest from "../../deno.json" with { type: "json" };
import { ROOT } from "../../scripts/clis.ts";
import { ended } from "../support/host.ts";
import { brood, sleeper, tempDir } from "../support/stand_in.ts";
import { sandboxFor } from "./support.ts";

/** Between them, these use the cases, the rig, the MCP probe and a second CLI process. */
const CASES = ["answers", "write-by-mcp"];

function start(command, args, options) {
  const pipes = { stdin: "null", stdout: "piped", stderr: "piped" };
  return new Deno.Command(command, { args, ...pipes, ...options }).spawn();
}

async function run(command, args, options) {
  const { code, stdout, stderr } = await ended(start(command, args, options));
  assert.equal(code, 0, `${command} ${args.join(" ")}\n${stdout}${stderr}`);
  return { stdout, stderr };
}

function otherProject(config) {
  const project = tempDir();
  project.write("deno.json", JSON.stringify(config));
  return project;
}

/** Runs a project that imports the package's four entries by `specifierOf`. */
async function useLibrary(project, specifierOf) {
  await using sandbox = await sandboxFor("claude");
  sandbox.model.play([{ text: "Scripted answer" }]);
  const options = { cwd: project.path, env: sandbox.env, clearEnv: true };
  const library = `import { getHarness } from "${specifierOf(".")}";\n`;
  project.write(
    "main.ts",
    `${library}import { verify } from "${specifierOf("./contracts")}";
    import { main } from "${specifierOf("./cli")}";
    import { serve } from "${specifierOf("./mcp")}";
    console.log((await getHarness("claude").invoke("Hello", { schema: {} })).text, typeof serve);
    console.log((await verify({ ids: ["claude"], cases: ${JSON.stringify(CASES)} })).ok);
    await main(["--version"]);`,
  );
  const { stdout } = await run("deno", ["run", "-qA", "main.ts"], options);
  assert.equal(stdout, `Scripted answer function\ntrue\n${manifest.version}\n`);

  // Cleanup after the host's death loads a module of its own.
  const child = sleeper();
  const binary = project.program("stalls", `${brood(child.command)} wait`);
  project.write(
    "dies.ts",
    `${library}await getHarness("claude").invoke("x", { binary: "${binary}" });`,
  );
  const host = start("deno", ["run", "-qA", "dies.ts"], options);
  await child.started(4);
  host.kill("SIGKILL");
  await ended(host);
  await child.gone();
}

Deno.test("deno install -g from a clone gives a working command", async () => {
  using dir = tempDir();
  await run("git", ["clone", "--quiet", `file://${ROOT}`, dir.at("clone")], {
    env: { GIT_CONFIG_GLOBAL: dir.write("gitconfig", "[safe]\ndirectory = *\n") },
  });
  const install = /^deno (install -g .*)$/m.exec(Deno.readTextFileSync(`${ROOT}/README.md`))[1];
  const env = { DENO_INSTALL_ROOT: dir.path };
  await run("deno", install.split(" "), { cwd: dir.at("clone"), env });
  await using sandbox = await sandboxFor("claude");
  sandbox.model.play([{ text: "Scripted answer" }]);
  const options = { cwd: sandbox.site.project, env: sandbox.env, clearEnv: true };
  const harnesses = async (...args) =>
    (await run(dir.at("bin", "harnesses"), args, options)).stdout;
  assert.equal(await harnesses("run", "claude", "Hello"), "Scripted answer\n");
  assert.match(await harnesses("verify", "claude", "--cases", CASES.join()), /6 passed, 0 failed/);
});

Deno.test("another project can link the clone", async () => {
  using project = otherProject({ links: [ROOT] });
  await useLibrary(project, (entry) => manifest.name + entry.slice(1));
});

Deno.test("the published files work when they come from a server", async () => {
  const { stderr } = await run("deno", ["publish", "--dry-run", "--allow-dirty"], { cwd: ROOT });
  const published = new Set(stderr.match(/file:\/\/\S+/g).map((url) => fileURLToPath(url)));
  const prefix = `/${crypto.randomUUID()}`;
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url }) => {
    const path = ROOT + new URL(url).pathname.slice(prefix.length);
    return published.has(path)
      ? new Response(Deno.readFileSync(path))
      : new Response("", { status: 404 });
  });
  // A registry writes these into the sources when it takes them.
  using project = otherProject({ imports: manifest.imports });
  const origin = `http://127.0.0.1:${server.addr.port}${prefix}`;
  await useLibrary(project, (entry) => origin + manifest.exports[entry].slice(1));
});
