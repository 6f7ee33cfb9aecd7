// OpenCode writes the project's id into the repository as it starts. A restricted run is shown an
// empty repository in its place, with the same working tree and the same id.
import { join, resolve } from "node:path";
import type { Host, Preparation, Request } from "../definition.ts";

/** The folder that all of a repository's worktrees share. */
function commonDir(root: string, host: Host): string {
  const link = /^gitdir: *(.+)/.exec(host.read(join(root, ".git")) ?? "");
  const own = resolve(root, link?.[1].trim() ?? ".git");
  return resolve(own, host.read(join(own, "commondir"))?.trim() ?? ".");
}

export function privateRepository(root: string, { dir }: Request, host: Host): Preparation {
  return {
    env: { GIT_DIR: join(dir, "git"), GIT_WORK_TREE: root, GIT_COMMON_DIR: undefined },
    files: {
      "git/HEAD": "ref: refs/heads/main\n",
      "git/objects/info/packs": "",
      "git/refs/heads/.keep": "",
      "git/opencode": host.read(join(commonDir(root, host), "opencode")) ?? "",
    },
  };
}
