// The flags that Pi's forks have kept.
import { join } from "node:path";
import type { Flags, Host } from "../definition.ts";

export const FLAGS: Flags = {
  model: ["--model", "{value}"],
  effort: ["--thinking", "{value}"],
  // Text that happened to name a file would be replaced by that file.
  system: ["--append-system-prompt", "{file}"],
  addDirs: [],
  resume: ["--session", "{value}"],
  images: ["@{value}"],
};

/**
 * The flag that adds to the system prompt also stops the CLI from looking for APPEND_SYSTEM.md.
 * This finds the one that it would have used, in the first of `dirs` that has one.
 */
export function findAppended(dirs: readonly string[], host: Host): string | undefined {
  return dirs.map((dir) => join(dir, "APPEND_SYSTEM.md")).find((path) => host.realPath(path));
}

export function keepAppended(dirs: readonly string[], host: Host): string[] {
  const path = findAppended(dirs, host);
  return path ? ["--append-system-prompt", path] : [];
}
