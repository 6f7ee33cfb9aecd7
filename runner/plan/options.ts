// Checks what a caller passed, before anything is read or spawned.
import type { HarnessDefinition } from "../../harnesses/definition.ts";
import { isObject } from "../../harnesses/shared/json.ts";
import type { InvokeOptions, Mode } from "../../harnesses/types.ts";
import { show } from "../errors.ts";

export const MAX_PROMPT_BYTES = 32 * 1024 * 1024;
/** A longer timer would fire at once. */
export const MAX_TIMEOUT_MS = 2 ** 31 - 1;
/** What fits in one string, with room for the last line. */
const MAX_OUTPUT_BYTES = 400 * 1024 * 1024;

/** A test, and what passes it. */
type Rule = readonly [(value: unknown) => boolean, string];

const isText = (value: unknown): value is string =>
  typeof value === "string" && !value.includes("\0");
const isPath = (value: unknown) => isText(value) && value !== "";
const matches = (pattern: RegExp) => (value: unknown) => isText(value) && pattern.test(value);
const listOf = (test: Rule[0]) => (value: unknown) => Array.isArray(value) && value.every(test);
const between = (least: number, most: number) => (value: unknown) =>
  typeof value === "number" && value >= least && value <= most;

const BOOLEAN: Rule = [(value) => typeof value === "boolean", "true or false"];
const PATH: Rule = [isPath, "a path"];
const PATHS: Rule = [listOf(isPath), "a list of paths"];
const DURATION: Rule = [between(0, MAX_TIMEOUT_MS), `milliseconds from 0 to ${MAX_TIMEOUT_MS}`];
const NAME = matches(/^[^\s\p{Cc}@-]\P{Cc}{0,999}$/u);

const RULES = {
  tools: BOOLEAN,
  readOnly: BOOLEAN,
  structured: BOOLEAN,
  trustProject: BOOLEAN,
  model: [NAME, 'a model name that does not begin with "-", "@" or a space'],
  effort: [matches(/^[a-z]{1,64}$/), "one lowercase word"],
  resume: [matches(/^\w[\w.:-]{0,199}$/), "the sessionId of an earlier result"],
  system: [
    (value) => isText(value) && Buffer.byteLength(value) <= MAX_PROMPT_BYTES,
    "at most 32 MiB of text without NUL",
  ],
  search: [
    (value) => value === "" || NAME(value),
    'text that does not begin with "-", "@" or a space',
  ],
  cwd: PATH,
  binary: PATH,
  images: PATHS,
  addDirs: PATHS,
  extraArgs: [listOf(isText), "a list of strings without NUL"],
  env: [isObject, "an object of variables"],
  timeoutMs: DURATION,
  idleTimeoutMs: DURATION,
  maxAgeMs: [between(1, MAX_TIMEOUT_MS), `milliseconds from 1 to ${MAX_TIMEOUT_MS}`],
  maxOutputBytes: [between(1, MAX_OUTPUT_BYTES), `bytes from 1 to ${MAX_OUTPUT_BYTES}`],
  size: [(value) => Number.isInteger(value) && between(1, 256)(value), "a whole number, 1 to 256"],
  signal: [(value) => value instanceof AbortSignal, "an AbortSignal"],
  schema: [
    (value) => isObject(value) || typeof value === "function" && "~standard" in value,
    "a JSON Schema object or a Standard Schema value",
  ],
} satisfies Record<string, Rule>;

type Names = readonly (keyof typeof RULES)[];

export const DETECT_OPTIONS: Names = ["binary", "env"];
export const LIST_OPTIONS: Names = [...DETECT_OPTIONS, "search", "cwd", "timeoutMs", "signal"];
export const TURN_OPTIONS: Names = [
  ...["timeoutMs", "idleTimeoutMs", "signal", "images", "schema", "maxOutputBytes"] as const,
];
export const INVOKE_OPTIONS: Names = [
  ...["tools", "readOnly", "structured", "model", "effort", "cwd", "system", "resume"] as const,
  ...["trustProject", "addDirs", "extraArgs"] as const,
  ...DETECT_OPTIONS,
  ...TURN_OPTIONS,
];
export const POOL_OPTIONS: Names = [
  ...INVOKE_OPTIONS.filter((name) => name !== "resume"),
  ...["size", "maxAgeMs"] as const,
];

