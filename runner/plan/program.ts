// Finds the program for a definition, and explains a spawn that failed.
import { readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { HarnessDefinition } from "../../harnesses/definition.ts";
import { obj, parseJson, str } from "../../harnesses/shared/json.ts";
import type { DetectOptions, Environment } from "../../harnesses/types.ts";
import { codeOf, HarnessError, messageOf, show } from "../errors.ts";
import { childEnv } from "../process/environment.ts";
import { findProgram, resolvePath } from "../process/resolve.ts";
import { allowed, demand, isDenial } from "../runtime/permissions.ts";
import { SpawnFailure } from "../runtime/spawned.ts";
import { ARCH, OS } from "../runtime/system.ts";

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
    const manifest = obj(parseJson(readFileSync(join(dir, "package.json"), "utf8")));
    return { dir, version: str(manifest.version) };
  } catch { /* Not an npm install after all. */ }
}

export function locate(definition: HarnessDefinition, { binary, env }: DetectOptions): Program {
  const isPath = binary !== undefined && basename(binary) !== binary;
  const name = isPath ? resolvePath(binary) : binary ?? definition.binary;
  if (!allowed("run") || !allowed("read") || !allowed("env", "PATH")) {
    demand("run", name, `start ${definition.id}`);
    return { path: name, target: name };
  }
  const pathExt = OS === "windows" ? childEnv(env, "PATHEXT") : undefined;
  const lookup = { os: OS, path: childEnv(env, "PATH") ?? "", pathExt };
  const path = findProgram(name, lookup);
  // The spawn tells a missing file from one that cannot be run.
  if (path === undefined && isPath) return { path: name, target: name };
  if (path === undefined) throw notInstalled(definition, binary);

  const real = realpathSync.native(path);
  const { size, mtimeMs, ctimeMs } = statSync(real);
  const found = definition.package ? findPackage(definition.package, real) : undefined;
  const native = found && definition.native?.(found.dir, { os: OS, arch: ARCH });
  const target = native?.paths.find((candidate) => findProgram(candidate, lookup));
  return {
    path,
    target: target ?? path,
    env: target ? native?.env : undefined,
    stamp: `${real}:${size}:${mtimeMs}:${ctimeMs}`,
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
  const original = cause instanceof SpawnFailure ? cause.cause : cause;
  const fail = (why: string, reason: HarnessError["reason"] = "spawn") =>
    new HarnessError(reason, `Cannot start ${definition.id}: ${why}`, { code, cause: original });
  if (isDenial(cause)) return fail(message, "permission");
  if (code === "EMFILE" || code === "ENFILE") {
    return fail("too many open files; start fewer runs at once, or raise the limit (ulimit -n)");
  }
  if (!(cause instanceof SpawnFailure)) return fail(message);
  if (cause.cwdProblem) return fail(`the working directory ${show(cwd)} ${cause.cwdProblem}`);
  if (code === "EACCES") return fail(`${show(program.path)} is not an executable file`);
  if (code !== "ENOENT") return fail(message);
  if (program.stamp) return fail(`the interpreter that ${show(program.path)} names is missing`);
  return notInstalled(definition, program.path === definition.binary ? undefined : program.path);
}
