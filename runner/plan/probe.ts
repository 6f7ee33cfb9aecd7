// Short commands that ask a CLI about itself: its version and its models.
import { parse } from "node:path";
import type { HarnessDefinition, Template } from "../../harnesses/definition.ts";
import type {
  Environment,
  InvokeResult,
  ListModelsOptions,
  ModelsResult,
  RunError,
} from "../../harnesses/types.ts";
import { refuse, show } from "../errors.ts";
import { hostFor } from "./host.ts";
import { LIST_OPTIONS, optionsProblem } from "./options.ts";
import { plan, requestFor } from "./plan.ts";
import { locate, type Program } from "./program.ts";
import { Session } from "../session.ts";
import { Turn } from "../turn/turn.ts";

const VERSION_TIMEOUT_MS = 60_000;
const VERSION = /\d+\.\d+\.\d+(?:-[\w.]*\w)?/;

/** Some CLIs run code from their working directory even for --version. Nobody keeps any here. */
function neutralDir(): string {
  return parse(Deno.execPath()).root;
}

async function probe(
  of: HarnessDefinition,
  command: { args: Template; value?: string; env?: Environment },
  { search: _, ...options }: ListModelsOptions,
  program?: Program,
): Promise<InvokeResult> {
  const { id, name, binary, install } = of;
  const modes = { advisor: { args: [], env: command.env } };
  const definition = { id, name, binary, install, env: of.env, modes, prompt: command.args };
  const message = { prompt: command.value ?? "", images: [] };
  const request = requestFor(definition, options);
  const planned = plan(definition, request, options, hostFor(options.env), message);
  const turn = new Turn(definition, options);
  try {
    turn.begin(planned);
    if (turn.stopped) return await turn.result();
    const session = await Session.start(planned, program ?? locate(of, options), turn);
    session.child.closeStdin();
    await turn.over;
    return await session.finish();
  } finally {
    turn.end();
  }
}

const versions = new Map<string, string>();

/** The version, when it can be had without starting the program. */
export function knownVersion(program: Program): string | undefined {
  return program.packageVersion ?? (program.stamp && versions.get(program.stamp));
}

export async function versionOf(
  definition: HarnessDefinition,
  program: Program,
  options: { env?: Environment; signal?: AbortSignal },
): Promise<string | undefined> {
  const known = knownVersion(program);
  if (known) return known;
  const { stdout, stderr, error } = await probe(
    definition,
    { args: definition.versionArgs ?? ["--version"] },
    { env: options.env, signal: options.signal, cwd: neutralDir(), timeoutMs: VERSION_TIMEOUT_MS },
    program,
  );
  const version = error ? undefined : (VERSION.exec(stdout) ?? VERSION.exec(stderr))?.[0];
  if (version && program.stamp) versions.set(program.stamp, version);
  return version;
}

/** The `mode` error for a version that is not known to enforce the mode. */
export function versionProblem(
  { name }: HarnessDefinition,
  version: string | undefined,
  floor: string,
): RunError | undefined {
  const [have, need] = [version ?? "0.0.0", floor].map((text) => text.split(/\D+/, 3).map(Number));
  const differs = need.findIndex((part, index) => part !== have[index]);
  if (differs < 0 || have[differs] > need[differs]) return;
  const found = version ? `this is ${version}` : "this one did not give its version";
  const message = `${name} enforces this mode from version ${floor}, and ${found}; upgrade it`;
  return { kind: "mode", message };
}

export async function listModels(
  definition: HarnessDefinition,
  options: ListModelsOptions,
): Promise<ModelsResult> {
  const listing = definition.models ?? refuse(`Harness ${definition.id} has no model listing`);
  const problem = optionsProblem(options, LIST_OPTIONS);
  if (problem) refuse(problem);
  const { search = "" } = options;
  const native = search ? listing.search : undefined;
  const result = await probe(
    definition,
    { args: native ?? listing.args, value: search, env: listing.env },
    { ...options, cwd: listing.inProject ? options.cwd : neutralDir() },
  );
  if (result.error) return { ...result, models: [] };
  const models = listing.parse(result.stdout, result.stderr);
  if (!models) {
    const message = `The output is not a model listing: ${show(result.stdout)}`;
    return { ...result, exitCode: 1, error: { kind: "incomplete", message }, models: [] };
  }
  const wanted = native ? "" : search.toLowerCase();
  return { ...result, models: models.filter(({ id }) => id.toLowerCase().includes(wanted)) };
}
