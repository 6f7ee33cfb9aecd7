// Brings a plan to a process that is at work, on a version that enforces its mode.
import type { InvokeOptions, InvokeResult, TurnOptions } from "../../harnesses/types.ts";
import { type Plan, planOnce } from "../plan/plan.ts";
import { locate } from "../plan/program.ts";
import { aborted, Limits } from "../turn/limits.ts";
import { waitFor } from "../wait.ts";
import { Connection } from "./connection.ts";
import { spawn, startsInPrivate } from "./spawn.ts";
import { knownVersion, versionOf, versionProblem } from "./version.ts";

const DIAGNOSIS_MS = 5000;
const BACKOFF_MS = [250, 1000, 3000, 8000];

/** The wait before another process, unless enough have failed. Runs that fail together spread out. */
export function backoffMs(tries: number): number | undefined {
  if (tries < BACKOFF_MS.length) return Math.round(BACKOFF_MS[tries] * (1 + Math.random()));
}

/**
 * Spawns the connection's process and checks the mode's version floor. The two overlap when the
 * prompt can be held back. Resolves with whether the version was too old.
 */
export async function launch(connection: Connection, options: InvokeOptions): Promise<boolean> {
  if (!connection.isAlive) return false;
  const { plan, signal } = connection;
  const { definition, invocation, spec: { minVersion } } = plan;
  const program = locate(definition, options);
  const where = { cwd: startsInPrivate(plan) ? undefined : plan.cwd, env: options.env, signal };
  const holdsPrompt = plan.live || invocation.stdin !== undefined;
  const known = minVersion && knownVersion(program, where);
  const overlaps = !minVersion || !known && holdsPrompt;
  if (overlaps) await spawn(connection, program);
  if (minVersion) {
    const version = known ?? await versionOf(definition, program, where);
    // A CLI that is too broken to give its version has a better error of its own.
    const isBroken = !version && connection.exit?.success === false;
    const problem = versionProblem(definition, version, minVersion);
    if (problem && !isBroken) {
      const isTooOld = !signal.aborted;
      connection.fail(problem);
      return isTooOld;
    }
  }
  if (!overlaps && connection.isAlive) await spawn(connection, program);
  connection.start();
  return false;
}

function hasOwnFloor({ definition, spec }: Plan, options: InvokeOptions): boolean {
  return planOnce(definition, "text", options, {}).spec.minVersion !== spec.minVersion;
}

/**
 * Starts a live process, and waits under `limits` until it can take a prompt or has failed. Gives
 * none when this install cannot be driven that way, and may yet run a one-off command.
 */
export async function connect(
  plan: Plan,
  options: InvokeOptions,
  limits: TurnOptions,
): Promise<Connection | undefined> {
  let connection = new Connection(plan);
  let isStopped = false;
  const clocks = new Limits(limits, (error) => {
    isStopped = true;
    connection.fail(error);
  });
  clocks.watchIdle(limits.idleTimeoutMs);
  if (limits.signal?.aborted) connection.fail(aborted());
  try {
    for (let tries = 0;; tries++) {
      const isTooOld = await launch(connection, options);
      await connection.started;
      if (!connection.isAlive) await connection.close();
      if (connection.remedy === "runOneOff" && !isStopped) return undefined;
      if (isTooOld && hasOwnFloor(plan, options)) return undefined;
      const ms = connection.remedy === "startAgain" && !isStopped ? backoffMs(tries) : undefined;
      if (ms === undefined) return connection;
      connection = new Connection(plan);
      await waitFor(connection.ended, { ms });
    }
  } catch (error) {
    await connection.close();
    throw error;
  } finally {
    clocks.clear();
  }
}

/** Gives an error about our flags the version that refused them. */
export async function diagnosed(
  result: InvokeResult,
  { definition }: Plan,
  options: InvokeOptions,
): Promise<InvokeResult> {
  if (result.error?.kind !== "arguments") return result;
  const where = { env: options.env, signal: AbortSignal.timeout(DIAGNOSIS_MS) };
  const version = await versionOf(definition, locate(definition, options), where);
  const proven = definition.provenVersion ? ` (${definition.provenVersion} takes ours)` : "";
  const who = `${definition.name} ${version ?? "of unknown version"}`;
  const message = `${who} refused the arguments${proven}: ${result.error.message}`;
  return { ...result, error: { ...result.error, message } };
}
