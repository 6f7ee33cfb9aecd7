import { isObject, obj, objects } from "../../harnesses/shared/json.ts";
import type { JsonSchema, StandardSchema } from "../../harnesses/types.ts";
import { messageOf, refuse } from "../errors.ts";
import { identityOf, valuesIn } from "./answer.ts";
import { fromDraft04 } from "./draft_04.ts";
import { changedNumber, doubtfulNumber } from "./numbers.ts";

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
    if (!standard) return fromDraft04(JSON.parse(JSON.stringify(schema)));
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

const MAX_VALUES = 200;

function inexact(number: string | number): Verdict {
  const shown = String(number).slice(0, 60);
  const problem = `The answer holds a number that JavaScript cannot keep exactly, near ${shown}; ` +
    "have the schema ask for it as a string";
  return { problem };
}

async function checkNative(value: unknown, validate: Validate): Promise<Verdict> {
  const doubtful = doubtfulNumber(value);
  return doubtful === undefined ? await validate(value) : inexact(doubtful);
}

/** Takes the one value in `text` that fits. With none, the longest is what the model meant. */
async function checkText(text: string, validate: Validate): Promise<Verdict> {
  const values = [...valuesIn(text)].sort(([a], [b]) => b.length - a.length);
  if (values.length > MAX_VALUES) {
    return mismatch("", `it holds ${values.length} values, and not one`);
  }
  let fitting: { value: unknown; verdict: Verdict } | undefined;
  let failed: Verdict | undefined;
  for (const [source, value] of values) {
    const changed = changedNumber(source);
    if (changed !== undefined) return inexact(changed);
    const verdict = await validate(value);
    if (verdict.problem) failed ??= verdict;
    else if (!fitting) fitting = { value, verdict };
    else if (identityOf(value) !== identityOf(fitting.value)) {
      return mismatch("", "it holds several values that fit, and not one");
    }
  }
  return fitting?.verdict ?? failed ?? mismatch("", "it is not JSON");
}

/** Refuses an invalid schema. */
export async function loadSchema(schema: StandardSchema | JsonSchema): Promise<SchemaCheck> {
  const json = jsonSchemaOf(schema);
  const standard = standardOf(schema);
  const unlimited = standard ? byStandard(standard) : await byJsonSchema(json);
  const { TimeLimit } = await import("./time_limit.ts");
  return {
    json,
    async check(text, native) {
      const limit = new TimeLimit();
      const validate: Validate = (value) => limit.run(() => unlimited(value));
      try {
        return await (native === undefined
          ? checkText(text, validate)
          : checkNative(native, validate));
      } catch (error) {
        if (!limit.passed) return mismatch("", `the check threw: ${messageOf(error)}`);
        const problem =
          `The answer could not be checked against the schema in ${limit.seconds} s; ` +
          "look for a pattern that repeats a repetition, such as (\\w+\\s?)*";
        return { problem };
      }
    },
  };
}
