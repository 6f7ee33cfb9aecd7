// Codex sends a schema as strict, and the API refuses the whole request for one outside its subset.
import { isObject, obj, str, strings } from "../shared/json.ts";
import type { JsonSchema } from "../types.ts";

const MAX_DEPTH = 10;
/** Under this length, a schema cannot pass the API's limits on properties and enums. */
const MAX_LENGTH = 15_000;
const MAX_ENUM = 250;
const KEYWORDS = new Set([
  ...["type", "title", "description", "enum", "const", "anyOf", "$defs"],
  ...["properties", "required", "additionalProperties", "items", "minItems", "maxItems"],
  ...["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
  ...["pattern", "format"],
]);
const FORMATS = /^(date-time|time|date|duration|email|hostname|ipv4|ipv6|uuid)$/;
const LOOKAROUND_OR_BACKREFERENCE = /\(\?<?[=!]|\\[1-9k]/;

function isStrict(schema: unknown, depth: number): boolean {
  if (!isObject(schema) || depth > MAX_DEPTH) return false;
  const keys = Object.keys(schema);
  if (schema.$ref !== undefined) {
    return keys.length === 1 && /^#(\/\$defs\/[^/]+)?$/.test(str(schema.$ref) ?? "");
  }
  const types = strings([schema.type].flat());
  const { properties, anyOf = [], items, format, pattern } = schema;
  const names = Object.keys(obj(properties));
  const required = strings(schema.required);
  const closed = isObject(properties) && schema.additionalProperties === false &&
    required.length === names.length && names.every((name) => required.includes(name));
  return keys.every((key) => KEYWORDS.has(key) || depth === 0 && key === "$schema") &&
    (types.length > 0 || schema.anyOf !== undefined) &&
    (closed || !types.includes("object")) &&
    (format === undefined || FORMATS.test(str(format) ?? "")) &&
    !LOOKAROUND_OR_BACKREFERENCE.test(str(pattern) ?? "") &&
    [schema.enum].flat().length <= MAX_ENUM &&
    [
      ...Object.values(obj(properties)),
      ...Object.values(obj(schema.$defs)),
      ...[anyOf].flat(),
      ...types.includes("array") ? [items] : [],
    ].every((child) => isStrict(child, depth + 1));
}

export function takesSchema(schema: JsonSchema): boolean {
  return schema.type === "object" && schema.anyOf === undefined && isStrict(schema, 0) &&
    JSON.stringify(schema).length < MAX_LENGTH;
}
