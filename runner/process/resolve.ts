import { statSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { codeOf, messageOf, refuse, show } from "../errors.ts";

export interface Lookup {
  os: string;
  path: string;
  /** Windows only: the extensions that make a file a program. */
  pathExt?: string;
}

/** Makes a path absolute. Refuses a relative one once the program's own directory is gone. */
export function resolvePath(path: string): string {
  if (isAbsolute(path)) return resolve(path);
  try {
    return resolve(process.cwd(), path);
  } catch (error) {
    const gone = codeOf(error) === "ENOENT";
    const why = gone ? "no longer exists" : `cannot be read (${messageOf(error)})`;
    refuse(
      `Cannot resolve ${show(path)}: the program's working directory ${why}; ` +
        "change to another, or give cwd and other paths as absolute ones",
    );
  }
}

function isProgram(path: string, windows: boolean): boolean {
  try {
    const info = statSync(path, { throwIfNoEntry: false });
    return info !== undefined && info.isFile() && (windows || (info.mode & 0o111) !== 0);
  } catch {
    return false;
  }
}

/**
 * Finds a program by name or absolute path, for detection and for the spawn alike. Relative PATH
 * entries are skipped, since they would run a program out of the project. On Windows only PATHEXT
 * names count, so npm's extensionless sh shim is never picked.
 */
export function findProgram(name: string, { os, path, pathExt }: Lookup): string | undefined {
  const windows = os === "windows";
  const extensions = (pathExt ?? ".COM;.EXE;.BAT;.CMD").toLowerCase().split(";").filter(Boolean);
  const suffixes = !windows || extensions.some((end) => name.toLowerCase().endsWith(end))
    ? [""]
    : extensions;
  const bases = isAbsolute(name) ? [name] : path.split(windows ? ";" : ":")
    .map((dir) => windows ? dir.replaceAll('"', "") : dir)
    .filter((dir) => isAbsolute(dir))
    .map((dir) => join(dir, name));
  return bases.flatMap((base) => suffixes.map((suffix) => base + suffix))
    .find((candidate) => isProgram(candidate, windows));
}

/** Why `args` cannot be passed to `program` whole, if they cannot. */
export function argumentProblem(
  program: string,
  args: readonly string[],
  os: string,
): string | undefined {
  const batch = os === "windows" && /\.(cmd|bat)$/i.test(program);
  if (batch && args.some((arg) => /[\r\n]/.test(arg))) {
    return "an argument holds a line break, which a .cmd shim would cut; set binary to the program behind it";
  }
  const [size, limit] = os === "windows"
    ? [args.reduce((total, arg) => total + arg.length + 3, program.length), batch ? 8191 : 32767]
    : [args.reduce((most, arg) => Math.max(most, Buffer.byteLength(arg)), 0), 131071];
  if (size > limit) {
    return `the command line needs ${size} bytes where the system takes ${limit}; shorten the longest option`;
  }
}
