// Leaving out a project's configuration leaves out its instructions too. This finds them again.
import { basename, isAbsolute, join, relative, sep } from "node:path";
import type { Host, Json } from "../definition.ts";
import { isStray } from "../shared/instructions.ts";
import { strings } from "../shared/json.ts";
import { isInside } from "../shared/paths.ts";
import { fits } from "./config.ts";

const UNSEARCHED = [".git", "node_modules"];

/** The paths below `dir` that fit the steps of a pattern. `**` enters no link. */
function expand(dir: string, [step, ...rest]: readonly string[], host: Host): string[] {
  if (step === undefined) return [dir];
  if (!/[*?]/.test(step)) return expand(join(dir, step), rest, host);
  const paths = host.list(dir).filter((name) => fits(name, step)).sort()
    .map((name) => join(dir, name));
  if (step !== "**") return paths.flatMap((path) => expand(path, rest, host));
  const below = paths.filter((path) =>
    !UNSEARCHED.includes(basename(path)) && host.realPath(path) === path
  );
  return [
    ...expand(dir, rest, host),
    ...below.flatMap((path) => expand(path, [step, ...rest], host)),
  ];
}

/** The files for a run in `dirs[0]`, and those that lead out of the folder that they belong to. */
export function instructionFiles(
  dirs: readonly string[],
  configs: readonly Json[],
  { root, host }: { root: string; host: Host },
): { files: string[]; strays: string[] } {
  const strays: string[] = [];
  const find = (pattern: string, within: readonly string[]) =>
    within.flatMap((dir) => {
      const [path, bound] = [join(dir, pattern), isInside(root, dir) ? root : dir];
      if (!isInside(bound, path)) return [];
      const paths = expand(bound, relative(bound, path).split(sep), host);
      const leading = paths.filter((file) => isStray(file, bound, host));
      strays.push(...leading);
      // OpenCode reads each entry as a pattern that may hold a placeholder.
      return paths.filter((file) =>
        host.realPath(file) && !leading.includes(file) && !/[*?[{]/.test(basename(file)) &&
        !/\{(env|file):/.test(file)
      );
    });
  const noClaude = ["OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT"]
    .some((name) => /^(1|true)$/i.test(host.env(name) ?? ""));
  const usual = ["AGENTS.md", ...noClaude ? [] : ["CLAUDE.md"], "CONTEXT.md"].values()
    .map((name) => find(name, dirs)).find((files) => files.length > 0) ?? [];
  const listed = configs.flatMap(({ instructions }) => strings(instructions))
    .filter((entry) => !isAbsolute(entry) && !/^(~\/|https?:)/.test(entry));
  const own = dirs.filter((dir) => isInside(root, dir));
  return { files: [...usual, ...listed.flatMap((entry) => find(entry, own))], strays };
}
