import { isInside } from "../../harnesses/shared/paths.ts";
import { refuse } from "../errors.ts";
import type { Plan } from "../plan/plan.ts";
import { type Program, spawnError } from "../plan/program.ts";
import { Child } from "../process/child.ts";
import { argumentProblem } from "../process/resolve.ts";
import type { Connection } from "./connection.ts";

/** Whether a plan starts its process in the private folder, which does not exist before that. */
export function startsInPrivate({ cwd, request }: Plan): boolean {
  return cwd !== request.cwd && cwd.includes(request.nonce) && isInside(request.dir, cwd);
}

/** Gives the connection its process, in the caller's tick. */
export async function spawn(connection: Connection, program: Program): Promise<void> {
  const { plan } = connection;
  const { definition, request, cwd, invocation: { args, env, files } } = plan;
  const problem = argumentProblem(program.target, args, request.os);
  if (problem) refuse(`Cannot start ${definition.id}: ${problem}`);
  const command = {
    program: program.target,
    args,
    cwd,
    env: { ...env, ...program.env },
    dir: files || startsInPrivate(plan) ? request.dir : undefined,
    files,
    services: definition.services,
  };
  const undo: Promise<void>[] = [];
  try {
    connection.spawn((listener) => new Child(command, listener, (cleanup) => undo.push(cleanup)));
  } catch (error) {
    await Promise.all(undo);
    throw spawnError(error, { definition, program, cwd });
  }
}
