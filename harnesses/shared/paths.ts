import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import type { Host, Request } from "../definition.ts";

/** `dir` and each directory above it, nearest first. */
export function ancestors(dir: string): string[] {
  const parent = dirname(dir);
  return parent === dir ? [dir] : [dir, ...ancestors(parent)];
}

export function isInside(dir: string, path: string): boolean {
  const steps = relative(dir, path);
  return steps.split(sep)[0] !== ".." && !isAbsolute(steps);
}

/** The paths of what `dir` holds, in the order of their names. */
export function filesIn(dir: string, host: Host): string[] {
  return host.list(dir).sort().map((name) => join(dir, name));
}

/** The user's configuration folder, which `variable` can move from `usual` in their home. */
export function agentDir(host: Host, cwd: string, variable: string, usual: string): string {
  const given = host.env(variable) || `~/${usual}`;
  return resolve(cwd, given.replace(/^~(?=$|[/\\])/, () => host.home() ?? "~"));
}

/** For a CLI whose tools reach any path already, `addDirs` only has to tell the model. */
export function mentionDirs({ addDirs }: Request): string | undefined {
  if (addDirs.length > 0) return `These folders also belong to the task:\n${addDirs.join("\n")}`;
}
