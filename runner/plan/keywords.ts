// Keywords in place of Ajv's own, which compare every pair of values or divide in binary.
import type { FuncKeywordDefinition } from "ajv";
import { identityOf } from "./answer.ts";
import { isMultiple } from "./numbers.ts";

export const KEYWORDS: readonly (FuncKeywordDefinition & { keyword: string })[] = [
  {
    keyword: "enum",
    schemaType: "array",
    errors: false,
    error: { message: "must be equal to one of the allowed values" },
    compile(values: unknown[]) {
      if (values.length === 0) throw new Error("enum must list at least one value");
      const allowed = new Set(values.map(identityOf));
      return (value) => allowed.has(identityOf(value));
    },
  },
  {
    keyword: "uniqueItems",
    type: "array",
    schemaType: "boolean",
    errors: false,
    error: { message: "must NOT have duplicate items" },
    validate: (unique: boolean, items: unknown[]) =>
      !unique || new Set(items.map(identityOf)).size === items.length,
  },
  {
    keyword: "multipleOf",
    type: "number",
    schemaType: "number",
    errors: false,
    error: { message: ({ schema }) => `must be multiple of ${schema}` },
    validate: (step: number, value: number) => isMultiple(value, step),
  },
];
