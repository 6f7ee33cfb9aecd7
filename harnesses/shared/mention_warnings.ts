// Some CLIs attach the file behind any `@path` in a prompt, and cannot be told not to.
import { join, relative, resolve, sep } from "node:path";
import type { Host, Request, Vetting } from "../definition.ts";
import { isInside } from "./paths.ts";

const MAX_LOOKUPS = 2000;
const MAX_PATH_LENGTH = 4096;
const MAX_NAMED = 3;

/** CLIs disagree on where a mention starts and ends, so every reading counts. Each pattern is linear. */
const MENTIONS = [
  /@(\S+)/g,
  /@([^\s@]+)/g,
  /@((?:\\.|[^ \t\r\n,;!?()[\]{}"'`])+)/g,
  /(?<!\\)@((?:\\.|[^ \t\r\n,;!?()[\]{}"'`])+)/g,
  /@"([^"]+)(?=")/g,
  /@'([^']+)(?=')/g,
];
const CLOSING = /(?<![)\]}>.,;:!?"'`])[)\]}>.,;:!?"'`]+$/;
const STRAY = /(?<![()[\]{}"',;!.])[()[\]{}"',;!.]+$/;
const TRIMS: readonly ((text: string) => string)[] = [
  (text) => text.trim().replace(/^[`"'([{<]+/, ""),
  (text) => text.replace(/(?<!\.)\.+$/, ""),
  (text) => text.replace(CLOSING, ""),
  (text) => text.replace(STRAY, ""),
  (text) => text.replace(/(?::|#L?)\d[^]*/i, ""),
  (text) => text.replace(/^[()[\]{}"',;!.]+/, ""),
];

/** How one CLI resolves a mention. */
export interface MentionRules {
  /** It attaches nothing from outside the project and `addDirs`. */
  confined?: boolean;
  /** It attaches no folder. */
  filesOnly?: boolean;
}

/** What a prompt's mentions lead to. */
export interface Mentions {
  /** The first few that exist, as the prompt spells them. */
  found: string[];
  /** Why some could not be checked. */
  doubt?: string;
}

function readings(prompt: string): Set<string> {
  const texts = new Set<string>();
  for (const pattern of MENTIONS) for (const [, text] of prompt.matchAll(pattern)) texts.add(text);
  const raw = new Set<string>();
  for (const text of texts) {
    const plain = text.replace(/\\(.)/g, "$1");
    for (const reading of [text, plain, ...plain.split(/\s+/)]) raw.add(reading);
  }
  const names = new Set<string>();
  for (let name of raw) {
    names.add(name);
    for (const trim of TRIMS) names.add(name = trim(name));
  }
  return names;
}

/** A file system may ignore case and Unicode form, and Windows ignores a final dot. */
const folded = (name: string) => name.normalize().toLowerCase().replace(/\.$/, "");

/** Finds the mentions in `prompt` that exist. It never throws. */
export function findMentions(
  prompt: string,
  { cwd, addDirs }: Pick<Request, "cwd" | "addDirs">,
  host: Host,
  { confined, filesOnly }: MentionRules = {},
): Mentions {
  const roots = [cwd, ...addDirs];
  const listings = new Map<string, Set<string> | undefined>();
  // One listing rules out nearly every decorator, scope and address without a look-up of its own.
  const mayExist = (path: string): boolean => {
    const root = roots.find((root) => isInside(root, path));
    if (root === undefined) return !confined || roots.some((root) => aliasOf(root, path));
    if (!listings.has(root)) {
      listings.set(root, undefined);
      listings.set(root, new Set(host.list(root).map(folded)));
    }
    return listings.get(root)?.has(folded(relative(root, path).split(sep)[0])) ?? true;
  };
  const realRoots = new Map<string, string>();
  const aliasOf = (root: string, path: string): boolean => {
    if (!realRoots.has(root)) realRoots.set(root, host.realPath(root) ?? root);
    return isInside(folded(realRoots.get(root)!), folded(path));
  };

  const mentions: Mentions = { found: [] };
  const seen = new Set<string>();
  for (const name of prompt.includes("@") ? readings(prompt) : []) {
    if (name.length > MAX_PATH_LENGTH || name.includes("\0") || !/[^@./\\]/.test(name)) continue;
    try {
      const home = !confined && /^~[/\\]/.test(name) ? host.home() : undefined;
      const paths = home ? [join(home, name.slice(1))] : roots.map((root) => resolve(root, name));
      for (const path of paths) {
        if (seen.has(path) || !mayExist(path)) continue;
        if (seen.add(path).size > MAX_LOOKUPS) {
          return { ...mentions, doubt: `it names over ${MAX_LOOKUPS} possible paths` };
        }
        if (!host.realPath(path) || filesOnly && host.list(path).length > 0) continue;
        if (mentions.found.push(name) === MAX_NAMED) return mentions;
      }
    } catch (error) {
      mentions.doubt ??= error instanceof Error ? error.message : String(error);
    }
  }
  return mentions;
}

/** Refuses an advisor's prompt that would attach a file, and warns of it in the other modes. */
export function vetMentions(
  prompt: string,
  request: Request,
  host: Host,
  rules?: MentionRules,
): Vetting {
  const { found, doubt } = findMentions(prompt, request, host, rules);
  const named = [...new Set(found)].map((name) => JSON.stringify(`@${name}`)).join(", ");
  if (!named && !doubt) return {};
  if (request.mode !== "advisor") {
    const warning = named
      ? `The CLI attaches what the prompt names with ${named}`
      : `The CLI may attach what the prompt names with @, which was not checked: ${doubt}`;
    return { warnings: [warning] };
  }
  return {
    refusal: named
      ? `would attach ${named} to the prompt, and an advisor reads no file; ` +
        "remove the @, or set cwd to an empty directory"
      : `attaches any @path, and an advisor's prompt could not be checked for one: ${doubt}`,
  };
}
