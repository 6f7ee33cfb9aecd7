// Private folders for the files that a CLI is given.
import { dirname, join } from "node:path";
import { allowed, demand, readEnv } from "../runtime/permissions.ts";

export const TEMP_VARIABLE: string = Deno.build.os === "windows" ? "TEMP" : "TMPDIR";

let hostId: string | undefined;

export function randomId(): string {
  return crypto.randomUUID().slice(-12);
}

export function tempRoot(): string {
  return readEnv(TEMP_VARIABLE) || "/tmp";
}

/** How the paths of all this host's folders begin, so that they can be removed after its death. */
export function scratchPrefix(): string {
  return join(tempRoot(), `harnesses-${hostId ??= randomId()}-`);
}

export function knownScratchPrefix(): string {
  return allowed("env", TEMP_VARIABLE) ? scratchPrefix() : "";
}

/** Creates the folder and its files. Returns the call that removes them. */
export function writeScratch(files: Readonly<Record<string, string>> = {}): () => void {
  const paths = Object.keys(files);
  if (paths.length === 0) return () => {};
  const dir = dirname(paths[0]);
  // Deno withholds each granted program from a grant, which leaves the rest of it usable.
  if (!allowed("write", dir)) demand("write", dirname(dir), "write the CLI's private files");
  Deno.mkdirSync(dir, { mode: 0o700 });
  const remove = () => {
    try {
      Deno.removeSync(dir, { recursive: true });
    } catch (error) {
      if (!(error instanceof Deno.errors.NotFound)) throw error;
    }
  };
  try {
    for (const path of paths) Deno.writeTextFileSync(path, files[path], { mode: 0o600 });
  } catch (error) {
    remove();
    throw error;
  }
  return remove;
}
