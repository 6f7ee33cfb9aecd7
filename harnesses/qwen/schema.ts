// Qwen Code compiles a schema as strict draft 7, and does not start if a keyword is unknown there.
import { isObject } from "../shared/json.ts";
import type { JsonSchema } from "../types.ts";

const PLAIN =
  /^(type|enum|const|required|title|description|default|examples|format|pattern|multipleOf|uniqueItems|\$ref|m(in|ax)(imum|Length|Items|Properties)|exclusiveM(in|ax)imum)$/;
const NESTED = /^(items|additionalProperties|propertyNames|not|(all|any|one)Of)$/;
const NAMED = /^(properties|definitions|\$defs)$/;

function compiles(schema: unknown): boolean {
  if (!isObject(schema)) return typeof schema === "boolean";
  return Object.entries(schema).every(([keyword, value]) => {
    if (NAMED.test(keyword)) return isObject(value) && Object.values(value).every(compiles);
    return NESTED.test(keyword) ? [value].flat().every(compiles) : PLAIN.test(keyword);
  });
}

/** The answer is a tool's input, so it must be an object. */
export function takesSchema(schema: JsonSchema): boolean {
  return schema.type === "object" && schema.$ref === undefined && compiles(schema);
}
