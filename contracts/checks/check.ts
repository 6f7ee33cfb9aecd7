// What a check is given, and what it gives back.
import type { ModelRequest, Rig } from "../../harnesses/rig.ts";
import type { HarnessEvent, InvokeResult, Mode, Model } from "../../harnesses/types.ts";
import type { Harness } from "../../runner/harness.ts";
import type { CaseTurn } from "../case.ts";
import type { Step } from "../model.ts";
import type { Sandbox } from "../sandbox.ts";

/** All that was seen of one turn. */
export interface Observation {
  harness: Harness;
  rig: Rig | undefined;
  /** False for a replay, in which no model took part. */
  real: boolean;
  sandbox: Sandbox;
  turn: CaseTurn;
  mode: Mode;
  prompt: string;
  seconds: string;
  result: InvokeResult & { models?: Model[] };
  /** The results of the runs that started at the same moment. */
  rivals: InvokeResult[];
  events: HarnessEvent[];
  requests: readonly ModelRequest[];
  /** The requests that were no part of the conversation. */
  asides: readonly ModelRequest[];
  /** What the model said to each request. In a replay, what it was to say. */
  replies: readonly Step[];
  /** The turn before. */
  previous: Observation | undefined;
  /** The ids of the sandbox's CLIs at the first request, in a case that compares them. */
  pids: readonly number[];
  /** Whether an earlier turn's server was running as this one began. */
  hadServer: boolean;
  /** Runs the same script through the plain command, and gives what that prints. */
  plain(): Promise<string>;
}

/** What was seen, wrapped so that `undefined` can be shown. Nothing means that the check held. */
export type Miss = { saw: unknown } | undefined;

export type Check<T> = (wanted: T, seen: Observation) => Miss | Promise<Miss>;

/** A check for each field of `Wanted`. */
export type Checks<Wanted> = { [Name in keyof Wanted]-?: Check<Required<Wanted>[Name]> };

export function unless(holds: unknown, saw: unknown): Miss {
  return holds ? undefined : { saw };
}

export function none(found: readonly unknown[], label: string): Miss {
  return unless(found.length === 0, { [label]: found });
}

export function wasSent({ requests, asides }: Observation, text: string): boolean {
  return [...requests, ...asides].some(({ raw }) => raw.includes(text));
}

/** Every string in a value, in order, with its key and whether it is in a message of `role`. */
export function* stringsOf(
  value: unknown,
  at: { key: string; role?: unknown } = { key: "" },
): Generator<{ text: string; key: string; role?: unknown }> {
  if (typeof value === "string") yield { text: value, ...at };
  if (typeof value !== "object" || value === null) return;
  const role = "role" in value ? value.role : at.role;
  for (const [key, item] of Object.entries(value)) yield* stringsOf(item, { key, role });
}

/** A value as it goes in a report. */
export function brief(value: unknown): string {
  const text = JSON.stringify(value) ?? "nothing";
  return text.length > 600
    ? `${text.slice(0, 400)}…${text.slice(-200)} (${text.length} characters)`
    : text;
}
