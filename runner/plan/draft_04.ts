// Neither Ajv nor any CLI reads draft 4, which differs from draft 7 in three keywords.
import { isObject } from "../../harnesses/shared/json.ts";
import type { JsonSchema } from "../../harnesses/types.ts";

/** Keywords that hold a schema or a list of them. */
const SUBSCHEMAS = [
  "items",
  "additionalItems",
  "additionalProperties",
  "not",
  "allOf",
  "anyOf",
  "oneOf",
];
/** Keywords that hold schemas by name. */
const NAMED_SUBSCHEMAS = [
  "properties",
  "patternProperties",
  "definitions",
  "$defs",
  "dependencies",
];
const BOUNDS = [["exclusiveMinimum", "minimum"], ["exclusiveMaximum", "maximum"]];

function upgrade(schema: unknown): void {
  if (Array.isArray(schema)) return schema.forEach(upgrade);
  if (!isObject(schema)) return;
  const keywords: Record<string, unknown> = schema;
  if (typeof keywords.id === "string") {
    keywords.$id ??= keywords.id;
    delete keywords.id;
  }
  for (const [exclusive, bound] of BOUNDS) {
    if (keywords[exclusive] === false) delete keywords[exclusive];
    if (keywords[exclusive] !== true || keywords[bound] === undefined) continue;
    keywords[exclusive] = keywords[bound];
    delete keywords[bound];
  }
  for (const keyword of SUBSCHEMAS) upgrade(keywords[keyword]);
  for (const keyword of NAMED_SUBSCHEMAS) upgrade(Object.values(keywords[keyword] ?? {}));
}

/** Rewrites `schema` in place as draft 7, if it names draft 4 or, like OpenAPI 3.0, no draft. */
export function fromDraft04(schema: JsonSchema): JsonSchema {
  if (!isObject(schema)) return schema;
  const named = /draft-04|json-schema\.org\/schema#?$/.test(String(schema.$schema));
  if (named || schema.$schema === undefined) upgrade(schema);
  return named ? { ...schema, $schema: "http://json-schema.org/draft-07/schema#" } : schema;
}
