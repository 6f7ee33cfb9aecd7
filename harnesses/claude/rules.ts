// A project's deny rules, rewritten to mean the same in a settings file of ours.
import type { Json } from "../definition.ts";
import { obj, strings } from "../shared/json.ts";
import type { SettingsFile } from "./settings.ts";

const PATH_RULE = /^(Read|Edit|Glob|Grep)\((.+)\)$/s;

/** Nobody is there to ask, so a rule that asks denies. */
export function forbidden(settings: Json | undefined): string[] {
  const { deny, ask } = obj(settings?.permissions);
  return [...strings(deny), ...strings(ask)];
}

/** A folder as the start of an absolute pattern, which has two slashes. */
function patternOf(dir: string): string {
  const posix = dir.replaceAll("\\", "/")
    .replace(/^([A-Z]):/i, (_, drive) => `/${drive.toLowerCase()}`);
  return `/${posix.replace(/[*?[\]]/g, "\\$&").replace(/\/$/, "")}`;
}

/**
 * The CLI starts `/x` and `./x` at the working directory, wherever the file is. The file's author
 * meant its own folder, or the top of this checkout, so the rule is given for each of `dirs`.
 */
function anchored(rule: string, dirs: readonly string[], cwd: string): string[] {
  const [, tool, pattern] = PATH_RULE.exec(rule) ?? [];
  if (!pattern || /^(\/\/|~|!)/.test(pattern)) return [rule];
  const from = (dir: string) => `${tool}(${patternOf(dir)}/${pattern.replace(/^\.?\//, "")})`;
  const above = dirs.filter((dir) => dir !== cwd).map(from);
  return [pattern.startsWith("/") ? from(cwd) : rule, ...above];
}

/** `dirs` are the folders from the project's top down to the working directory. */
export function denyRules(files: readonly SettingsFile[], dirs: readonly string[]): string[] {
  const rules: string[] = [];
  for (const { dir, settings } of files) {
    // An exception undoes the rules before it, and must not reach those of another file.
    const mayExcept = rules.length === 0;
    for (const rule of forbidden(settings)) {
      if (!mayExcept && PATH_RULE.exec(rule)?.[2].startsWith("!")) continue;
      const own = dirs.includes(dir) ? [dir] : [dir, dirs[0]];
      rules.push(...anchored(rule, own, dirs.at(-1)!));
    }
  }
  return [...new Set(rules)];
}

function segmentMatches(glob: string, name: string): boolean {
  // What stands between the first wildcard and the last is taken to match.
  const literals = glob.toLowerCase().split(/[*?[\]\\{}]/);
  const lower = name.toLowerCase();
  if (literals.length === 1) return lower === literals[0];
  return lower.startsWith(literals[0]) && lower.endsWith(literals.at(-1)!);
}

/** Errs toward yes: it is enough that each part of a rule's pattern matches some part of the path. */
export function mayDeny(rules: readonly string[], path: string): boolean {
  const names = path.replace(":", "").split(/[/\\]/);
  return rules.some((rule) => {
    const [, tool, pattern] = PATH_RULE.exec(rule) ?? [];
    if (tool !== "Read") return rule === "Read" || rule === "*";
    return pattern.split("/").filter((part) => !["", ".", "..", "~"].includes(part))
      .every((part) => names.some((name) => segmentMatches(part, name)));
  });
}
