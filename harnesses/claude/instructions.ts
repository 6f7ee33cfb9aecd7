// Leaving out a project's settings leaves out its instructions too. This finds them as the CLI would.
import { dirname, join, resolve, sep } from "node:path";
import type { Host } from "../definition.ts";
import { instructionsSection, isStray, strayWarning } from "../shared/instructions.ts";
import { ancestors, isInside } from "../shared/paths.ts";
import { mayDeny } from "./rules.ts";
import { configDir } from "./settings.ts";

const MAX_IMPORT_DEPTH = 4;
const MAX_RULE_DEPTH = 8;
/** The search below the working directory delays every run, and its finds lengthen every request. */
const MAX_FOLDERS = 64;
const MAX_NESTED_CHARACTERS = 40_000;
const NOT_SOURCE: ReadonlySet<string> = new Set(
  "node_modules vendor target dist build venv __pycache__".split(" "),
);

const CODE = /```[^]*?```|`[^`\n]*`/g;
const IMPORT = /(?:^|\s)@(\S+\.(?:md|txt))\b/g;

const NESTED_HEADING = "The instructions that follow apply only to work on files in their folder.";
const UNSEARCHED = "Other folders may have a CLAUDE.md or AGENTS.md of their own. Look for one " +
  "in each folder whose files you work on.";

/** The project's top and the working directory, with links resolved, and the rules in force. */
export interface Scope {
  /** Absent where the project is trusted. */
  root?: string;
  cwd: string;
  rules: readonly string[];
}

/** What a folder has of the CLI's own instructions. */
interface Folder {
  dir: string;
  files: string[];
  rules?: string;
}

/** Looks for as little as it can: a missing file costs more than one that is there. */
function look(dir: string, host: Host): Folder {
  const exists = (path: string) => host.realPath(path) !== undefined;
  const own = join(dir, ".claude");
  // The CLI itself loads what is in ~/.claude.
  const hasOwn = dir !== host.home() && exists(own);
  const files = [
    join(dir, "CLAUDE.md"),
    ...hasOwn ? [join(own, "CLAUDE.md")] : [],
    join(dir, "CLAUDE.local.md"),
  ];
  return { dir, files: files.filter(exists), rules: hasOwn ? join(own, "rules") : undefined };
}

class Collector {
  readonly sections: string[] = [];
  readonly warnings: string[] = [];
  /** Files that the model is to read itself, so that the CLI applies the rules. */
  readonly named: string[] = [];
  /** How many more characters may be given. */
  room = Infinity;
  readonly #seen = new Set<string>();
  readonly #scope: Scope;
  readonly #host: Host;

  constructor(scope: Scope, host: Host) {
    this.#scope = scope;
    this.#host = host;
  }

  /** Adds the folders from the disk's top to `cwd`. Says whether AGENTS.md stands in there. */
  chain(): boolean {
    const folders = ancestors(this.#scope.cwd).reverse().map((dir) => look(dir, this.#host));
    const takesAgents = folders.every(({ files }) => files.length === 0);
    for (const folder of folders) this.folder(folder, takesAgents);
    return takesAgents;
  }

  folder({ dir, files, rules }: Folder, takesAgents: boolean): void {
    for (const path of files) this.#file(path, 0);
    if (takesAgents) this.#file(join(dir, "AGENTS.md"), 0);
    if (rules) this.#rules(rules, 0);
  }

  /** What lies above the project is the user's own. */
  #isFenced(path: string): boolean {
    return this.#scope.root !== undefined && isInside(this.#scope.root, path);
  }

  #rules(dir: string, depth: number): void {
    const names = this.#host.list(dir).sort();
    if (depth === MAX_RULE_DEPTH || names.length === 0 || !this.#admit(dir)) return;
    for (const name of names) {
      if (name.endsWith(".md")) this.#file(join(dir, name), 0);
      else this.#rules(join(dir, name), depth + 1);
    }
  }

  /** Whether `path` is new, and may be read. */
  #admit(path: string, fenced = this.#isFenced(path)): boolean {
    const real = this.#host.realPath(path);
    if (real === undefined || this.#seen.has(real)) return false;
    if (fenced && isStray(path, this.#scope.root!, this.#host)) {
      this.warnings.push(strayWarning(path));
      return false;
    }
    this.#seen.add(real);
    return true;
  }

  #file(path: string, depth: number, fenced = this.#isFenced(path)): void {
    if (!this.#admit(path, fenced)) return;
    const text = this.#host.read(path);
    if (!text?.trim()) return;
    const aliases = [path, this.#host.realPath(path) ?? path];
    if (text.length > this.room || aliases.some((alias) => mayDeny(this.#scope.rules, alias))) {
      this.named.push(path);
      return;
    }
    this.room -= text.length;
    this.sections.push(instructionsSection(path, text));
    if (depth === MAX_IMPORT_DEPTH || !text.includes("@")) return;
    for (const [, target] of text.replace(CODE, "").matchAll(IMPORT)) {
      const inHome = this.#scope.root === undefined && target.startsWith("~/");
      const imported = inHome
        ? join(this.#host.home() ?? "", target.slice(2))
        : resolve(dirname(path), target);
      this.#file(imported, depth + 1, fenced);
    }
  }
}

/** The folders below `cwd` that hold one of `names`, nearest first, and whether those are all. */
function search(cwd: string, names: readonly string[], host: Host) {
  const queue = [cwd];
  const found: string[] = [];
  for (let at = 0; at < queue.length && at < MAX_FOLDERS; at++) {
    const dir = queue[at];
    let entries: string[] = [];
    try {
      entries = host.list(dir);
    } catch {
      // The CLI cannot read this folder either.
    }
    const holds = at > 0 && names.some((name) => entries.includes(name));
    // A linked folder is either found under its own name, or no part of the project.
    if (holds && host.realPath(dir) === dir) found.push(dir);
    // One folder past the limit shows that there are more.
    if (queue.length > MAX_FOLDERS) continue;
    const prefix = dir.endsWith(sep) ? dir : dir + sep;
    const below = entries.filter((name) => !name.includes(".") && !NOT_SOURCE.has(name));
    for (const name of below.sort()) queue.push(prefix + name);
  }
  return { found, complete: queue.length <= MAX_FOLDERS };
}

/** The instructions that the CLI loads by itself as it starts: the user's, and maybe the project's. */
export function loadedInstructions(cwd: string, ofProject: boolean, host: Host): string[] {
  const collector = new Collector({ cwd: host.realPath(cwd) ?? cwd, rules: [] }, host);
  const dir = configDir(cwd, host);
  collector.folder({ dir, files: [join(dir, "CLAUDE.md")], rules: join(dir, "rules") }, false);
  if (ofProject) collector.chain();
  return collector.sections;
}

export function instructions(scope: Scope, host: Host): { system: string; warnings: string[] } {
  const collector = new Collector(scope, host);
  const { sections, named, warnings } = collector;
  const takesAgents = collector.chain();
  const names = ["CLAUDE.md", "CLAUDE.local.md", ".claude", ...takesAgents ? ["AGENTS.md"] : []];

  const general = sections.length;
  const { found, complete } = search(scope.cwd, names, host);
  collector.room = MAX_NESTED_CHARACTERS;
  for (const dir of found) collector.folder(look(dir, host), takesAgents);
  if (sections.length > general) sections.splice(general, 0, NESTED_HEADING);
  if (named.length > 0) {
    sections.push(`These files hold instructions too. Read those that apply:\n${named.join("\n")}`);
  }
  if (!complete && sections.length > 0) sections.push(UNSEARCHED);
  return { system: sections.join("\n\n"), warnings };
}
