import stripJsonComments from "strip-json-comments";
import { parseJson } from "./json.ts";

/** The value of JSON with comments and trailing commas, or `undefined` when it is not that. */
export function parseJsonc(text: string): unknown {
  return parseJson(stripJsonComments(text, { trailingCommas: true }));
}
