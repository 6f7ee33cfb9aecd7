// Leaving out a project's configuration leaves out its instructions too. This finds them again.
import { basename, dirname, isAbsolute, join } from "node:path";
import type { Host, Json } from "../definition.ts";
import { strings } from "../shared/json.ts";
import { isInside } from "../shared/paths.ts";
import { fits } from "./config.ts";

/** The files for a run in `dirs[0]`. None may lead out of the folder in which it was looked for. */
export function instructionFiles(
  dirs: readonly string[],
  configs: readonly Json[],
  { root, host }: { root: string; host: Host },
): string[] {
  const find = (pattern: string, within: readonly string[]) =>
    within.flatMap((dir) => {
      const [path, bound] = [join(dir, pattern), isInside(root, dir) ? root : dir];
      if (!isInside(bound, path)) return [];
      const paths = /[*?]/.test(basename(pattern))
        ? host.list(dirname(path)).filter((name) => fits(name, basename(pattern))).sort()
          .map((name) => join(dirname(path), name))
        : [path];
      return paths.filter((file) => {
        const real = host.realPath(file);
        // OpenCode reads each entry as a pattern that may hold a placeholder.
        return real && isInside(bound, real) && !/[*?[{]/.test(basename(file)) &&
          !/\{(env|file):/.test(file);
      });
    });
  const noClaude = ["OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT"]
    .some((name) => /^(1|true)$/i.test(host.env(name) ?? ""));
  const usual = ["AGENTS.md", ...noClaude ? [] : ["CLAUDE.md"], "CONTEXT.md"]
    .map((name) => find(name, dirs)).find((files) => files.length > 0) ?? [];
  const listed = configs.flatMap(({ instructions }) => strings(instructions))
    .filter((entry) => !isAbsolute(entry) && !/^(~\/|https?:)/.test(entry));
  const own = dirs.filter((dir) => isInside(root, dir));
  return [...usual, ...listed.flatMap((entry) => find(entry, own))];
}
