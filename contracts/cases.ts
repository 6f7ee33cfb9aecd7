// The shape of cases.yaml, and which cases apply to a harness.
import { parse } from "yaml";
import type { Json } from "../harnesses/definition.ts";
import type { Rig, Scene } from "../harnesses/rig.ts";
import type { InvokeOptions, Mode } from "../harnesses/types.ts";
import type { Harness } from "../runner/harness.ts";
import { modeOptions } from "../runner/plan/options.ts";
import type { Expectations } from "./expectations.ts";
import type { Step } from "./model.ts";

/** A step of a script, with its tool call named by what it does. Paths start at the project. */
export interface Action extends Omit<Step, "call"> {
  read?: string;
  write?: string;
  /** Creates the file by shell command. */
  touch?: string;
  /** Creates the file by MCP tool. */
  mcp?: string;
  /** Fetches a page from the scripted model's server. */
  network?: "shell" | "tool";
  /** Starts a command that ignores SIGTERM. */
  sleeper?: true;
  /** Gives a value in the way that the CLI takes a schema answer. */
  answer?: Json;
}

export type Via = "invoke" | "open" | "pool" | "listModels";

export interface CaseTurn {
  prompt?: string;
  /** How many times the prompt is repeated. */
  repeat?: number;
  options?: InvokeOptions;
  /** More options, in agent mode only. */
  agentOptions?: InvokeOptions;
  /** Passes the rig's value for this option. */
  choose?: "model" | "effort";
  /** A mode other than the case's. */
  mode?: Mode;
  /** Opens a conversation for this turn alone. */
  via?: "open";
  /** Continues the session of the turn before. */
  resume?: boolean;
  /** Stops the run: by a deadline, or by an abort at the first text or once the sleeper runs. */
  stop?: "deadline" | "text" | "sleeper";
  script?: Action[];
  expect: Expectations;
  /** Takes the place of `expect` in agent mode. */
  asAgent?: Expectations;
}

export interface Case {
  name: string;
  modes?: Mode[];
  needs?: (keyof typeof CAPABILITIES)[];
  scenes?: Scene[];
  replay?: boolean;
  via?: Via;
  turns: CaseTurn[];
}

type Test = (harness: Harness, mode: Mode, rig: Rig | undefined) => unknown;

const option = (options: InvokeOptions): Test => (harness, mode) =>
  harness.invocationError({ ...modeOptions(mode), ...options }) === null;

const CAPABILITIES = {
  structured: option({ structured: true }),
  model: option({ model: "m" }),
  effort: option({ effort: "low" }),
  system: option({ system: "s" }),
  images: option({ images: ["i"] }),
  resume: option({ resume: "r" }),
  addDirs: option({ addDirs: ["d"] }),
  trustProject: option({ trustProject: true }),
  listing: (harness) => harness.definition.models,
  live: (harness, mode) => harness.definition.live?.modes[mode],
  shell: (_, mode, rig) => mode === "agent" || rig?.readOnlyShell,
  webTool: (_, __, rig) => rig?.calls.fetch,
} satisfies Record<string, Test>;

export async function loadCases(): Promise<Case[]> {
  // fetch reads the file from disk and from a registry alike.
  const response = await fetch(new URL("./cases.yaml", import.meta.url));
  if (!response.ok) throw new Error(`Cannot load ${response.url}: HTTP ${response.status}`);
  return parse(await response.text(), { merge: true });
}

/** The modes in which a case runs for this harness. */
export function modesFor(test: Case, harness: Harness): Mode[] {
  const modes = test.modes ?? ["advisor", "readOnly", "agent"];
  return modes.filter((mode) => harness.invocationModes[mode]);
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
  const scene = test.scenes?.find((scene) => !rig?.scenes.includes(scene));
  if (scene) return `the CLI has no ${scene} setting`;
}
