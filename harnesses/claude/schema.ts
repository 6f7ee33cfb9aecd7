// The CLI compiles a schema as strict draft 7, and offers no answer tool for one that fails.
import type { Json } from "../definition.ts";
import { isObject, strings } from "../shared/json.ts";
import type { JsonSchema } from "../types.ts";

const words = (text: string): ReadonlySet<string> => new Set(text.split(" "));

const VALUES = words(
  "type enum const required title description default examples format pattern multipleOf $ref " +
    "minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems " +
    "uniqueItems minProperties maxProperties",
);
const SCHEMAS = words("items additionalProperties propertyNames contains not allOf anyOf oneOf");
const NAMED_SCHEMAS = words("properties $defs definitions");
/** Constraints that it lacks, or takes only in some combinations. */
const UNSURE = words(
  "if then else patternProperties dependencies dependentRequired dependentSchemas prefixItems " +
    "additionalItems minContains maxContains unevaluatedItems unevaluatedProperties nullable " +
    "$dynamicRef $recursiveRef",
);
const LOCAL_REFERENCE = /^#(\/(\$defs|definitions|properties)\/.+)?$/;

function compiles(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}

function fits(key: string, value: unknown): boolean {
  if (key === "pattern") return typeof value === "string" && compiles(value);
  if (key === "$ref") return typeof value === "string" && LOCAL_REFERENCE.test(value);
  if (key.startsWith("exclusiveM")) return typeof value === "number";
  if (key === "examples") return Array.isArray(value);
  if (key === "items") return !Array.isArray(value);
  if (key === "required") {
    return Array.isArray(value) && new Set(strings(value)).size === value.length;
  }
  return !UNSURE.has(key);
}

/**
 * The schema less its annotations, such as `example`. It is `undefined` for one that the CLI may
 * not take, which is then asked for in the prompt. The answer is a tool's input, and so an object.
 */
export function nativeSchema(schema: JsonSchema): Json | undefined {
  let usable = schema.type === "object";
  const prune = (node: unknown): unknown => {
    if (Array.isArray(node)) return node.map(prune);
    if (!isObject(node)) return node;
    const kept = new Map<string, unknown>();
    for (const [key, value] of Object.entries(node)) {
      if (value === undefined) continue;
      usable &&= fits(key, value);
      if (VALUES.has(key)) kept.set(key, value);
      else if (SCHEMAS.has(key)) kept.set(key, prune(value));
      else if (NAMED_SCHEMAS.has(key) && isObject(value)) {
        const named = Object.entries(value).map(([name, part]) => [name, prune(part)]);
        kept.set(key, Object.fromEntries(named));
      }
    }
    return Object.fromEntries(kept);
  };
  const pruned = prune(schema) as Json;
  return usable ? pruned : undefined;
}
