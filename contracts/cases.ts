// The list of cases, and how each applies to a harness.
import type { Rig } from "../harnesses/rig.ts";
import type { Mode } from "../harnesses/types.ts";
import type { Harness } from "../runner/harness.ts";
import { CAPABILITIES, type Capability } from "./capabilities.ts";
import type { Case, Variant, Way } from "./case.ts";
import { AGENT } from "./cases/agent.ts";
import { ANSWERS } from "./cases/answers.ts";
import { BACKGROUND } from "./cases/background.ts";
import { FAILURES } from "./cases/failures.ts";
import { MODES } from "./cases/modes.ts";
import { OPTIONS } from "./cases/options.ts";
import { PROJECT } from "./cases/project.ts";
import { promptCases } from "./cases/prompts.ts";
import { SESSIONS } from "./cases/sessions.ts";
import { STOPPING } from "./cases/stopping.ts";
import { WARM } from "./cases/warm.ts";

const NARROWEST_FIRST: readonly Mode[] = ["advisor", "readOnly", "agent"];

/** Without this, a way runs the same code of the harness's as another. */
const OWN_CODE: Readonly<Partial<Record<Way, Capability>>> = {
  structured: "ownStructured",
  resumed: "resume",
  conversation: "live",
  pool: "live",
};

/** Every case. `seed` picks the random prompts. Those that mostly wait come first. */
export function loadCases(seed: number = 1): Case[] {
  return [
    ...BACKGROUND,
    ...STOPPING,
    ...FAILURES,
    ...ANSWERS,
    ...MODES,
    ...PROJECT,
    ...AGENT,
    ...promptCases(seed),
    ...OPTIONS,
    ...SESSIONS,
    ...WARM,
  ];
}

/** The modes in which a case runs for this harness. */
export function modesFor({ modes, anyMode }: Case, harness: Harness): Mode[] {
  const offered = NARROWEST_FIRST.filter((mode) =>
    harness.invocationModes[mode] && (modes?.includes(mode) ?? true)
  );
  if (!anyMode) return offered;
  const byProtocols = Map.groupBy(offered, (mode) => !CAPABILITIES.live(harness, mode, undefined));
  return [...byProtocols.values()].map(([narrowest]) => narrowest);
}

export function firstWay({ ways }: Case): Way {
  return ways?.[0] ?? "oneOff";
}

/** A case's first way and place. */
export function firstVariant(test: Case, mode: Mode): Variant {
  return { mode, way: firstWay(test), place: test.places?.[0] ?? "root" };
}

/** Each mode, way and place in which a case runs for this harness. */
export function variantsFor(test: Case, harness: Harness): Variant[] {
  return modesFor(test, harness).flatMap((mode) => {
    const first = firstVariant(test, mode);
    const ways = (test.ways ?? []).slice(1).filter((way) => {
      const capability = OWN_CODE[way];
      return !capability || CAPABILITIES[capability](harness, mode, undefined);
    });
    return [
      first,
      ...ways.map((way) => ({ ...first, way })),
      ...(test.places ?? []).slice(1).map((place) => ({ ...first, place })),
    ];
  });
}

/** Why a case does not apply, if it does not: always a capability that the harness lacks. */
export function skipReason(
  test: Case,
  harness: Harness,
  mode: Mode,
  rig?: Rig,
): string | undefined {
  const lacking = test.needs?.find((need) => !CAPABILITIES[need](harness, mode, rig));
  if (lacking) return `no ${lacking} support`;
  const added = test.turns.flatMap(({ adds }) => adds?.scene ?? []);
  const scene = [...test.scenes ?? [], ...added].find((scene) => !rig?.scenes.includes(scene));
  if (scene) return `the CLI has no ${scene} setting`;
}
