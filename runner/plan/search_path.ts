// A CLI starts `git`, `node` and the like by name. `npm run` puts the project's programs first.
import { realpathSync } from "node:fs";
import { delimiter, isAbsolute, parse, relative, resolve } from "node:path";
import type { Host } from "../../harnesses/definition.ts";
import { isInside } from "../../harnesses/shared/paths.ts";
import { holdsHome, projectRoot } from "../../harnesses/shared/project.ts";
import type { Environment } from "../../harnesses/types.ts";
import { allowed } from "../runtime/permissions.ts";

/** An empty PATH would mean the working directory. */
const SYSTEM_PATH = ["/usr/bin", "/bin"];

function realPath(dir: string): string {
  try {
    return allowed("read", dir) ? realpathSync.native(dir) : dir;
  } catch {
    return dir;
  }
}

/** The change to PATH that takes out relative entries, and those in the project that holds `cwd`. */
export function pathOutsideProject(cwd: string, host: Host): Environment {
  const entries = host.env("PATH")?.split(delimiter);
  if (!entries) return {};
  const root = projectRoot(cwd, host);
  // The same folder, by way of the links in `cwd`.
  const spelled = resolve(cwd, relative(host.realPath(cwd) ?? cwd, root));
  const roots = realPath(spelled) === root ? [root, spelled] : [root];
  const isUsersOwn = root === parse(root).root || holdsHome(root, host);
  const kept = entries.filter((entry) => {
    const dir = entry.replaceAll('"', "");
    if (!isAbsolute(dir)) return false;
    return isUsersOwn ||
      !roots.some((root) => isInside(root, dir)) && !isInside(root, realPath(dir));
  });
  if (kept.length === entries.length) return {};
  return { PATH: (kept.length > 0 ? kept : SYSTEM_PATH).join(delimiter) };
}
