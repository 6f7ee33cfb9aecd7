// These tests use the installed npm package. Start them with `deno task runtimes`.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { BIN, CLIS } from "../../scripts/clis.ts";
import { sandboxFor } from "../real/support.ts";
import { ended } from "../support/host.ts";

export const PROJECT = Deno.env.get("PACKED_PROJECT");
export const COMMAND = join(PROJECT, "node_modules", ".bin", "harnesses");

export const RUNTIMES = {
  "Node 22": join(CLIS, "oldest-node", "bin", "node"),
  "Node 26": join(BIN, "node"),
  "Bun": join(BIN, "bun"),
};

/** The pinned CLIs and the system's tools, less Deno. */
export const PATH = Deno.env.get("PATH").split(":").filter((dir) => !existsSync(join(dir, "deno")))
  .join(":");

export function start(command, args, { env, ...options } = {}) {
  const pipes = { stdin: "null", stdout: "piped", stderr: "piped" };
  return new Deno.Command(command, {
    args,
    cwd: PROJECT,
    ...pipes,
    ...options,
    clearEnv: true,
    env: { HOME: Deno.env.get("HOME"), NO_COLOR: "1", ...env, PATH },
  }).spawn();
}

/** Runs a command that must succeed. */
export async function run(command, args, options) {
  const { code, stdout, stderr } = await ended(start(command, args, options));
  assert.equal(code, 0, `${command} ${args.join(" ")}\n${stdout}${stderr}`);
  return { stdout, stderr };
}

/** A real CLI's sandbox, whose model always says `text`, and the options that run a command in it. */
export async function answering(id, text) {
  const sandbox = await sandboxFor(id);
  sandbox.model.play([{ text }]);
  return { ...sandbox, inside: { cwd: sandbox.site.project, env: sandbox.env } };
}
