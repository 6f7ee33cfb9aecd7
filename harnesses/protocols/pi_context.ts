// The instructions files that Pi and its forks put into the system prompt.
import { join } from "node:path";
import type { Host, Preparation, Request } from "../definition.ts";
import { instructionsSection, isStray, strayWarning } from "../shared/instructions.ts";
import { ancestors, isInside, mentionDirs } from "../shared/paths.ts";
import { mainCheckout, projectRoot } from "../shared/project.ts";

export const CONTEXT_FILES: readonly string[] = [
  "AGENTS.md",
  "AGENTS.MD",
  "CLAUDE.md",
  "CLAUDE.MD",
];

type Additions = Pick<Preparation, "args" | "system" | "warnings">;

export interface ContextRules {
  /** The user's configuration folder. */
  userDir: string;
  /** The configuration folders that count, strongest first. */
  dirs: readonly string[];
  /** The names to look for in each folder. The first that is a file counts. */
  names: readonly string[];
}

function contextDirs({ cwd }: Request, userDir: string, host: Host): string[] {
  return [userDir, ...ancestors(host.realPath(cwd) ?? cwd).reverse()];
}

/**
 * The CLI follows any link, and can only be told to load no file at all. So where a restricted run
 * must leave one out, this gives it the others as text.
 */
function withoutStrays(
  request: Request,
  host: Host,
  { userDir, names }: ContextRules,
): Additions {
  if (request.mode === "agent") return {};
  const root = projectRoot(request.cwd, host);
  const main = mainCheckout(root, host);
  const files = contextDirs(request, userDir, host).map((dir) => {
    // A worktree may lie inside its main checkout, whose files are no more the user's than its own.
    const owner = dir === userDir ? undefined : [root, main].find((top) => isInside(top, dir));
    const paths = names.map((name) => join(dir, name));
    const stray = (path: string) => owner !== undefined && isStray(path, owner, host);
    return { paths, stray };
  });
  if (!files.some(({ paths, stray }) => paths.some(stray))) return {};

  const sections = new Map<string | undefined, string>();
  const warnings = [];
  for (const { paths, stray } of files) {
    for (const path of paths) {
      if (stray(path)) {
        warnings.push(strayWarning(path));
        continue;
      }
      const text = host.read(path);
      if (text === undefined) continue;
      sections.set(host.realPath(path), instructionsSection(path, text));
      break;
    }
  }
  return { args: ["--no-context-files"], system: [...sections.values()].join("\n\n"), warnings };
}

/**
 * The flag that adds to the system prompt also stops the CLI from looking for APPEND_SYSTEM.md.
 * This finds the one that it would have used, in the first of `dirs` that has one.
 */
export function findAppended(dirs: readonly string[], host: Host): string | undefined {
  return dirs.map((dir) => join(dir, "APPEND_SYSTEM.md")).find((path) => host.realPath(path));
}

/** What must go into the system prompt beside the caller's text. */
export function systemAdditions(request: Request, host: Host, rules: ContextRules): Additions {
  const { args = [], system: instructions, warnings } = withoutStrays(request, host, rules);
  const system = [instructions, mentionDirs(request)].filter(Boolean).join("\n\n");
  const appended = (system || request.system) && findAppended(rules.dirs, host);
  return {
    args: appended ? [...args, "--append-system-prompt", appended] : args,
    system,
    warnings,
  };
}

/** How deep to look in a folder of extensions or rules. */
const MAX_DEPTH = 2;

/** A file's text, or a folder's files by name. */
export function contentsOf(path: string, host: Host, depth: number = MAX_DEPTH): unknown {
  const text = host.read(path);
  if (text !== undefined || depth === 0) return text;
  return host.list(path).filter((name) => !/^(\.|node_modules$)/.test(name)).sort()
    .map((name) => [name, contentsOf(join(path, name), host, depth - 1)]);
}

/** The instructions, and those `entries` of the configuration folders that exist. */
export function startFiles(
  request: Request,
  host: Host,
  { userDir, dirs, names, entries }: ContextRules & { entries: readonly string[] },
): unknown {
  const configuration = dirs.map((dir) =>
    host.list(dir).filter((name) => entries.includes(name)).sort()
      .map((name) => [name, contentsOf(join(dir, name), host)])
  );
  const instructions = contextDirs(request, userDir, host)
    .map((dir) => names.map((name) => host.read(join(dir, name))));
  return [configuration, instructions];
}
