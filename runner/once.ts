// A one-off run, and the steps that it shares with a conversation.
import type { HarnessDefinition, Host } from "../harnesses/definition.ts";
import type { InvokeOptions, InvokeResult, JsonSchema } from "../harnesses/types.ts";
import { refuse } from "./errors.ts";
import { hostFor } from "./plan/host.ts";
import { invocationProblem, promptProblem } from "./plan/options.ts";
import { draft, type Plan, plan, requestFor } from "./plan/plan.ts";
import { knownVersion, versionOf, versionProblem } from "./plan/probe.ts";
import { PARENT_VARIABLE } from "./process/environment.ts";
import { readEnv } from "./runtime/permissions.ts";
import { locate, type Program } from "./plan/program.ts";
import { loadSchema } from "./plan/schema.ts";
import { Session } from "./session.ts";
import { type Sink, Turn } from "./turn/turn.ts";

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

export function planOnce(
  definition: HarnessDefinition,
  prompt: string,
  options: InvokeOptions,
  { schema, host = hostFor(options.env) }: { schema?: JsonSchema; host?: Host },
): Plan {
  const request = requestFor(definition, options, schema);
  const message = draft(definition, request, host, { prompt, images: options.images, schema });
  const planned = plan(definition, request, options, host, message);
  return { ...planned, warnings: [...planned.warnings, ...message.warnings] };
}

/** The version, or nothing when the turn ends first. */
async function versionFor(plan: Plan, program: Program, turn: Turn): Promise<string | undefined> {
  const controller = new AbortController();
  turn.over.then(() => turn.stopped && controller.abort());
  const { env } = plan.invocation;
  return await versionOf(plan.definition, program, { env, signal: controller.signal });
}

/**
 * Spawns the plan's process and checks the mode's version floor. The two overlap when the prompt
 * can be held back. Gives no session when the turn was stopped before the spawn.
 */
export async function launch(
  plan: Plan,
  options: InvokeOptions,
  turn: Turn,
): Promise<Session | undefined> {
  if (turn.stopped) return;
  const { definition, spec: { minVersion }, invocation } = plan;
  const program = locate(definition, options);
  const enforce = (version: string | undefined) => {
    const problem = minVersion && versionProblem(definition, version, minVersion);
    if (problem) turn.stop(problem);
  };
  const known = knownVersion(program);
  const overlap = minVersion && !known && (turn.live || invocation.stdin !== undefined);
  if (minVersion && !overlap) enforce(known ?? await versionFor(plan, program, turn));
  if (turn.stopped) return;
  const session = await Session.start(plan, program, turn);
  if (!overlap) return session;
  try {
    const version = await versionFor(plan, program, turn);
    // A CLI that is too broken to give its version has a better error of its own.
    if (version || !turn.exit || turn.exit.success) enforce(version);
    return session;
  } catch (error) {
    await session.finish();
    throw error;
  }
}

/** Ends the session. An error about our flags gets the version that refused them. */
export async function conclude(session: Session): Promise<InvokeResult> {
  const result = await session.finish();
  if (result.error?.kind !== "arguments") return result;
  const { definition, invocation: { env } } = session.plan;
  const signal = AbortSignal.timeout(5000);
  const version = await versionOf(definition, session.program, { env, signal });
  const proven = definition.provenVersion ? ` (${definition.provenVersion} takes ours)` : "";
  const who = `${definition.name} ${version ?? "of unknown version"}`;
  result.error.message = `${who} refused the arguments${proven}: ${result.error.message}`;
  return result;
}

/** Plays `turn` on a process of its own. `options` must have been checked. */
export async function playOnce(
  definition: HarnessDefinition,
  prompt: string,
  options: InvokeOptions,
  turn: Turn,
): Promise<InvokeResult> {
  try {
    if (options.schema) turn.schema = await loadSchema(options.schema);
    const planned = planOnce(definition, prompt, options, { schema: turn.schema?.json });
    turn.begin(planned);
    const session = await launch(planned, options, turn);
    if (!session) return await turn.result();
    if (!turn.stopped) session.child.write(planned.invocation.stdin ?? "");
    session.child.closeStdin();
    await turn.over;
    return await conclude(session);
  } finally {
    turn.end();
  }
}

export async function runOnce(
  definition: HarnessDefinition,
  prompt: string,
  options: InvokeOptions,
  sink?: Sink,
): Promise<InvokeResult> {
  refuseInvalid(definition, prompt, options);
  return await playOnce(definition, prompt, options, new Turn(definition, options, sink));
}