/** The first option that is unknown or malformed. */
export function optionsProblem(options: unknown, names: Names): string | undefined {
  if (!isObject(options)) return `Options must be an object: got ${show(options)}`;
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    if (!names.includes(name as Names[number])) {
      return `Unknown option ${show(name)}: this call takes ${names.join(", ")}`;
    }
    const [test, wanted] = RULES[name as Names[number]];
    if (!test(value)) return `Option ${name} must be ${wanted}: got ${show(value)}`;
  }
  // A variable's value may be a secret, so only its name is shown.
  const bad = Object.entries(options.env ?? {}).find(([name, value]) =>
    !/^[^=\0]+$/.test(name) || value !== undefined && !isText(value)
  );
  if (bad) {
    return `Option env has an invalid entry ${show(bad[0])}: ` +
      'a name holds no "=" or NUL, and a value is a string without NUL, or undefined';
  }
}

export function promptProblem(prompt: unknown): string | undefined {
  if (typeof prompt !== "string") return `The prompt must be a string: got ${show(prompt)}`;
  const bytes = Buffer.byteLength(prompt);
  if (bytes > MAX_PROMPT_BYTES) {
    return `The prompt is ${bytes} bytes, over the limit of 32 MiB: put the text in a file for the agent to read`;
  }
  if (!/\S/.test(prompt)) return `The prompt is empty: got ${show(prompt)}`;
  const nul = prompt.indexOf("\0");
  if (nul >= 0) return `The prompt holds a NUL at index ${nul}: send text, not binary data`;
}

export function modeOf({ tools, readOnly }: InvokeOptions): Mode {
  return readOnly ? "readOnly" : tools ? "agent" : "advisor";
}

export function modeOptions(mode: Mode): InvokeOptions {
  return mode === "advisor" ? {} : mode === "readOnly" ? { readOnly: true } : { tools: true };
}

const MODE_NAMES: Record<Mode, string> = {
  advisor: "advisor without tools",
  readOnly: "read-only full agent",
  agent: "full agent",
};

export function hasMode(definition: HarnessDefinition, mode: Mode, structured: boolean): boolean {
  return definition.modes[mode] !== undefined && (!structured || definition.parser !== undefined);
}

function modeProblem(definition: HarnessDefinition, options: InvokeOptions): string | undefined {
  const { id, modes } = definition;
  if (options.readOnly && options.tools === false) {
    return "Option readOnly cannot go with tools: false, since a read-only agent still has tools; leave tools out";
  }
  const mode = modeOf(options);
  if (hasMode(definition, mode, options.structured ?? false)) return;
  if (modes[mode]) {
    return `Harness ${id} has no structured ${
      MODE_NAMES[mode]
    } invocation; retry with structured: false`;
  }
  const retry = mode === "advisor" && modes.agent
    ? "; retry with tools: true to start its full agent"
    : "";
  return `Harness ${id} has no ${MODE_NAMES[mode]} invocation${retry}`;
}

/** Why `definition` cannot run with `options`, if it cannot. */
export function invocationProblem(
  definition: HarnessDefinition,
  options: InvokeOptions,
  names: Names = INVOKE_OPTIONS,
): string | undefined {
  const problem = optionsProblem(options, names) ?? modeProblem(definition, options);
  if (problem) return problem;
  const { id, flags = {}, modes } = definition;
  const mode = modeOf(options);
  for (const name of ["model", "effort", "system", "resume", "images", "addDirs"] as const) {
    if (options[name]?.length && !flags[name]) {
      return `Harness ${id} does not support the ${name} option; retry without it`;
    }
  }
  if (options.extraArgs?.length && mode !== "agent") {
    return "Option extraArgs could widen a restricted mode; retry without it, or with tools: true alone";
  }
  if (options.addDirs?.length && mode === "advisor") {
    return "Option addDirs needs tools to read with; retry with readOnly: true";
  }
  if (options.trustProject && !modes[mode]?.trusted && mode !== "agent") {
    return `Harness ${id} cannot load a project's code in this mode; retry without trustProject`;
  }
}
