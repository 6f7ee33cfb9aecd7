// Plays one case in one mode, way and place.
import type { Rig } from "../harnesses/rig.ts";
import type { Mode } from "../harnesses/types.ts";
import type { Harness } from "../runner/harness.ts";
import type { Case, CaseTurn, Variant } from "./case.ts";
import { firstVariant } from "./cases.ts";
import { FIRST_TURN } from "./cases/parts.ts";
import { Player } from "./player.ts";
import { openSandbox, type Sandbox } from "./sandbox.ts";

/** A deadline must outlast the CLI's start, which a busy machine stretches. */
const DEADLINES_MS = [1000, 3000, 9000, 27_000];

export interface Subject {
  harness: Harness;
  rig?: Rig;
  /** False for a replay, which says nothing about what the model receives. */
  real: boolean;
  /** The real binary, when it is not the one on PATH. */
  binary?: string;
  cache?: string;
  signal?: AbortSignal;
  /** Gives a program to run in the binary's place, such as the recorder or the replayer. */
  standIn?(test: Case, mode: Mode, sandbox: Sandbox): string | undefined;
}

function turnsOf({ turns }: Case, { way }: Variant): CaseTurn[] {
  if (way === "structured") {
    return turns.map((turn) => ({ ...turn, options: { ...turn.options, structured: true } }));
  }
  if (way !== "resumed") return turns;
  return [FIRST_TURN, ...turns.map((turn) => ({ ...turn, resume: true }))];
}

async function attempt(
  subject: Subject,
  { test, variant, deadlineMs }: { test: Case; variant: Variant; deadlineMs: number },
): Promise<string[]> {
  await using sandbox = await openSandbox(subject.real ? subject.rig : undefined, {
    scenes: test.scenes,
    twist: test.twist,
    place: variant.place,
    cache: subject.cache,
    onRequest: () => player.heard(),
  });
  const binary = subject.standIn?.(test, variant.mode, sandbox) ?? subject.binary;
  await using player: Player = new Player({ subject, test, variant, sandbox, binary, deadlineMs });
  const turns = turnsOf(test, variant);
  const lines: string[] = [];
  for (const [index, turn] of turns.entries()) {
    subject.signal?.throwIfAborted();
    const label = turns.length > 1 ? `turn ${index + 1}: ` : "";
    lines.push(...(await player.play(turn)).map((line) => label + line));
  }
  const afterwards = (await player.finish()).filter((line) =>
    !lines.some((old) => old.endsWith(line))
  );
  return [...lines, ...afterwards.map((line) => `afterwards: ${line}`)];
}

/** On a busy machine a deadline can come too soon, and a slow interrupt can end the process. */
function mayBeSlowness({ turns }: Case, lines: readonly string[]): boolean {
  return turns.some(({ stop }) => stop === "deadline") ||
    lines.every((line) => /expected (sameProcess "interrupt"|serverStays)/.test(line));
}

/** Gives one line for each thing that did not hold. A mode alone means the first way and place. */
export async function playCase(
  subject: Subject,
  test: Case,
  how: Mode | Variant,
): Promise<string[]> {
  const variant = typeof how === "string" ? firstVariant(test, how) : how;
  let lines: string[] = [];
  for (const deadlineMs of DEADLINES_MS) {
    lines = await attempt(subject, { test, variant, deadlineMs })
      .catch((error) => [`expected a run, saw ${error}`]);
    if (lines.length === 0 || !mayBeSlowness(test, lines)) break;
  }
  return lines;
}
