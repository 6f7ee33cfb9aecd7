// The project is the repository that holds the working directory, or else that directory.
import { dirname, join, resolve } from "node:path";
import type { Host } from "../definition.ts";
import { ancestors, isInside } from "./paths.ts";

/** Whether `dir` is the top of a checkout. A sandbox can leave an empty .git folder behind. */
export function isCheckout(dir: string, host: Host): boolean {
  const dotGit = join(dir, ".git");
  return (host.read(dotGit) ?? host.read(join(dotGit, "HEAD"))) !== undefined;
}

/** The top of the checkout that holds `dir`, if one does. */
export function repositoryRoot(dir: string, host: Host): string | undefined {
  return ancestors(dir).find((parent) => isCheckout(parent, host));
}

/** The project's top folder, with its links resolved. */
export function projectRoot(cwd: string, host: Host): string {
  const dir = host.realPath(cwd) ?? cwd;
  return repositoryRoot(dir, host) ?? dir;
}

/** The folders from the project's top down to `cwd`, with their links resolved. */
export function projectDirs(cwd: string, host: Host): string[] {
  const root = projectRoot(cwd, host);
  return ancestors(host.realPath(cwd) ?? cwd).filter((dir) => isInside(root, dir)).reverse();
}

/** The main checkout of a linked worktree, or else `root` itself. */
export function mainCheckout(root: string, host: Host): string {
  const link = /^gitdir: *(.+)[/\\]worktrees[/\\]/.exec(host.read(join(root, ".git")) ?? "");
  return link ? dirname(resolve(root, link[1])) : root;
}

/** Whether the project is the home folder or above it, so that its files are the user's own. */
export function holdsHome(root: string, host: Host): boolean {
  const home = host.home();
  return home !== undefined && isInside(root, host.realPath(home) ?? home);
}
