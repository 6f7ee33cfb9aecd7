// The only module that imports Ajv. It is loaded when a JSON Schema is first used.
import { Ajv } from "ajv";
import formats from "ajv-formats";
import type { JsonSchema } from "../../harnesses/types.ts";
import { KEYWORDS } from "./keywords.ts";

/** Keywords that draft 7 would ignore, so that a wrong answer would pass. */
const NEWER_KEYWORDS =
  /"(prefixItems|unevaluated(Items|Properties)|dependent(Required|Schemas)|m(in|ax)Contains|\$dynamicRef)":/;

async function draftOf({ $schema, ...rest }: JsonSchema): Promise<typeof Ajv> {
  const draft = String($schema ?? "");
  if (draft.includes("2019-09")) return (await import("ajv/dist/2019.js")).Ajv2019;
  if (draft.includes("2020-12") || !draft && NEWER_KEYWORDS.test(JSON.stringify(rest))) {
    return (await import("ajv/dist/2020.js")).Ajv2020;
  }
  return Ajv;
}

/** Unicode mode refuses escapes that other languages take, as in `[\w-.]` and `\-`. */
function patternOf(source: string, flags: string): RegExp {
  try {
    return new RegExp(source, flags);
  } catch {
    // Outside Unicode mode, these would match their own letters.
    const unicode = /\\[pPu]\{/.test(source);
    return unicode ? new RegExp(source.replace(/\\(.)/g, plainEscape), flags) : new RegExp(source);
  }
}

function plainEscape(escape: string, character: string): string {
  const punctuation = /[!-/:-@[-`{-~ ]/.test(character);
  return punctuation ? `\\x${character.charCodeAt(0).toString(16)}` : escape;
}

/** Rejects for an invalid schema. The function that it gives returns a value's first error. */
export async function compile(
  schema: JsonSchema,
): Promise<(value: unknown) => { path: string; message?: string } | undefined> {
  const ajv = new (await draftOf(schema))({
    strict: false,
    logger: false,
    ownProperties: true,
    code: { regExp: Object.assign(patternOf, { code: "patternOf" }) },
  });
  for (const definition of KEYWORDS) ajv.removeKeyword(definition.keyword).addKeyword(definition);
  formats.default(ajv);
  // With $async, Ajv would return a promise, which reads as a pass.
  const { $schema: _draft, $async: _async, ...rest } = schema;
  const validate = ajv.compile(rest);
  return (value) => {
    if (validate(value)) return;
    const [{ instancePath, params, message }] = validate.errors!;
    const property = params.missingProperty ?? params.additionalProperty;
    return { path: property === undefined ? instancePath : `${instancePath}/${property}`, message };
  };
}
