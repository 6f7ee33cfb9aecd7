// What a case can need of a harness.
import type { Host } from "../harnesses/definition.ts";
import type { Rig } from "../harnesses/rig.ts";
import type { InvokeOptions, Mode } from "../harnesses/types.ts";
import type { Harness } from "../runner/harness.ts";
import { modeOptions } from "../runner/plan/options.ts";
import { requestFor } from "../runner/plan/plan.ts";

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
  | "ephemeral"
  | "live"
  | "reset"
  | "interrupt"
  | "ownStructured"
  | "shell"
  | "webTool"
  | "background"
  | "subagent"
  | "backgroundSubagent";

const option = (options: InvokeOptions): Test => (harness, mode) =>
  harness.invocationError({ ...modeOptions(mode), ...options }) === null;

const call = (name: keyof Rig["calls"]): Test => (_, __, rig) => rig?.calls[name];

/** A machine with no configuration, so that the user's has no say in which cases run. */
const BARE_HOST: Host = {
  env: () => undefined,
  home: () => undefined,
  read: () => undefined,
  list: () => [],
  realPath: () => undefined,
};

const liveMethod = (name: "reset" | "interrupt"): Test => ({ definition }, mode) => {
  const request = requestFor(definition, modeOptions(mode), undefined, "pool");
  const { live } = definition;
  return live?.modes[mode] && live.parser(() => {}, request, BARE_HOST)[name];
};

/** Whether one-off runs use the live protocol unless they are structured. */
const ownStructured: Test = ({ definition }, mode) => {
  const serves = (structured: boolean) =>
    definition.live?.serves?.(
      requestFor(definition, { ...modeOptions(mode), structured }),
      BARE_HOST,
    );
  return definition.live?.modes[mode] && serves(false) && !serves(true);
};

export const CAPABILITIES: Readonly<Record<Capability, Test>> = {
  structured: option({ structured: true }),
  model: option({ model: "m" }),
  effort: option({ effort: "low" }),
  system: option({ system: "s" }),
  images: option({ images: ["i"] }),
  resume: option({ resume: "r" }),
  addDirs: option({ addDirs: ["d"] }),
  trustProject: option({ trustProject: true }),
  ephemeral: option({ ephemeral: true }),
  listing: (harness) => harness.definition.models,
  live: (harness, mode) => harness.definition.live?.modes[mode],
  reset: liveMethod("reset"),
  interrupt: liveMethod("interrupt"),
  ownStructured,
  shell: (_, mode, rig) => mode === "agent" || rig?.readOnlyShell,
  webTool: call("fetch"),
  background: call("background"),
  subagent: call("subagent"),
  backgroundSubagent: call("backgroundSubagent"),
};
