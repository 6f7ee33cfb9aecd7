import { createHash } from "node:crypto";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  writeFileSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Fixture } from "../harnesses/rig.ts";

/** What each path in a folder holds. */
export type Snapshot = ReadonlyMap<string, string>;

export function makeTempDir(): string {
  return realpathSync(mkdtempSync(join(tmpdir(), "harnesses-verify-")));
}

export function removeDir(dir: string): Promise<void> {
  return rm(dir, { recursive: true, force: true, maxRetries: 3 });
}

export function writeFiles(dir: string, files: Fixture["home"] = {}): void {
  for (const [name, content] of Object.entries(files)) {
    const path = join(dir, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  }
}

function* entriesOf(top: string, below: string): Generator<[string, string]> {
  for (const entry of readdirSync(join(top, below), { withFileTypes: true })) {
    const name = join(below, entry.name);
    const path = join(top, name);
    if (entry.isSymbolicLink()) yield [name, `link to ${readlinkSync(path)}`];
    else if (entry.isFile()) {
      yield [name, createHash("sha1").update(readFileSync(path)).digest("hex")];
    } else yield [name, entry.isDirectory() ? "folder" : "special"];
    if (entry.isDirectory()) yield* entriesOf(top, name);
  }
}

/** Takes in all of `folders`, which start at `top`. */
export function snapshot(top: string, folders: readonly string[]): Snapshot {
  return new Map(folders.flatMap((folder) => [...entriesOf(top, folder)]));
}

/** The files below `dir` that hold `text`. */
export function filesHolding(dir: string, text: string): string[] {
  return readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((path) => readFileSync(path).includes(text));
}

/** The paths that were added, removed or changed. */
export function differences(before: Snapshot, after: Snapshot): string[] {
  const paths = new Set([...before.keys(), ...after.keys()]);
  return [...paths].filter((path) => before.get(path) !== after.get(path));
}
