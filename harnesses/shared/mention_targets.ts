// Whether the name in an `@name` could lead a CLI to a file. In doubt, it could.
import { join, relative, resolve, sep } from "node:path";
import type { Host, Request } from "../definition.ts";
import { isInside } from "./paths.ts";

export const JOINER = "\u2060";

const MAX_LOOKUPS = 2000;
const MAX_PATH_LENGTH = 4096;
/** A CLI may try other spellings of these, and a shield may land beside an inner `@`. */
const INEXACT = /[^!-~]|['@]/;
/** After a link, `..` leads elsewhere than the path's text says. */
const DOUBLES_BACK = /[^./\\]\.*[/\\][./\\]*(?<=[/\\])\.\.[/\\]/;

/** What one CLI attaches. */
export interface TargetRules {
  /** It attaches no folder. */
  filesOnly?: boolean;
}

/** Evens out what a file system or a CLI may ignore in a name, and the shields inside it. */
function folded(name: string): string {
  return name.normalize().toLowerCase().replace(/\s/g, " ").replaceAll("\u2019", "'")
    .replace(/(?<=[^\u2060])\u2060+|\.$/g, "");
}

function withoutPercents(name: string): string {
  try {
    return decodeURIComponent(name);
  } catch {
    return name;
  }
}

export class MentionTargets {
  /** More joiners than any name at the top of the project begins with. */
  readonly shield: string = JOINER;
  readonly #host: Host;
  readonly #rules: TargetRules;
  readonly #windows: boolean;
  /** The names in each folder that a mention starts from, where it can be listed. */
  readonly #roots = new Map<string, Set<string> | undefined>();
  readonly #lookups = new Map<string, boolean>();

  constructor(request: Pick<Request, "cwd" | "addDirs" | "os">, host: Host, rules: TargetRules) {
    this.#host = host;
    this.#rules = rules;
    this.#windows = request.os === "windows";
    for (const root of [request.cwd, ...request.addDirs]) {
      try {
        const names = new Set(host.list(root).map(folded));
        this.#roots.set(root, names).set(host.realPath(root) ?? root, names);
        for (const name of names) while (name.startsWith(this.shield)) this.shield += JOINER;
      } catch {
        this.#roots.set(root, undefined);
      }
    }
  }

  has(name: string): boolean {
    if (/^file:\/\//i.test(name)) return true;
    // Windows has drive aliases and short names, and a look at a share would sign in to its server.
    if (this.#windows && /^[/\\]|~\d/.test(name)) return true;
    const home = name.startsWith("~") ? this.#host.home() : undefined;
    if (home && this.#leadsTo(home, join(".", name.slice(1)))) return true;
    const names = name.includes("%") ? [name, withoutPercents(name)] : [name];
    return [...this.#roots.keys()].some((root) => names.some((name) => this.#leadsTo(root, name)));
  }

  #leadsTo(root: string, name: string): boolean {
    if (this.#turnsBack(root, name)) return true;
    const path = resolve(root, name);
    if (path.length > MAX_PATH_LENGTH || path.includes("\0")) return false;
    // One listing rules out nearly every decorator, scope and address without a look-up of its own.
    const listing = isInside(root, path) && path !== root ? this.#roots.get(root) : undefined;
    if (listing && !listing.has(folded(relative(root, path).split(sep)[0]))) return false;
    return INEXACT.test(name) || this.#exists(path);
  }

  #turnsBack(root: string, name: string): boolean {
    if (!DOUBLES_BACK.test(name)) return false;
    const [first] = name.split(/[/\\]/, 1);
    return /^(\.*|\w:)$/.test(first) || this.#leadsTo(root, first);
  }

  #exists(path: string): boolean {
    if (!this.#lookups.has(path)) {
      if (this.#lookups.size >= MAX_LOOKUPS) return true;
      this.#lookups.set(path, this.#lookUp(path));
    }
    return this.#lookups.get(path)!;
  }

  #lookUp(path: string): boolean {
    try {
      if (this.#host.realPath(path) === undefined) return false;
      return !this.#rules.filesOnly || this.#host.list(path).length === 0;
    } catch {
      return true;
    }
  }
}
