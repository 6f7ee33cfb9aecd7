// Asks a CLI for its version, and holds that against a mode's floor.
import type { HarnessDefinition } from "../../harnesses/definition.ts";
import type { InvokeOptions, InvokeResult, RunError } from "../../harnesses/types.ts";
import type { Plan } from "../plan/plan.ts";
import { planProbe } from "../plan/probe.ts";
import type { Program } from "../plan/program.ts";
import { Turn } from "../turn/turn.ts";
import { Connection } from "./connection.ts";
import { spawn } from "./spawn.ts";

const VERSION_TIMEOUT_MS = 60_000;
const VERSION = /\d+\.\d+\.\d+(?:-[\w.]*\w)?/;
/** A version manager's shim stays the same file when the version behind it changes. */
const REMEMBER_MS = 60_000;
const MAX_REMEMBERED = 1000;

/** With `cwd`, the probe starts there: a version manager picks the version by the folder. */
type Where = Pick<InvokeOptions, "cwd" | "env" | "signal">;

const remembered = new Map<string, { version: string; at: number }>();

function keyOf({ stamp }: Program, { cwd, env }: Where): string | undefined {
  return stamp && JSON.stringify([stamp, cwd, env]);
}

/** Runs the plan of a probe to its end. */
export async function runProbe(
  plan: Plan,
  program: () => Program,
  options: InvokeOptions,
): Promise<InvokeResult> {
  using turn = new Turn(plan.definition, options);
  turn.begin(plan);
  if (turn.stopped) return await turn.result();
  const connection = new Connection(plan);
  const over = connection.play(turn);
  await spawn(connection, program());
  connection.start();
  await over;
  await connection.close();
  return await turn.result();
}

/** The version, when it can be had without starting the program. */
export function knownVersion(program: Program, where: Where): string | undefined {
  if (program.packageVersion) return program.packageVersion;
  const known = remembered.get(keyOf(program, where) ?? "");
  return known && performance.now() - known.at < REMEMBER_MS ? known.version : undefined;
}

export async function versionOf(
  definition: HarnessDefinition,
  program: Program,
  where: Where,
): Promise<string | undefined> {
  const known = knownVersion(program, where);
  if (known) return known;
  const { cwd, env, signal } = where;
  const options = { cwd, env, signal, timeoutMs: VERSION_TIMEOUT_MS };
  const probe = { args: definition.versionArgs ?? ["--version"], inProject: cwd !== undefined };
  const plan = planProbe(definition, probe, options);
  const { stdout, stderr, error } = await runProbe(plan, () => program, options);
  const version = error ? undefined : (VERSION.exec(stdout) ?? VERSION.exec(stderr))?.[0];
  const key = keyOf(program, where);
  if (remembered.size >= MAX_REMEMBERED) remembered.clear();
  if (version && key) remembered.set(key, { version, at: performance.now() });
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
