// Codex runs `git status` outside its sandbox for its own telemetry, trusted project or not, and
// that runs any clean filter in the repository's configuration.
import { join, resolve } from "node:path";
import type { Host, Preparation } from "../definition.ts";
import { ancestors } from "../shared/paths.ts";
import { setting } from "../shared/toml.ts";

const VARIABLE = "GIT_CONFIG_PARAMETERS";
/** `git status` stops at this value, before it looks at a file. */
const BREAKS_STATUS = "'status.showUntrackedFiles=harnesses'";

/** Each folder that git might take for the repository's, bare ones included. */
function gitDirs(cwd: string, host: Host): string[] {
  return ancestors(host.realPath(cwd) ?? cwd).flatMap((dir) => {
    const dotGit = join(dir, ".git");
    const link = /^gitdir: (.*)/.exec(host.read(dotGit) ?? "")?.[1];
    return [link ? resolve(dir, link) : dotGit, dir];
  }).filter((dir) => host.realPath(join(dir, "HEAD")))
    .flatMap((dir) => [dir, resolve(dir, host.read(join(dir, "commondir"))?.trim() ?? "")]);
}

/** Makes Codex's own `git status` fail where it could run a filter. The model's still works. */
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
