// Copilot follows an instructions file that is a link out of the project, and imports any file of
// the project's that one names after an `@`.
import { basename, dirname, join, resolve } from "node:path";
import type { Host, Request } from "../definition.ts";
import { instructionsSection, isStray } from "../shared/instructions.ts";
import { isInside } from "../shared/paths.ts";
import { projectDirs } from "../shared/project.ts";
import { copilotHome } from "./session_log.ts";

export const INSTRUCTION_DIRS = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS";

const IN_EACH_FOLDER = [
  ".github/copilot-instructions.md",
  "AGENTS.md",
  "CLAUDE.md",
  ".claude/CLAUDE.md",
  "GEMINI.md",
];
const RULE_FOLDERS = { ".github/instructions": ".instructions.md", ".claude/rules": ".md" };

/** Each path that an `@` may be read as naming: with or without the punctuation after it. */
function imports(text: string): string[] {
  return [...text.matchAll(/(?<![\w`])@(?=([^\s\0]{1,1024}))/g)].flatMap(([, word]) => {
    const ends = [...word.matchAll(/[^\w/-]/g)].map(({ index }) => index).filter(Boolean);
    return [word, ...ends.slice(0, 16).map((end) => word.slice(0, end))];
  });
}

/** Reads instructions, and what they import. Without a `root`, they are the user's own. */
class Collection {
  readonly sections: string[] = [];
  readonly strays: string[] = [];
  readonly #host: Host;
  readonly #root: string | undefined;
  readonly #seen = new Set<string>();
  readonly #listings = new Map<string, string[]>();

  constructor(host: Host, root?: string) {
    this.#host = host;
    this.#root = root;
  }

  /** Adds a file, whose imports Copilot takes from within `bound`. */
  file(path: string, bound?: string): void {
    const real = this.#admit(path);
    const text = real && this.#host.read(real);
    if (!real || !text) return;
    if (this.#isNew("file", real)) this.sections.push(instructionsSection(path, text));
    if (bound === undefined) return;
    for (const dir of [this.#host.realPath(dirname(path)) ?? bound, dirname(real)]) {
      if (!this.#isNew("imports", real, dir)) continue;
      for (const target of imports(text).map((name) => resolve(dir, name))) {
        const found = isInside(bound, target) && this.#host.realPath(target);
        if (found && isInside(bound, found)) this.file(target, bound);
      }
    }
  }

  folder(dir: string, ending: string): void {
    const names = this.#list(dir);
    const real = names.length > 0 && this.#admit(dir);
    if (!real || !this.#isNew("folder", real, ending)) return;
    for (const name of names.toSorted()) {
      if (name.toLowerCase().endsWith(ending)) this.file(join(dir, name));
      if (name !== "node_modules" && name !== ".git") this.folder(join(dir, name), ending);
    }
  }

  #list(dir: string): string[] {
    if (!this.#listings.has(dir)) this.#listings.set(dir, this.#host.list(dir));
    return this.#listings.get(dir)!;
  }

  #isNew(...parts: string[]): boolean {
    const key = parts.join("\0");
    const isNew = !this.#seen.has(key);
    this.#seen.add(key);
    return isNew;
  }

  /** The real path of something that is there and may be read. */
  #admit(path: string): string | undefined {
    const real = this.#host.realPath(path);
    if (this.#root === undefined) return real;
    // A link through /proc/self can lead nowhere for us, and somewhere for Copilot.
    const leadsAway = real === undefined
      ? this.#list(dirname(path)).includes(basename(path))
      : isStray(path, this.#root, this.#host);
    if (!leadsAway) return real;
    if (this.#isNew("stray", path)) this.strays.push(path);
  }
}

export function projectInstructions(
  { cwd }: Request,
  host: Host,
): { sections: string[]; strays: string[] } {
  const dirs = projectDirs(cwd, host);
  const found = new Collection(host, dirs[0]);
  for (const dir of dirs) for (const name of IN_EACH_FOLDER) found.file(join(dir, name), dirs[0]);
  for (const dir of dirs) {
    for (const [name, ending] of Object.entries(RULE_FOLDERS)) {
      found.folder(join(dir, name), ending);
    }
  }
  return found;
}

export function userInstructions(request: Request, host: Host): string[] {
  const home = copilotHome(request, host);
  const found = new Collection(host);
  found.file(join(home, "copilot-instructions.md"), host.realPath(home));
  const listed = host.env(INSTRUCTION_DIRS)?.split(",").map((dir) => dir.trim()).filter(Boolean);
  for (const dir of [join(home, "instructions"), ...listed ?? []]) {
    found.folder(resolve(request.cwd, dir), ".instructions.md");
  }
  return found.sections;
}
