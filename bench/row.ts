// What a row is, and what rows are made of.
import { join } from "node:path";
import type { Script } from "../contracts/model.ts";
import { getHarness, type InvokeOptions } from "../mod.ts";
import { locate } from "../runner/plan/program.ts";
import { ROOT } from "../scripts/clis.ts";

/** A trial's name and arguments. */
export type Call = [string, ...unknown[]];

export interface Row {
  name: string;
  against: string;
  /** The CLIs to point at the scripted model. */
  clis?: string[];
  /** Puts a shell script that answers at once in Claude Code's place. */
  standIn?: boolean;
  /** Writes `events.jsonl`: this many bytes, in lines of about `lineBytes`. */
  events?: { bytes: number; lineBytes?: number; ascii?: boolean };
  script?: Script;
  ours: Call;
  peer: Call;
  /** Whether the peer is another's package, on Node. */
  node?: boolean;
  /** Whether our trials run on Node, with the npm package. */
  packed?: boolean;
  rounds?: number;
  /** Takes the place of both sides in the round that is not counted. */
  warmUp?: Call;
  /** Skips the round that is not counted. */
  cold?: boolean;
  /** Met when we are `faster` times faster, or `within` that factor, or at most `plusMs` slower. */
  target?: { faster?: number; within?: number; plusMs?: number; peakMb?: number };
}

export const binaryOf = (id: string): string => locate(getHarness(id).definition, {}).target;
export const deno = (
  file: string,
): string[] => ["run", "-A", "--config", join(ROOT, "deno.json"), join(ROOT, file)];
export const cli = (...args: string[]): string[][] => [["deno", ...deno("cli.ts"), ...args]];

export const AGENT: InvokeOptions = { tools: true };
export const READ_ONLY: InvokeOptions = { readOnly: true };

/** Read-only mode, or else the narrowest that the CLI has. */
export function usualMode(id: string): InvokeOptions {
  const { readOnly, advisor } = getHarness(id).invocationModes;
  if (readOnly) return READ_ONLY;
  return advisor ? {} : AGENT;
}
