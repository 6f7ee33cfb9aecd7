// The JSON values in an answer, which a model may have wrapped in words.
import { isObject, parseJson } from "../../harnesses/shared/json.ts";

const FENCE = /^[ \t]*```\w*[ \t]*\r?$/m;
const OPENS_JSON = /\{\s*"|\[\s*(?:["[{\d-]|true|false|null)/y;
/** Each bracket that never closes costs a pass over the rest of the text. */
const MAX_UNCLOSED = 20;

/** The index after the bracket that closes the one at `start`. */
function endOf(text: string, start: number): number | undefined {
  let depth = 0;
  let quoted = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === '"') quoted = !quoted;
    else if (quoted) at += character === "\\" ? 1 : 0;
    else if (character === "{" || character === "[") depth++;
    else if (character === "}" || character === "]") depth--;
    if (depth === 0) return at + 1;
  }
}

/** The outermost spans in brackets. A part of a broken value is never taken for the answer. */
function bracketed(text: string): string[] {
  const spans = [];
  const opener = /[[{]/g;
  let unclosed = 0;
  for (let match = opener.exec(text); match; match = opener.exec(text)) {
    const end = endOf(text, match.index);
    if (end === undefined) {
      OPENS_JSON.lastIndex = match.index;
      unclosed++;
      if (OPENS_JSON.test(text) || unclosed > MAX_UNCLOSED) return [];
    } else {
      spans.push(text.slice(match.index, end));
      opener.lastIndex = end;
    }
  }
  return spans;
}

function fenced(text: string): string[] {
  return text.split(FENCE).slice(0, -1).filter((_, index) => index % 2 === 1);
}

/**
 * The values that an answer offers, by their JSON text: all of it, or else its fenced blocks, or
 * else the objects and arrays among its words.
 */
export function valuesIn(text: string): Map<string, unknown> {
  const values = new Map<string, unknown>();
  for (const find of [(all: string) => [all], fenced, bracketed]) {
    for (const source of new Set(find(text).map((found) => found.trim()))) {
      const value = parseJson(source);
      if (value !== undefined) values.set(source, value);
    }
    if (values.size > 0) break;
  }
  return values;
}

function sorted(_key: string, value: unknown): unknown {
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1));
}

/** A text that two JSON values share exactly when they are equal. */
export function identityOf(value: unknown): string {
  return JSON.stringify(value, sorted);
}
