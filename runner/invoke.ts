// A one-off run: a connection with one turn.
import { setTimeout as delay } from "node:timers/promises";
import type { HarnessDefinition } from "../harnesses/definition.ts";
import type { InvokeOptions, InvokeResult } from "../harnesses/types.ts";
import { Connection } from "./connection/connection.ts";
import { backoffMs, connect, diagnosed, launch } from "./connection/launch.ts";
import { refuseInvalid } from "./plan/options.ts";
import { type Draft, draft, planLive, planOnce } from "./plan/plan.ts";
import { loadSchema, type SchemaCheck } from "./plan/schema.ts";
import { claimSession } from "./sessions.ts";
import type { Sink } from "./turn/events.ts";
import { Turn } from "./turn/turn.ts";

const SURVIVORS_POLL_MS = 100;

/** One prompt with its checked options, and the turn that hears its answer. */
export interface Call {
  definition: HarnessDefinition;
  prompt: string;
  options: InvokeOptions;
  turn: Turn;
}

/** Sends a prompt to a live process, and waits until its turn is over. */
export function playLive(
  connection: Connection,
  message: Draft,
  { turn, schema }: { turn: Turn; schema: SchemaCheck | undefined },
): Promise<void> {
  turn.begin(connection.plan, schema);
  for (const warning of message.warnings) turn.warn(warning);
  return connection.play(turn, message);
}

/** Plays the turn on a process of its own, which it leaves to the caller to stop. */
async function attempt(call: Call, schema: SchemaCheck | undefined): Promise<Connection> {
  const { definition, prompt, options, turn } = call;
  const live = planLive(definition, options, { schema: schema?.json });
  if (live) {
    const message = draft(live, { prompt, images: options.images, schema: schema?.json });
    const limits = { signal: turn.signal, idleTimeoutMs: options.idleTimeoutMs };
    const connection = await connect(live, options, limits);
    if (connection) {
      await playLive(connection, message, { turn, schema });
      await connection.dismiss(turn.signal);
      return connection;
    }
  }
  const plan = planOnce(definition, prompt, options, { schema: schema?.json });
  const connection = new Connection(plan);
  turn.begin(plan, schema);
  const over = connection.play(turn);
  await launch(connection, options).catch(async (error) => {
    await connection.close();
    throw error;
  });
  await over;
  return connection;
}

/** Some CLIs exit and leave a background command at work. The turn waits for that too. */
async function outwaitSurvivors(connection: Connection, turn: Turn): Promise<void> {
  while (turn.awaitsCommands && connection.survivors.length > 0) {
    await delay(SURVIVORS_POLL_MS);
    await connection.stop({ spare: true });
    if (connection.survivors.length === 0) turn.report({ type: "background", tasks: [] });
  }
}

/**
 * Plays a turn on a new process, and ends that. What an agent started outside the CLI's group is
 * left as the connection's `survivors`, for the caller to keep or end as it closes the connection.
 */
export async function playOnce(call: Call): Promise<Connection> {
  const { options, turn } = call;
  const schema = options.schema && await loadSchema(options.schema);
  for (let tries = 0;; tries++) {
    const connection = await attempt(call, schema);
    try {
      // Whether an agent succeeded may show only in its last output, so the rest waits for that.
      await connection.stop({ spare: connection.plan.request.mode === "agent" && !turn.stopped });
      await outwaitSurvivors(connection, turn);
    } catch (error) {
      await connection.close({ spare: true });
      throw error;
    }
    const delayMs = turn.mayTryAgain ? backoffMs(tries) : undefined;
    if (delayMs === undefined) return connection;
    await connection.close();
    await turn.tryAgain(delayMs);
  }
}

export async function invoke(
  definition: HarnessDefinition,
  prompt: string,
  options: InvokeOptions,
  sink?: Sink,
): Promise<InvokeResult> {
  refuseInvalid(definition, prompt, options);
  using _claim = claimSession(definition, options);
  using turn = new Turn(definition, options, sink);
  const connection = await playOnce({ definition, prompt, options, turn });
  let spare = false;
  try {
    const result = await diagnosed(await turn.result(), connection.plan, options);
    // An agent may have been asked to start a server.
    spare = !result.error && connection.survivors.length > 0;
    const names = connection.survivors.map(({ name, pid }) => `${name} (pid ${pid})`);
    if (spare) result.warnings.push(`The agent left running: ${names.join(", ")}`);
    return result;
  } finally {
    await connection.close({ spare });
  }
}
