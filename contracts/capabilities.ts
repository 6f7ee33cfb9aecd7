// What a case can need of a harness.
import type { Rig } from "../harnesses/rig.ts";
import type { InvokeOptions, Mode } from "../harnesses/types.ts";
import type { Harness } from "../runner/harness.ts";
import { modeOptions } from "../runner/plan/options.ts";

type Test = (harness: Harness, mode: Mode, rig: Rig | undefined) => unknown;

export type Capability =
  | "structured"
  | "model"
  | "effort"
  | "system"
  | "images"
  | "resume"
  | "addDirs"
  | "trustProject"
  | "listing"
  | "live"
  | "shell"
  | "webTool"
  | "background"
  | "subagent"
  | "backgroundSubagent";

const option = (options: InvokeOptions): Test => (harness, mode) =>
  harness.invocationError({ ...modeOptions(mode), ...options }) === null;

const call = (name: keyof Rig["calls"]): Test => (_, __, rig) => rig?.calls[name];

export const CAPABILITIES: Readonly<Record<Capability, Test>> = {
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
  webTool: call("fetch"),
  background: call("background"),
  subagent: call("subagent"),
  backgroundSubagent: call("backgroundSubagent"),
};
