// Options to command line. Reads the machine only through the Host that it is handed.
import type {
  Dialect,
  HarnessDefinition,
  Host,
  Message,
  ModeSpec,
  Request,
} from "../../harnesses/definition.ts";
import { defined } from "../../harnesses/shared/json.ts";
import type { Invocation, InvokeOptions, JsonSchema } from "../../harnesses/types.ts";
import { refuse } from "../errors.ts";
import { PARENT_VARIABLE } from "../process/environment.ts";
import { resolvePath } from "../process/resolve.ts";
import { randomId, scratchPrefix } from "../process/scratch.ts";
import { OS } from "../runtime/system.ts";
import { checkedDir, hostFor, readImage } from "./host.ts";
import { modeOf } from "./options.ts";
import { pathOutsideProject } from "./search_path.ts";
import { Expander } from "./templates.ts";

/** One process, ready to spawn. */
export interface Plan {
  definition: HarnessDefinition;
  request: Request;
  host: Host;
  spec: ModeSpec;
  /** Whether it speaks the live protocol. If not, the invocation holds its one prompt. */
  live: boolean;
  invocation: Invocation;
  /** Where it starts. */
  cwd: string;
  warnings: readonly string[];
}

/** One prompt, ready to send. */
export interface Draft extends Message {
  warnings: readonly string[];
}

/** What a plan takes besides the options. `schema` is the JSON Schema of theirs. */
export interface Planning {
  use?: Request["use"];
  schema?: JsonSchema;
  host?: Host;
}

export function requestFor(
  definition: HarnessDefinition,
  options: InvokeOptions,
  schema?: JsonSchema,
  use: Request["use"] = "oneOff",
): Request {
  const nonce = randomId();
  const native = schema && definition.flags?.schema && (definition.takesSchema?.(schema) ?? true);
  return {
    use,
    mode: modeOf(options),
    cwd: resolvePath(options.cwd ?? "."),
    model: options.model,
    effort: options.effort,
    system: options.system?.toWellFormed(),
    resume: options.resume,
    ephemeral: options.ephemeral,
    structured: options.structured,
    extraArgs: options.extraArgs,
    // CLIs know few drafts by name, and refuse a schema that names another.
    schema: native ? defined({ ...schema, $schema: undefined }) : undefined,
    trustProject: options.trustProject ?? false,
    addDirs: options.addDirs?.map(checkedDir) ?? [],
    images: options.images?.map((path) => resolvePath(path)),
    // Lazy, so that a run with no files needs no permission for the temp folder.
    get dir() {
      return scratchPrefix() + nonce;
    },
    nonce,
    os: OS,
  };
}

export function draft(
  { definition, request, host, live }: Pick<Plan, "definition" | "request" | "host" | "live">,
  said: { prompt: string; images?: readonly string[]; schema?: JsonSchema },
): Draft {
  let prompt = said.prompt.toWellFormed();
  if (said.schema && !request.schema) {
    prompt += "\n\nAnswer with one JSON value and nothing else. It must match this JSON Schema:\n" +
      JSON.stringify(said.schema);
  }
  const images = said.images?.map(readImage) ?? [];
  const vetter = live && definition.live?.vet ? definition.live : definition;
  const vetting = vetter.vet?.(prompt, request, host, images) ?? {};
  if (vetting.refusal) refuse(`Harness ${definition.id} ${vetting.refusal}`);
  return { prompt: vetting.prompt ?? prompt, images, warnings: vetting.warnings ?? [] };
}

/** Plans a process that is given `message` or, without one, that speaks the live protocol. */
export function plan(
  definition: HarnessDefinition,
  request: Request,
  options: InvokeOptions,
  host: Host,
  message?: Draft,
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
    ...request.ephemeral ? given("ephemeral", "") : [],
    ...options.extraArgs ?? [],
    ...given("resume", request.resume),
    ...message?.images.flatMap(({ path }) => given("images", path)) ?? [],
  ];
  const invocation: Invocation = { command: options.binary ?? definition.binary, args };
  if (message) {
    const text = definition.stdin?.(message, request, host) ?? message.prompt;
    args.push(...expand.args(definition.prompt, text, "prompt"));
    if (!expand.tookValue) invocation.stdin = text;
  }
  const cwd = prepared.cwd ?? request.cwd;
  if (cwd !== request.cwd) invocation.cwd = cwd;
  const guarded = request.mode !== "agent" && !request.trustProject;
  // The mode's variables come last, so that the caller's cannot widen it.
  invocation.env = {
    PWD: cwd,
    ...expand.env(definition.env),
    ...options.env,
    ...guarded ? pathOutsideProject(request.cwd, host) : {},
    ...expand.env(spec.env),
    ...prepared.env,
    [PARENT_VARIABLE]: definition.id,
  };
  for (const [name, content] of Object.entries({ ...spec.files, ...prepared.files })) {
    expand.file(name, content);
  }
  if (Object.keys(expand.files).length > 0) invocation.files = expand.files;
  const warnings = [...prepared.warnings ?? [], ...message?.warnings ?? []];
  return { definition, request, host, spec, live: !message, invocation, cwd, warnings };
}

/** Plans a command that answers `prompt` by itself. */
export function planOnce(
  definition: HarnessDefinition,
  prompt: string,
  options: InvokeOptions,
  { schema, host = hostFor(options.env) }: Planning,
): Plan {
  const request = requestFor(definition, options, schema);
  const said = { prompt, images: options.images, schema };
  const message = draft({ definition, request, host, live: false }, said);
  return plan(definition, request, options, host, message);
}

/** Plans a process that speaks the live protocol, where the CLI has one for this use. */
export function planLive(
  definition: HarnessDefinition,
  options: InvokeOptions,
  { use = "oneOff", schema, host = hostFor(options.env) }: Planning,
): Plan | undefined {
  const { live } = definition;
  if (!live?.modes[modeOf(options)] || !live.serves && use === "oneOff") return;
  const request = requestFor(definition, options, schema, use);
  if (live.serves?.(request, host) === false) return;
  return plan(definition, request, options, host);
}
