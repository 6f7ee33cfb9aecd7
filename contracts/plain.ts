// Runs a CLI's plain command, whose output a result's `stdout` must equal.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Rig } from "../harnesses/rig.ts";
import type { InvokeOptions } from "../harnesses/types.ts";
import { Harness } from "../runner/harness.ts";
import { removeDir } from "./files.ts";

/** It goes through the same runner, as a definition with no parser. */
export async function plainOutput(
  { harness, rig }: { harness: Harness; rig: Rig },
  prompt: string,
  options: InvokeOptions,
): Promise<string> {
  const invocation = harness.buildInvocation(prompt, options)!;
  const plain = new Harness({
    ...harness.definition,
    format: [],
    flags: {},
    modes: { agent: { args: [] } },
    prompt: undefined,
    parser: undefined,
    stdin: undefined,
    prepare: undefined,
    live: undefined,
  });
  const made: (string | undefined)[] = [];
  try {
    for (const [path, text] of Object.entries(invocation.files ?? {})) {
      made.push(mkdirSync(dirname(path), { recursive: true }));
      writeFileSync(path, text);
    }
    if (invocation.cwd) made.push(mkdirSync(invocation.cwd, { recursive: true }));
    const { binary, signal, timeoutMs } = options;
    const { stdout } = await plain.invoke(prompt, {
      tools: true,
      extraArgs: rig.plain(invocation.args),
      cwd: invocation.cwd ?? options.cwd,
      env: invocation.env,
      binary,
      signal,
      timeoutMs,
    });
    return stdout;
  } finally {
    for (const dir of made) {
      if (dir) await removeDir(dir);
    }
  }
}
