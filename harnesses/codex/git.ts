// What a repository needs in each mode: to be kept from running code, or to be opened for commits.
import { basename, dirname, join, resolve } from "node:path";
import type { Host, Preparation } from "../definition.ts";
import { ancestors } from "../shared/paths.ts";
import { projectRoot } from "../shared/project.ts";
import { setting } from "../shared/toml.ts";

const VARIABLE = "GIT_CONFIG_PARAMETERS";
/** `git status` stops at this value, before it looks at a file. */
const BREAKS_STATUS = "'status.showUntrackedFiles=harnesses'";

/** What in a git folder names a program, or the place of a file that does. */
const GUARDED = ["config", "config.worktree", "commondir", "gitdir", "modules", "worktrees"];

/** The git folder of the checkout at `dir`. */
function gitDirOf(dir: string, host: Host): string {
  const dotGit = join(dir, ".git");
  const link = /^gitdir: (.*)/.exec(host.read(dotGit) ?? "")?.[1];
  return link ? resolve(dir, link) : dotGit;
}

/** The git folder that linked worktrees share. */
function commonDirOf(gitDir: string, host: Host): string {
  return resolve(gitDir, host.read(join(gitDir, "commondir"))?.trim() ?? "");
}

/** Each folder that git might take for the repository's, bare ones included. */
function gitDirs(cwd: string, host: Host): string[] {
  return ancestors(host.realPath(cwd) ?? cwd).flatMap((dir) => [gitDirOf(dir, host), dir]).filter((
    dir,
  ) => host.realPath(join(dir, "HEAD")))
    .flatMap((dir) => [dir, commonDirOf(dir, host)]);
}

/**
 * Codex runs `git status` outside its sandbox for its own telemetry, trusted project or not. This
 * makes that fail where it could run a clean filter. The model's own still works.
 */
export function withoutGitFilters(cwd: string, host: Host): Pick<Preparation, "args" | "env"> {
  const mayFilter = [...new Set(gitDirs(cwd, host))].some((dir) =>
    ["config", "config.worktree"].some((name) =>
      /\[(filter|include)/i.test(host.read(join(dir, name)) ?? "")
    )
  );
  if (!mayFilter) return {};
  const inherited = host.env(VARIABLE) ?? "";
  return {
    args: setting(`shell_environment_policy.set.${VARIABLE}`, inherited),
    env: { [VARIABLE]: `${inherited} ${BREAKS_STATUS}`.trim() },
  };
}

/**
 * The access, by absolute path, that lets an agent commit. Hooks and configuration stay read-only,
 * since they would run outside the sandbox.
 */
export function commitAccess(cwd: string, host: Host): Record<string, "read" | "write"> {
  const own = host.realPath(gitDirOf(projectRoot(cwd, host), host));
  const common = own && host.realPath(commonDirOf(own, host));
  if (!own || !common) return {};
  // The project says where these are, and must not open just any folder by that.
  const signs = [join(own, "HEAD"), join(common, "HEAD"), join(common, "objects")];
  const isLinked = own === common || dirname(own) === join(common, "worktrees");
  if (!isLinked || !signs.every((path) => host.realPath(path))) return {};

  const access: Record<string, "read" | "write"> = { [join(common, "hooks")]: "read" };
  for (const dir of new Set([common, own])) {
    access[dir] = "write";
    // The sandbox would put an empty file in the place of one that is missing, which git rejects.
    const names = host.list(dir);
    for (const name of GUARDED) if (names.includes(name)) access[join(dir, name)] = "read";
  }
  return access;
}

/** The hooks folder that `commitAccess` guards. While it is missing, commands fail at random. */
export function hooksDir(cwd: string, host: Host): string | undefined {
  return Object.keys(commitAccess(cwd, host)).find((path) => basename(path) === "hooks");
}
