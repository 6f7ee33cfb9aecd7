// Leaving out a project's settings leaves out its instructions too. This finds them as the CLI would.
import { dirname, join, resolve } from "node:path";
import type { Host } from "../definition.ts";
import { instructionsSection, isStray, strayWarning } from "../shared/instructions.ts";
import { ancestors, isInside } from "../shared/paths.ts";
import { mayDeny } from "./rules.ts";

const MAX_IMPORT_DEPTH = 4;
const MAX_RULE_DEPTH = 8;
/** The search below the working directory delays every run, and its finds lengthen every request. */
const MAX_FOLDERS = 64;
const MAX_NESTED_CHARACTERS = 40_000;
const NOT_SOURCE = /\.|^(node_modules|vendor|target|dist|build|venv|__pycache__)$/;

const OWN_NAMES = ["CLAUDE.md", join(".claude", "CLAUDE.md"), "CLAUDE.local.md"];
const CODE = /```[^]*?```|`[^`\n]*`/g;
const IMPORT = /(?:^|\s)@(\S+\.(?:md|txt))\b/g;

const NESTED_HEADING = "The instructions that follow apply only to work on files in their folder.";
const UNSEARCHED = "Other folders may have a CLAUDE.md or AGENTS.md of their own. Look for one " +
  "in each folder whose files you work on.";

/** The project's top and the working directory, with links resolved, and the rules in force. */
export interface Scope {
  root: string;
  cwd: string;
  rules: readonly string[];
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

  /** Adds a folder's files of these names, and its rules. */
  folder(dir: string, names: readonly string[]): void {
    // The CLI itself loads what is in ~/.claude.
    const isHome = dir === this.#host.home();
    for (const name of names) {
      if (!isHome || dirname(name) === ".") this.#file(join(dir, name), 0);
    }
    if (!isHome) this.#rules(join(dir, ".claude", "rules"), 0);
  }

  #rules(dir: string, depth: number): void {
    const names = this.#host.list(dir).sort();
    if (depth === MAX_RULE_DEPTH || names.length === 0 || !this.#admit(dir)) return;
    for (const name of names) {
      if (name.endsWith(".md")) this.#file(join(dir, name), 0);
      else this.#rules(join(dir, name), depth + 1);
    }
  }

  /** Whether `path` is new, and may be read. What lies above the project is the user's own. */
  #admit(path: string, fenced = isInside(this.#scope.root, path)): boolean {
    const real = this.#host.realPath(path);
    if (real === undefined || this.#seen.has(real)) return false;
    if (fenced && isStray(path, this.#scope.root, this.#host)) {
      this.warnings.push(strayWarning(path));
      return false;
    }
    this.#seen.add(real);
    return true;
  }

  #file(path: string, depth: number, fenced = isInside(this.#scope.root, path)): void {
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
    if (depth === MAX_IMPORT_DEPTH) return;
    for (const [, target] of text.replace(CODE, "").matchAll(IMPORT)) {
      this.#file(resolve(dirname(path), target), depth + 1, fenced);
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
      entries = host.list(dir).sort();
    } catch {
      // The CLI cannot read this folder either.
    }
    const holds = at > 0 && entries.some((name) => name === ".claude" || names.includes(name));
    // A linked folder is either found under its own name, or no part of the project.
    if (holds && host.realPath(dir) === dir) found.push(dir);
    for (const name of entries) if (!NOT_SOURCE.test(name)) queue.push(join(dir, name));
  }
  return { found, complete: queue.length <= MAX_FOLDERS };
}

export function instructions(scope: Scope, host: Host): { system: string; warnings: string[] } {
  const dirs = ancestors(scope.cwd).reverse();
  const users = join(host.home() ?? "", ".claude", "CLAUDE.md");
  const hasOwn = dirs.flatMap((dir) => OWN_NAMES.map((name) => join(dir, name)))
    .some((path) => path !== users && host.realPath(path) !== undefined);
  const names = hasOwn ? OWN_NAMES : [...OWN_NAMES, "AGENTS.md"];
  const collector = new Collector(scope, host);
  const { sections, named, warnings } = collector;
  for (const dir of dirs) collector.folder(dir, names);

  const general = sections.length;
  const { found, complete } = search(scope.cwd, names, host);
  collector.room = MAX_NESTED_CHARACTERS;
  for (const dir of found) collector.folder(dir, names);
  if (sections.length > general) sections.splice(general, 0, NESTED_HEADING);
  if (named.length > 0) {
    sections.push(`These files hold instructions too. Read those that apply:\n${named.join("\n")}`);
  }
  if (!complete && sections.length > 0) sections.push(UNSEARCHED);
  return { system: sections.join("\n\n"), warnings };
}
