// Checks what a caller passed, before anything is read or spawned.
import type { HarnessDefinition } from "../../harnesses/definition.ts";
import { defined, isObject } from "../../harnesses/shared/json.ts";
import type { InvokeOptions, Mode, TurnOptions } from "../../harnesses/types.ts";
import { refuse, show } from "../errors.ts";
import { PARENT_VARIABLE } from "../process/environment.ts";
import { readEnv } from "../runtime/permissions.ts";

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

/** What takes options: `run` is a one-off run or a conversation, and `turn` one of their prompts. */
type Caller = "detect" | "list" | "turn" | "run" | "pool";

interface Option {
  rule: Rule;
  takenBy: readonly Caller[];
  /** Its flag on the command line, where the name does not tell. */
  flag?: string;
}

const PROCESS = ["run", "pool"] as const;
const PROMPT = ["turn", ...PROCESS] as const;

export const OPTIONS: Readonly<Record<string, Option>> = {
  tools: { rule: BOOLEAN, takenBy: PROCESS },
  readOnly: { rule: BOOLEAN, takenBy: PROCESS },
  structured: { rule: BOOLEAN, takenBy: PROCESS },
  model: {
    rule: [NAME, 'a model name that does not begin with "-", "@" or a space'],
    takenBy: PROCESS,
  },
  effort: { rule: [matches(/^[a-z]{1,64}$/), "one lowercase word"], takenBy: PROCESS },
  cwd: { rule: PATH, takenBy: ["list", ...PROCESS] },
  system: {
    rule: [
      (value) => isText(value) && Buffer.byteLength(value) <= MAX_PROMPT_BYTES,
      "at most 32 MiB of text without NUL",
    ],
    takenBy: PROCESS,
  },
  resume: {
    rule: [matches(/^\w[\w.:-]{0,199}$/), "the sessionId of an earlier result"],
    takenBy: ["run"],
  },
  ephemeral: { rule: BOOLEAN, takenBy: PROCESS },
  trustProject: { rule: BOOLEAN, takenBy: PROCESS, flag: "--trust-project" },
  addDirs: { rule: PATHS, takenBy: PROCESS, flag: "--add-dir" },
  extraArgs: {
    rule: [listOf(isText), "a list of strings without NUL"],
    takenBy: PROCESS,
    flag: "--extra-arg",
  },
  binary: { rule: PATH, takenBy: ["detect", "list", ...PROCESS] },
  env: { rule: [isObject, "an object of variables"], takenBy: ["detect", "list", ...PROCESS] },
  search: {
    rule: [
      (value) => value === "" || NAME(value),
      'text that does not begin with "-", "@" or a space',
    ],
    takenBy: ["list"],
  },
  timeoutMs: { rule: DURATION, takenBy: ["list", ...PROMPT] },
  idleTimeoutMs: { rule: DURATION, takenBy: PROMPT },
  signal: {
    rule: [(value) => value instanceof AbortSignal, "an AbortSignal"],
    takenBy: ["list", ...PROMPT],
  },
  images: { rule: PATHS, takenBy: PROMPT, flag: "--image" },
  schema: {
    rule: [
      (value) => isObject(value) || typeof value === "function" && "~standard" in value,
      "a JSON Schema object or a Standard Schema value",
    ],
    takenBy: PROMPT,
  },
  maxOutputBytes: {
    rule: [between(1, MAX_OUTPUT_BYTES), `bytes from 1 to ${MAX_OUTPUT_BYTES}`],
    takenBy: PROMPT,
  },
  onEvent: { rule: [(value) => typeof value === "function", "a function"], takenBy: PROMPT },
  size: {
    rule: [
      (value) => Number.isInteger(value) && between(1, 256)(value),
      "a whole number, 1 to 256",
    ],
    takenBy: ["pool"],
  },
  maxAgeMs: {
    rule: [between(1, MAX_TIMEOUT_MS), `milliseconds from 1 to ${MAX_TIMEOUT_MS}`],
    takenBy: ["pool"],
  },
};

/** The first option that is unknown or malformed. */
export function optionsProblem(options: unknown, caller: Caller): string | undefined {
  if (!isObject(options)) return `Options must be an object: got ${show(options)}`;
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    if (!OPTIONS[name]?.takenBy?.includes(caller)) {
      const names = Object.keys(OPTIONS).filter((name) => OPTIONS[name].takenBy.includes(caller));
      return `Unknown option ${show(name)}: this call takes ${names.join(", ")}`;
    }
    const [test, wanted] = OPTIONS[name].rule;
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
  caller: Caller = "run",
): string | undefined {
  const problem = optionsProblem(options, caller) ?? modeProblem(definition, options);
  if (problem) return problem;
  const { id, flags = {}, modes } = definition;
  const mode = modeOf(options);
  for (
    const name of ["model", "effort", "system", "resume", "images", "addDirs", "ephemeral"] as const
  ) {
    const value = options[name];
    if ((value === true || value && value.length > 0) && !flags[name]) {
      return `Harness ${id} does not support the ${name} option; retry without it`;
    }
  }
  if (options.ephemeral && options.resume) {
    return "Option ephemeral cannot go with resume, since that adds to a saved session; leave one out";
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

export function refuseNested(parent: string | undefined = readEnv(PARENT_VARIABLE)): void {
  if (!parent) return;
  refuse(
    `Cannot start a harness from inside a ${parent} run (${PARENT_VARIABLE} is set): ` +
      "it would inherit that run's sandbox and could hang; do the work in the outer run",
  );
}

export function refuseInvalid(
  definition: HarnessDefinition,
  prompt: string,
  options: InvokeOptions,
): void {
  const problem = invocationProblem(definition, options) ?? promptProblem(prompt);
  if (problem) refuse(problem);
  refuseNested();
}

/** Checks one turn's call, and lays its options over those of its conversation or pool. */
export function turnOptions(
  definition: HarnessDefinition,
  prompt: string,
  base: InvokeOptions,
  options: TurnOptions,
): InvokeOptions {
  const problem = optionsProblem(options, "turn");
  if (problem) refuse(problem);
  if (base.schema && options.schema) {
    refuse(
      "A schema was given at the start, and holds for every turn; leave it out of one or the other",
    );
  }
  const merged = { ...base, ...defined(options) };
  if (base.signal && options.signal) merged.signal = AbortSignal.any([base.signal, options.signal]);
  refuseInvalid(definition, prompt, merged);
  return merged;
}
