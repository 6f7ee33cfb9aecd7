// Total accessors for a CLI's JSON: a value of the wrong type reads as missing.
import type { Json } from "../definition.ts";
import type { Usage } from "../types.ts";

const EMPTY: Json = Object.freeze({});

export function isObject(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function obj(value: unknown): Json {
  return isObject(value) ? value : EMPTY;
}

export function str(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

export function num(value: unknown): number | undefined {
  return Number.isFinite(value) ? value as number : undefined;
}

export function objects(value: unknown): Json[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

export function strings(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === "string") : [];
}

/** The value of a JSON text, or `undefined` when it is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The text of a content field, which is a string or a list of typed blocks. */
export function textOf(content: unknown, separator = ""): string {
  return str(content) ??
    objects(content).flatMap((block) => str(block.text) ?? []).join(separator);
}

/** Adds the numbers among `values`. With none, the sum is unknown. */
export function sum(...values: unknown[]): number | undefined {
  let total: number | undefined;
  for (const value of values) if (num(value) !== undefined) total = (total ?? 0) + num(value)!;
  return total;
}

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: sum(a.inputTokens, b.inputTokens),
    cachedInputTokens: sum(a.cachedInputTokens, b.cachedInputTokens),
    outputTokens: sum(a.outputTokens, b.outputTokens),
    costUsd: sum(a.costUsd, b.costUsd),
  };
}

/** A copy without the keys whose value is `undefined`. */
export function defined<T extends object>(value: T): T {
  return Object.fromEntries(Object.entries(value).filter(([, item]) => item !== undefined)) as T;
}

/** Lays objects over one another, deeply, with each key where it first appeared. */
export function merge(...layers: unknown[]): Json {
  const merged = new Map<string, unknown>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(obj(layer)))) {
    const before = merged.get(key);
    merged.set(key, isObject(before) && isObject(value) ? merge(before, value) : value);
  }
  return Object.fromEntries(merged);
}

const UNSAFE = /\\\\|\\ud[89a-f][\da-f]{2}|[\u0085\u2028\u2029]/g;

/**
 * A value as one line of JSON that any CLI can read. Some drop a line that holds half a surrogate
 * pair, and some split lines at Unicode's separators.
 */
export function jsonLine(value: unknown): string {
  const safe = JSON.stringify(value).replace(UNSAFE, (found) => {
    if (found.length > 2) return "\ufffd";
    if (found.length === 2) return found;
    return `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
  return `${safe}\n`;
}
