// Options to command line. Reads the machine only through the Host that it is handed.
import { join, resolve } from "node:path";
import type {
  Dialect,
  Flag,
  HarnessDefinition,
  Host,
  Message,
  ModeSpec,
  Request,
} from "../../harnesses/definition.ts";
import { defined } from "../../harnesses/shared/json.ts";
import type { Environment, Invocation, InvokeOptions, JsonSchema } from "../../harnesses/types.ts";
import { refuse } from "../errors.ts";
import { checkedDir, readImage } from "./host.ts";
import { modeOf } from "./options.ts";
import { PARENT_VARIABLE } from "../process/environment.ts";
import { randomId, scratchPrefix } from "../process/scratch.ts";

/** One process, ready to spawn. */
export interface Plan {
  definition: HarnessDefinition;
  request: Request;
  spec: ModeSpec;
  invocation: Invocation;
  warnings: readonly string[];
}

/** One prompt, ready to send. */
export interface Draft extends Message {
  warnings: readonly string[];
}

const PLACEHOLDER = /\{(value|json|file|cwd|dir|nonce)\}(?:(?<=\{file\})(\.\w+))?/g;

/** `schema` is the JSON Schema of the options' schema. */
export function requestFor(
  definition: HarnessDefinition,
  options: InvokeOptions,
  schema?: JsonSchema,
): Request {
  const nonce = randomId();
  const native = schema && definition.flags?.schema && (definition.takesSchema?.(schema) ?? true);
  return {
    mode: modeOf(options),
    cwd: resolve(options.cwd ?? "."),
    model: options.model,
    effort: options.effort,
    system: options.system,
    resume: options.resume,
    // CLIs know few drafts by name, and refuse a schema that names another.
    schema: native ? defined({ ...schema, $schema: undefined }) : undefined,
    trustProject: options.trustProject ?? false,
    addDirs: options.addDirs?.map(checkedDir) ?? [],
    images: options.images?.map((path) => resolve(path)),
    // Lazy, so that a run with no files needs no permission for the temp folder.
    get dir() {
      return scratchPrefix() + nonce;
    },
    nonce,
    os: Deno.build.os,
  };
}

export function draft(
  definition: HarnessDefinition,
  request: Request,
  host: Host,
  { prompt, images = [], schema }: {
    prompt: string;
    images?: readonly string[];
    schema?: JsonSchema;
  },
): Draft {
  if (schema && !request.schema) {
    prompt += "\n\nAnswer with one JSON value and nothing else. It must match this JSON Schema:\n" +
      JSON.stringify(schema);
  }
  const vetting = definition.vet?.(prompt, request, host) ?? {};
  if (vetting.refusal) refuse(`Harness ${definition.id} ${vetting.refusal}`);
  const warnings = vetting.warnings ?? [];
  return { prompt: vetting.prompt ?? prompt, images: images.map(readImage), warnings };
}

/** Fills in templates, and collects the files that they ask for. */
export class Expander {
  readonly files: Record<string, string> = {};
  /** Whether the last template took its value. */
  tookValue = false;
  readonly #request: Request;

  constructor(request: Request) {
    this.#request = request;
  }

  file(name: string, content: string): string {
    const path = join(this.#request.dir, name);
    this.files[path] = content;
    return path;
  }

  args(flag: Flag | undefined, value = "", fileName = "value"): string[] {
    this.tookValue = false;
    const template = typeof flag === "function" ? flag(value, this.#request) : flag ?? [];
    return template.map((arg) =>
      arg.replace(PLACEHOLDER, (_, name: string, extension = "") => {
        if (name === "cwd" || name === "dir" || name === "nonce") return this.#request[name];
        this.tookValue = true;
        if (name === "file") return this.file(fileName + extension, value);
        // TOML reads a JSON string too, except for a bare DEL.
        return name === "json" ? JSON.stringify(value).replaceAll("\x7f", "\\u007f") : value;
      })
    );
  }

  env(...layers: (Environment | undefined)[]): Environment {
    const entries = layers.flatMap((layer) => Object.entries(layer ?? {}));
    return Object.fromEntries(
      entries.map(([name, value]) => [name, value && this.args([value])[0]]),
    );
  }
}

/** Plans a one-off run of `message` or, without one, a process that speaks the live protocol. */
export function plan(
  definition: HarnessDefinition,
  request: Request,
  options: InvokeOptions,
  host: Host,
  message?: Message,
): Plan {
  const dialect: Dialect = message ? definition : definition.live!;
  const prepared = dialect.prepare?.(request, host) ?? {};
  const spec = { ...dialect.modes[request.mode]!, ...prepared.spec };
  if (prepared.refusal) refuse(`Harness ${definition.id} ${prepared.refusal}`);
  request.system = [spec.system, prepared.system, request.system].filter(Boolean).join("\n\n") ||
    undefined;

  const expand = new Expander(request);
  const { flags = {} } = dialect;
  const given = (name: keyof typeof flags, value: string | undefined) =>
    value === undefined ? [] : expand.args(flags[name], value, name);
  const args = [
    ...expand.args(spec.args),
    ...expand.args(request.trustProject ? spec.trusted : spec.untrusted),
    ...prepared.args ?? [],
    ...expand.args(dialect.format),
    ...given("model", request.model),
    ...given("effort", request.effort),
    ...given("system", request.system),
    ...given("schema", request.schema && JSON.stringify(request.schema)),
    ...request.addDirs.flatMap((dir) => given("addDirs", dir)),
    ...options.extraArgs ?? [],
    ...given("resume", request.resume),
    ...message?.images.flatMap(({ path }) => given("images", path)) ?? [],
  ];
  const invocation: Invocation = { command: options.binary ?? definition.binary, args };
  if (message) {
    const text = definition.stdin?.(message, request) ?? message.prompt;
    args.push(...expand.args(definition.prompt, text, "prompt"));
    if (!expand.tookValue) invocation.stdin = text;
  }
  // The mode's variables come last, so that the caller's cannot widen it.
  invocation.env = {
    PWD: request.cwd,
    ...expand.env(definition.env),
    ...options.env,
    ...expand.env(spec.env),
    ...prepared.env,
    [PARENT_VARIABLE]: definition.id,
  };
  for (const [name, content] of Object.entries({ ...spec.files, ...prepared.files })) {
    expand.file(name, content);
  }
  if (Object.keys(expand.files).length > 0) invocation.files = expand.files;
  return { definition, request, spec, invocation, warnings: prepared.warnings ?? [] };
}
