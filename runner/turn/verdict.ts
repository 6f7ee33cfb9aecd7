// Whether a turn's CLI answered, from its final event and how its process ended.
import type { HarnessDefinition, Report } from "../../harnesses/definition.ts";
import { failure } from "../../harnesses/shared/failure.ts";
import type { RunError } from "../../harnesses/types.ts";
import type { Exit } from "../process/child.ts";

export type Done = Extract<Report, { type: "done" }>;

/** What a process left to explain its end. */
export interface Remains {
  /** Set when it ended by itself. */
  exit?: Exit;
  stderr: string;
  /** Its last line of output that was not JSON. */
  stray?: string;
  /** Whether that was JSON that stops short. */
  cutOff?: boolean;
}

const lastWords = ({ stderr }: Remains): string => stderr.trim().slice(-2000);

export function exitFailure(remains: Remains, done?: Done): RunError | undefined {
  const { exit, stray } = remains;
  if (exit?.signal) return { kind: "failed", message: `The CLI was killed by ${exit.signal}` };
  if (!exit || exit.code === 0 || done?.recovered) return;
  const said = lastWords(remains) || stray;
  return failure(said || `The CLI exited with ${exit.code} and gave no reason`);
}

export function noFinalEvent(remains: Remains): RunError {
  const said = lastWords(remains);
  const what = remains.cutOff ? "its last line was cut off" : "it ended with no final event";
  const message = `The CLI gave incomplete output: ${what}${said ? `. It said: ${said}` : ""}`;
  return { kind: "incomplete", message };
}

/** Adds to an `auth` error where the credentials came from, and how to get others. */
export function explained(
  error: RunError,
  { login }: HarnessDefinition,
  authSource: string | undefined,
): RunError {
  if (error.kind !== "auth") return error;
  const source = authSource ? ` (credentials from ${authSource})` : "";
  return { ...error, message: error.message + source + (login ? `; to log in, ${login}` : "") };
}
