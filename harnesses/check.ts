import type { HarnessDefinition } from "./definition.ts";
import { isObject } from "./shared/json.ts";

type Check = (value: unknown, path: string) => string | undefined;

const is = (test: (value: unknown) => boolean, wanted: string): Check => (value, path) =>
  test(value) ? undefined : `${path} must be ${wanted}`;
const isStrings = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((item) => typeof item === "string" && !item.includes("\0"));
const matching = (pattern: RegExp, wanted: string) =>
  is((value) => typeof value === "string" && pattern.test(value), wanted);

function shape(fields: Record<string, Check>, ...required: string[]): Check {
  return (value, path) => {
    if (!isObject(value)) return `${path} must be an object`;
    const missing = required.find((name) => value[name] === undefined);
    if (missing) return `${path}.${missing} is missing`;
    for (const [name, field] of Object.entries(value)) {
      if (!Object.hasOwn(fields, name)) {
        return `${path}.${name} is not one of ${Object.keys(fields).join(", ")}`;
      }
      const problem = field === undefined ? undefined : fields[name](field, `${path}.${name}`);
      if (problem) return problem;
    }
  };
}

function each(check: Check, ...names: string[]): Record<string, Check> {
  return Object.fromEntries(names.map((name) => [name, check]));
}

const string = is((value) => typeof value === "string", "a string");
const text = matching(/\S/, "a string that is not empty");
const boolean = is((value) => typeof value === "boolean", "true or false");
const fn = is((value) => typeof value === "function", "a function");
const list = is(isStrings, "a list of strings");
const flag = is((value) => isStrings(value) || typeof value === "function", "a list or a function");
const env = is(
  (value) => isObject(value) && isStrings(Object.values(value).map((item) => item ?? "")),
  "an object of strings",
);
const files = is(
  (value) =>
    !env(value, "") && Object.keys(value as object).every((name) => /^\w[\w.-]*$/.test(name)),
  "an object of texts by plain file name",
);
const version = matching(/^\d+\.\d+\.\d+/, "a version such as 1.2.3");

const mode = shape({
  ...each(list, "args", "untrusted", "trusted", "tools"),
  env,
  files,
  system: text,
  minVersion: version,
}, "args");

const dialect = {
  modes: shape(each(mode, "advisor", "readOnly", "agent")),
  format: list,
  exitGraceMs: is((value) => Number.isFinite(value) && Number(value) >= 0, "milliseconds"),
  flags: shape(
    each(flag, "model", "effort", "system", "schema", "addDirs", "resume", "images", "ephemeral"),
  ),
  ...each(fn, "prepare", "parser"),
};

const definition = shape(
  {
    ...dialect,
    id: matching(/^[a-z][a-z\d]*(-[a-z\d]+)*$/, "lowercase words joined by hyphens"),
    ...each(text, "name", "binary", "install", "login", "package"),
    ...each(boolean, "probeVersion", "streamsText"),
    ...each(list, "versionArgs", "helpers", "services", "limits"),
    ...each(fn, "native", "stdin", "vet", "takesSchema", "rig"),
    provenVersion: version,
    env,
    prompt: flag,
    plain: shape(each(string, "separator", "end"), "end"),
    structured: matching(/^(events|result)$/, '"events" or "result"'),
    readOnlyNetwork: shape(each(boolean, "linux", "darwin", "windows")),
    models: shape(
      { args: list, search: list, env, inProject: boolean, parse: fn },
      "args",
      "parse",
    ),
    live: shape({ ...dialect, ...each(fn, "serves", "vet", "dependsOn") }, "modes", "parser"),
  },
  ...["id", "name", "binary", "modes"],
);

/** What is wrong with a definition, if anything. */
export function definitionProblem(value: HarnessDefinition): string | undefined {
  const problem = definition(value, "definition");
  if (problem) return problem;
  if (!Object.values(value.modes).some(Boolean)) return "definition.modes must hold a mode";
  const { prompt } = value;
  if (Array.isArray(prompt) && prompt.includes("{value}") && !prompt.includes("--")) {
    return 'definition.prompt would let a prompt be read as a flag: put "--" before "{value}", or use "--flag={value}"';
  }
}
