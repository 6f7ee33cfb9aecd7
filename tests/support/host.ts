// Runs our own programs in a Deno process that can see no real CLI.
import { join } from "node:path";
import { findProgram } from "../../runner/process/resolve.ts";
import { denoDir } from "../../scripts/isolate.ts";
import { ROOT, tempDir } from "./stand_in.ts";

const TOOLS = "sh cat sleep ps kill setsid perl head yes tr env touch wc".split(" ");

export const moduleUrl = (path) => import.meta.resolve(`../../${path}`);

const DENO_DIR = denoDir();

/** A temporary home, whose `bin` is the whole PATH and holds only basic tools. */
export function machine() {
  const dir = tempDir();
  Deno.mkdirSync(dir.at("bin"));
  Deno.mkdirSync(dir.at("tmp"));
  for (const tool of TOOLS) {
    const path = findProgram(tool, { os: Deno.build.os, path: "/usr/bin:/bin" });
    if (path) Deno.symlinkSync(path, dir.at("bin", tool));
  }
  const env = {
    PATH: dir.at("bin"),
    HOME: dir.path,
    TMPDIR: dir.at("tmp"),
    DENO_DIR,
    DENO_NO_UPDATE_CHECK: "1",
  };
  const argv = (entry, flags = ["-A"]) => [
    ...["run", "--quiet", "--config", join(ROOT, "deno.json"), ...flags, entry],
  ];
  const spawn = (args, options = {}) =>
    new Deno.Command(Deno.execPath(), {
      args,
      cwd: dir.path,
      clearEnv: true,
      stdin: "null",
      stdout: "piped",
      stderr: "piped",
      ...options,
      env: { ...env, ...options.env },
    }).spawn();
  return {
    ...dir,
    env,
    argv,
    /** Puts a stand-in for a CLI on PATH. */
    install: (name, script, version) => dir.program(`bin/${name}`, script, version),
    /** Starts a program of the library's user. */
    host(source, { flags, ...options } = {}) {
      const head = `import * as lib from "${moduleUrl("mod.ts")}";\n`;
      return spawn(argv(dir.write("host.ts", head + source), flags), options);
    },
    start: (args, options) => spawn([...argv(join(ROOT, "cli.ts")), ...args], options),
    /** Runs the command line to its end. */
    cli(args, { input, ...options } = {}) {
      const child = this.start(args, { stdin: input === undefined ? "null" : "piped", ...options });
      if (input !== undefined) new Blob([input]).stream().pipeTo(child.stdin).catch(() => {});
      return ended(child);
    },
  };
}

export async function ended(child) {
  const { code, signal, stdout, stderr } = await child.output();
  const text = (bytes) => new TextDecoder().decode(bytes);
  return { code, signal, stdout: text(stdout), stderr: text(stderr) };
}
