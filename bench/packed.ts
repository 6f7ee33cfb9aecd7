// Our side of the rows on Node, from the installed npm package, and their floors.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import process from "node:process";
import { text } from "node:stream/consumers";
import type { Environment, Harness, InvokeOptions } from "../mod.ts";
import { libraryTrials, readySpawn } from "./library.ts";
import { ANSWERED, PROMPT, serve, timed } from "./worker.ts";

const installed = createRequire(new URL("../.clis/packed/package.json", import.meta.url));
const getHarness: (id: string) => Harness = installed("@agntn/harnesses").getHarness;

await serve({
  ...libraryTrials(getHarness),

  async bare(id: string, options: InvokeOptions, program: { target: string; env?: Environment }) {
    using ready = readySpawn(getHarness(id).buildInvocation(PROMPT, options)!, program.env);
    return await timed(async () => {
      const env = { ...process.env, ...ready.env };
      const child = spawn(program.target, ready.args, { cwd: ready.cwd, env });
      child.stdin.end(ready.stdin);
      const [stdout] = await Promise.all([
        text(child.stdout),
        text(child.stderr),
        once(child, "exit"),
      ]);
      return stdout;
    }, ANSWERED);
  },

  /** As a fresh process times it. */
  imports(name: string, cwd: string): Promise<number> {
    const code = `const began = performance.now(); await import("${name}");
      process.stdout.write(String(performance.now() - began));`;
    const args = ["--input-type=module", "-e", code];
    return Promise.resolve(Number(execFileSync(process.execPath, args, { cwd, encoding: "utf8" })));
  },
});
