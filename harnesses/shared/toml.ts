import { parse } from "smol-toml";
import type { Json } from "../definition.ts";
import { isObject } from "./json.ts";

/** The document's table, or `undefined` when it is not TOML. */
export function parseToml(text: string): Json | undefined {
  try {
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch {
    return undefined;
  }
}

/** A value on one line, without the keys whose value is `undefined`. */
export function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(",")}]`;
  if (typeof value === "bigint") return String(value);
  if (!isObject(value)) return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
  const pairs = Object.entries(value).filter(([, item]) => item !== undefined).map(([key, item]) =>
    `${/^[\w-]+$/.test(key) ? key : inlineToml(key)}=${inlineToml(item)}`
  );
  return `{${pairs.join(",")}}`;
}

/** The arguments that override one key of the configuration. A table merges into the user's. */
export function setting(key: string, value: unknown): string[] {
  return ["-c", `${key}=${inlineToml(value)}`];
}
