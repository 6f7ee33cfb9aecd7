// Some CLIs attach the file behind any `@path` in a prompt, and cannot be told not to. A word joiner
// after the `@` is invisible and spoils the path. A model may copy it, so it goes only where needed.
import type { Host, Request } from "../definition.ts";
import { JOINER, MentionTargets, type TargetRules } from "./mention_targets.ts";

/** How one CLI reads and resolves a mention. */
export interface MentionRules extends TargetRules {
  /** It takes the next word for the path, also after white space. */
  spaced?: boolean;
}

/** How many times over the prompt may be read. Mentions overlap, so `@@@…` would be quadratic. */
const MAX_REREADS = 16;

/** CLIs disagree on where a mention ends, so every reading counts. */
const EXTENTS = [
  /\S+/y,
  /[^\s@]+/y,
  /(?:\\.|[^ \t\r\n,;!?()[\]{}"'`])+/y,
  /"([^"]+)"/y,
  /'([^']+)'/y,
];
const SPACED_EXTENT = /\p{White_Space}*(\P{White_Space}+)/uy;

/** What one CLI or another takes off a mention, in turn. Each pattern is linear. */
const TRIMS = [
  /^@/,
  /:L?\d+-L?\d+$/,
  /^\s*[`"'([{<]*/,
  /^:/,
  /(?<![\s.])[\s.]+$/,
  /(?<![)\]}>.,;:!?"'`])[)\]}>.,;:!?"'`]+$/,
  /(?::|#L?)\d[^]*/i,
  /^[()[\]{}"',;!.]+/,
];

/** Where a path gets past its spoiled first name: inside a `..`, and after an escaped space. */
const DETOURS = /[/\\]\.(?=\\?\.)|\\\s/g;

/** The texts that a mention may consist of, when its `@` ends at `start`, and where the last ends. */
function extents(text: string, start: number, { spaced }: MentionRules) {
  const texts = new Set<string>();
  let end = start;
  for (const pattern of spaced ? [SPACED_EXTENT, ...EXTENTS] : EXTENTS) {
    pattern.lastIndex = start;
    const match = pattern.exec(text);
    if (!match) continue;
    texts.add(match[1] ?? match[0]);
    end = Math.max(end, pattern.lastIndex);
  }
  return { texts, end };
}

function spellings(texts: Iterable<string>): Set<string> {
  const names = new Set<string>();
  for (const text of texts) {
    const plain = text.replace(/\\(.)/g, "$1");
    for (let name of new Set([text, plain, ...plain.split(/\s+/)])) {
      names.add(name);
      for (const trim of TRIMS) {
        name = name.replace(trim, "");
        names.add(name);
      }
    }
  }
  names.delete("");
  return names;
}

function endsOf(pattern: RegExp, text: string, offset: number): number[] {
  return Array.from(text.matchAll(pattern), (match) => offset + match.index + match[0].length);
}

/** The places in `prompt` that need a shield. */
function weakPoints(prompt: string, targets: MentionTargets, rules: MentionRules): number[] {
  const resolves = (texts: Set<string>) => [...spellings(texts)].some((name) => targets.has(name));
  const points: number[][] = [];
  let budget = MAX_REREADS * prompt.length;
  for (const start of endsOf(/@/g, prompt, 0)) {
    const { texts, end } = extents(prompt, start, rules);
    budget -= end - start;
    if (budget < 0) {
      const rest = prompt.slice(start);
      points.push([start], endsOf(/@/g, rest, start), endsOf(DETOURS, rest, start));
      break;
    }
    if (!resolves(texts)) continue;
    points.push([start]);
    const mention = prompt.slice(start, end);
    const detours = endsOf(DETOURS, mention, start);
    if (detours.length > 0 && resolves(extents(JOINER + mention, 0, rules).texts)) {
      points.push(detours);
    }
  }
  return [...new Set(points.flat())].sort((a, b) => a - b);
}

/**
 * Returns `prompt` with a word joiner (U+2060) after each `@` that could attach something, or that
 * could not be checked. It never throws, and adds nothing but joiners.
 */
export function shieldMentions(
  prompt: string,
  request: Pick<Request, "cwd" | "addDirs" | "os">,
  host: Host,
  rules: MentionRules = {},
): string {
  if (!prompt.includes("@")) return prompt;
  const targets = new MentionTargets(request, host, rules);
  const starts = [0, ...weakPoints(prompt, targets, rules)];
  return starts.map((start, index) => prompt.slice(start, starts[index + 1])).join(targets.shield);
}
