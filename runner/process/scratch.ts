// Private folders for the files that a CLI is given.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { allowed, demand, readEnv } from "../runtime/permissions.ts";
import { OS } from "../runtime/system.ts";
import { resolvePath } from "./resolve.ts";

export const TEMP_VARIABLE: string = OS === "windows" ? "TEMP" : "TMPDIR";

let hostId: string | undefined;

export function randomId(): string {
  return crypto.randomUUID().slice(-12);
}

export function tempRoot(): string {
  return resolvePath(readEnv(TEMP_VARIABLE) || "/tmp");
}

/** How the paths of all this host's folders begin, so that they can be removed after its death. */
export function scratchPrefix(): string {
  return join(tempRoot(), `harnesses-${hostId ??= randomId()}-`);
}

export function knownScratchPrefix(): string {
  return allowed("env", TEMP_VARIABLE) ? scratchPrefix() : "";
}

interface Scratch {
  dir?: string;
  cwd: string;
  files?: Readonly<Record<string, string>>;
}

/** Creates the folder, its files and a `cwd` inside it. Returns the call that removes them. */
export function writeScratch({ dir, cwd, files = {} }: Scratch): () => void {
  const paths = Object.keys(files);
  const root = dir ?? (paths.length > 0 ? dirname(paths[0]) : undefined);
  if (root === undefined) return () => {};
  // Deno withholds each granted program from a grant, which leaves the rest of it usable.
  if (!allowed("write", root)) demand("write", dirname(root), "write the CLI's private files");
  mkdirSync(root, { mode: 0o700 });
  const remove = () => rmSync(root, { recursive: true, force: true });
  const makeDir = (path: string) => {
    if (path !== root) mkdirSync(path, { recursive: true, mode: 0o700 });
  };
  try {
    if (cwd.startsWith(root + sep)) makeDir(cwd);
    for (const path of paths) {
      const isFolder = path.endsWith(sep) || path.endsWith("/");
      makeDir(isFolder ? path : dirname(path));
      if (!isFolder) writeFileSync(path, files[path], { mode: 0o600 });
    }
  } catch (error) {
    remove();
    throw error;
  }
  return remove;
}
