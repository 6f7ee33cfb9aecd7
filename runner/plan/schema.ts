import { isObject, obj, objects, parseJson } from "../../harnesses/shared/json.ts";
import type { JsonSchema, StandardSchema } from "../../harnesses/types.ts";
import { messageOf, refuse } from "../errors.ts";

type Verdict = { value?: unknown; problem?: string };
type Validate = (value: unknown) => Verdict | Promise<Verdict>;

export interface SchemaCheck {
  json: JsonSchema;
  /** Checks the CLI's own structured value or, without one, the JSON in the answer. */
  check(text: string, native: unknown): Promise<Verdict>;
}

function standardOf(schema: StandardSchema | JsonSchema): StandardSchema["~standard"] | undefined {
  return (schema as Partial<StandardSchema>)["~standard"];
}

export function jsonSchemaOf(schema: StandardSchema | JsonSchema): JsonSchema {
  const standard = standardOf(schema);
  try {
    if (!standard) return JSON.parse(JSON.stringify(schema));
    if (standard.jsonSchema) return standard.jsonSchema.input({ target: "draft-07" });
  } catch (error) {
    refuse(`Option schema cannot be written as JSON Schema: ${messageOf(error)}`);
  }
  refuse("Option schema cannot give its JSON Schema: pass a Zod 4 value, or a JSON Schema");
}

function mismatch(path: string, why: unknown): Verdict {
  return { problem: `The answer breaks the schema at ${path || "its root"}: ${why}` };
}

function byStandard(standard: StandardSchema["~standard"]): Validate {
  return async (value) => {
    const outcome = obj(await standard.validate(value));
    if (!outcome.issues) return { value: outcome.value };
    const [issue = {}] = objects(outcome.issues);
    const path = Array.from(issue.path as unknown[] ?? [], (at) => isObject(at) ? at.key : at);
    return mismatch(path.map((key) => `/${String(key)}`).join(""), issue.message);
  };
}

/** Compiled schemas by their text, since one schema usually serves many calls. */
const compiled = new Map<string, Validate>();

async function byJsonSchema(json: JsonSchema): Promise<Validate> {
  const key = JSON.stringify(json);
  if (compiled.has(key)) return compiled.get(key)!;
  const { compile } = await import("./validator.ts");
  const firstError = await compile(json).catch((error) =>
    refuse(`Option schema is not a valid JSON Schema: ${messageOf(error)}`)
  );
  const validate: Validate = (value) => {
    const error = firstError(value);
    return error ? mismatch(error.path, error.message) : { value };
  };
  if (compiled.size >= 100) compiled.clear();
  compiled.set(key, validate);
  return validate;
}

/** The JSON in an answer: all of it, or its only fenced block. */
function valueIn(text: string): unknown {
  const whole = parseJson(text);
  if (whole !== undefined) return whole;
  const parts = text.split(/^[ \t]*```\w*[ \t]*\r?$/m);
  return parts.length === 3 ? parseJson(parts[1]) : undefined;
}

/** Refuses an invalid schema. */
export async function loadSchema(schema: StandardSchema | JsonSchema): Promise<SchemaCheck> {
  const json = jsonSchemaOf(schema);
  const standard = standardOf(schema);
  const validate = standard ? byStandard(standard) : await byJsonSchema(json);
  return {
    json,
    async check(text, native) {
      const value = native === undefined ? valueIn(text) : native;
      if (value === undefined) return mismatch("", "it is not JSON");
      try {
        return await validate(value);
      } catch (error) {
        return mismatch("", `the check threw: ${messageOf(error)}`);
      }
    },
  };
}
