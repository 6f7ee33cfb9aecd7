// Finds the program for a definition, and explains a spawn that failed.
import { basename, dirname, join, resolve } from "node:path";
import type { HarnessDefinition } from "../../harnesses/definition.ts";
import { obj, parseJson, str } from "../../harnesses/shared/json.ts";
import type { DetectOptions, Environment } from "../../harnesses/types.ts";
import { codeOf, HarnessError, messageOf, show } from "../errors.ts";
import { childEnv } from "../process/environment.ts";
import { allowed, demand } from "../runtime/permissions.ts";
import { findProgram } from "../process/resolve.ts";

export interface Program {
  /** What was found, or the bare name when Deno has to look it up for us. */
  path: string;
  /** What to spawn, with the variables that a skipped launcher would have set. */
  target: string;
  env?: Environment;
  /** Changes when the program is replaced. Absent when it cannot be examined. */
  stamp?: string;
  /** The version in the manifest of the npm package that holds it. */
  packageVersion?: string;
}

function notInstalled({ id, binary, install }: HarnessDefinition, given?: string): HarnessError {
  const message = given === undefined
    ? `the binary ${show(binary)} is not on PATH${install ? `; install it with: ${install}` : ""}`
    : `the binary ${show(given)} does not exist`;
  return new HarnessError("not_installed", `Cannot start ${id}: ${message}`, { code: "ENOENT" });
}

/** The npm package `name` that holds `real`, or that a Windows shim at `real` stands for. */
function findPackage(name: string, real: string): { dir: string; version?: string } | undefined {
  const marker = join("node_modules", name, "/");
  const at = real.lastIndexOf(marker);
  if (at < 0 && !/\.cmd$/i.test(real)) return;
  const shims = dirname(real);
  const dir = at >= 0
    ? real.slice(0, at + marker.length - 1)
    : join(shims, basename(shims) === ".bin" ? ".." : "node_modules", name);
  try {
    const manifest = obj(parseJson(Deno.readTextFileSync(join(dir, "package.json"))));
    return { dir, version: str(manifest.version) };
  } catch { /* Not an npm install after all. */ }
}

export function locate(definition: HarnessDefinition, { binary, env }: DetectOptions): Program {
  const isPath = binary !== undefined && basename(binary) !== binary;
  const name = isPath ? resolve(binary) : binary ?? definition.binary;
  if (!allowed("run") || !allowed("read") || !allowed("env", "PATH")) {
    demand("run", name, `start ${definition.id}`);
    return { path: name, target: name };
  }
  const { os, arch } = Deno.build;
  const pathExt = os === "windows" ? childEnv(env, "PATHEXT") : undefined;
  const lookup = { os, path: childEnv(env, "PATH") ?? "", pathExt };
  const path = findProgram(name, lookup);
  // The spawn tells a missing file from one that cannot be run.
  if (path === undefined && isPath) return { path: name, target: name };
  if (path === undefined) throw notInstalled(definition, binary);

  const real = Deno.realPathSync(path);
  const { size, mtime, ctime } = Deno.statSync(real);
  const found = definition.package ? findPackage(definition.package, real) : undefined;
  const native = found && definition.native?.(found.dir, { os, arch });
  const target = native?.paths.find((candidate) => findProgram(candidate, lookup));
  return {
    path,
    target: target ?? path,
    env: target ? native?.env : undefined,
    stamp: `${real}:${size}:${mtime?.getTime()}:${ctime?.getTime()}`,
    packageVersion: definition.probeVersion ? undefined : found?.version,
  };
}

export function spawnError(
  cause: unknown,
  { definition, program, cwd }: { definition: HarnessDefinition; program: Program; cwd: string },
): HarnessError {
  if (cause instanceof HarnessError) return cause;
  const code = codeOf(cause);
  const message = messageOf(cause);
  const fail = (why: string, reason: HarnessError["reason"] = "spawn") =>
    new HarnessError(reason, `Cannot start ${definition.id}: ${why}`, { code, cause });
  if (/No such cwd/.test(message)) return fail(`the working directory ${show(cwd)} does not exist`);
  if (/cwd is not a dir/.test(message)) {
    return fail(`the working directory ${show(cwd)} is not a directory`);
  }
  if (cause instanceof Deno.errors.NotCapable) return fail(message, "permission");
  if (code === "EMFILE" || code === "ENFILE") {
    return fail("too many open files; start fewer runs at once, or raise the limit (ulimit -n)");
  }
  if (!message.startsWith("Failed to spawn")) return fail(message);
  if (code === "EACCES") return fail(`${show(program.path)} is not an executable file`);
  if (code !== "ENOENT") return fail(message);
  if (program.stamp) return fail(`the interpreter that ${show(program.path)} names is missing`);
  return notInstalled(definition, program.path === definition.binary ? undefined : program.path);
}
