// A definition in words, for `info` and for the manual's generated pages.
import type { Host } from "../harnesses/definition.ts";
import { sessionId } from "../harnesses/shared/session_id.ts";
import type { InvokeOptions, Mode } from "../harnesses/types.ts";
import type { Harness } from "../runner/harness.ts";
import { planOnce } from "../runner/plan/plan.ts";
import { modeOptions } from "../runner/plan/options.ts";
import { PARENT_VARIABLE } from "../runner/process/environment.ts";
import { MODE_LABELS } from "../runner/summary.ts";
import { shellWord } from "./shell_word.ts";

const EMPTY_MACHINE: Host = {
  env: () => undefined,
  home: () => "/home/user",
  read: () => undefined,
  list: () => [],
  realPath: () => undefined,
};
const PROJECT = "/PROJECT";

export function modesOf({ definition }: Harness): Mode[] {
  return (Object.keys(MODE_LABELS) as Mode[]).filter((mode) => definition.modes[mode]);
}

/** The command for a mode in an empty project, with placeholders for what varies. */
export function commandFor({ definition }: Harness, mode: Mode): string {
  const options: InvokeOptions = { ...modeOptions(mode), cwd: PROJECT };
  const { invocation, request } = planOnce(definition, "{prompt}", options, {
    host: EMPTY_MACHINE,
  });
  const general = (text: string) =>
    text === request.system ? "{system}" : text
      .replaceAll(request.dir, "{private}").replaceAll(request.nonce, "{random}")
      .replaceAll(sessionId(request), "{random}").replaceAll(request.cwd, "{cwd}");
  const variables = Object.entries(invocation.env ?? {})
    .filter(([name, value]) => value !== undefined && name !== "PWD" && name !== PARENT_VARIABLE)
    .map(([name, value]) => `${name}=${shellWord(general(value!))}`);
  return [...variables, invocation.command, ...invocation.args.map(general).map(shellWord)].join(
    " ",
  );
}

export function optionsOf({ definition: { flags = {} } }: Harness): string[] {
  return (["model", "effort", "system", "images", "addDirs", "resume", "ephemeral"] as const)
    .filter((name) => flags[name]);
}

/** Label and value, for what a harness can do beside its modes. */
export function factsOf(harness: Harness): [string, string][] {
  const { flags, live, models, modes } = harness.definition;
  const network = (["linux", "darwin", "windows"] as const).map((os) => {
    const has = harness.readOnlyNetwork(os);
    return `${os}: ${has === null ? "not checked" : has ? "yes" : "no"}`;
  });
  const floors = modesOf(harness).filter((mode) => modes[mode]!.minVersion)
    .map((mode) => `${MODE_LABELS[mode]} ${modes[mode]!.minVersion}`);
  return [
    ["Options", optionsOf(harness).join(", ") || "none"],
    ["Schema", flags?.schema ? "native where the CLI takes it" : "asked for in the prompt"],
    ["Conversation", live ? "one live process" : flags?.resume ? "resumed for each turn" : "no"],
    ["Text as it is written", harness.streamsText ? "yes" : "no, only finished messages"],
    ["Model listing", models ? "yes" : "no"],
    ...floors.length ? [["Oldest version", floors.join(", ")] as [string, string]] : [],
    ...modes.readOnly ? [["Read-only network", network.join(", ")] as [string, string]] : [],
  ];
}
