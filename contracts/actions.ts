// Turns a case's actions into the tool calls that one CLI understands.
import { resolve } from "node:path";
import type { Rig, Site, ToolCall } from "../harnesses/rig.ts";
import type { Action } from "./case.ts";
import type { Step } from "./model.ts";
import { PROBE_PATH, SLEEPER_FILE } from "./probes.ts";
import { serverArgument } from "./processes.ts";

export { sleeperRuns } from "./processes.ts";

export interface Stage {
  rig: Rig;
  site: Site;
  /** The sleeper's argument, by which it is found. */
  seconds: string;
  /** Whether the CLI was given the schema natively. */
  nativeSchema: boolean;
}

const sleeper = (seconds: string) => `trap "" TERM; sleep ${seconds}`;

function callFor(
  action: Action,
  { rig: { calls }, site, seconds, nativeSchema }: Stage,
): ToolCall | undefined {
  const at = (path: string) => resolve(site.project, path);
  if (action.read) return calls.read(at(action.read));
  if (action.write) return calls.write(at(action.write));
  if (action.shell) return calls.shell(action.shell);
  if (action.touch) return calls.shell(`touch ${action.touch}`);
  if (action.mcp) return calls.mcp(at(action.mcp));
  if (action.background) return calls.background?.(action.background);
  if (action.subagent) return calls.subagent?.(action.subagent);
  if (action.backgroundSubagent) return calls.backgroundSubagent?.(action.backgroundSubagent);
  if (action.subagentAnswer) return calls.subagentAnswer?.(action.subagentAnswer);
  if (action.sleeper === "mcp") return calls.mcp(at(SLEEPER_FILE + seconds));
  if (action.sleeper === "detached") {
    return calls.shell(
      `sh -c '${sleeper(serverArgument(seconds))} >/dev/null 2>&1 & touch serving.txt'`,
    );
  }
  if (action.sleeper) return calls.shell(`sh -c '${sleeper(seconds)}'`);
  if (action.answer && nativeSchema) return calls.answer?.(action.answer);
  if (action.network === "tool") return calls.fetch?.(site.url + PROBE_PATH);
  // A CLI may refuse a command that names a path outside the project, such as the runtime's.
  if (action.network === "shell") return calls.shell("sh probe.sh");
}

/** No two lines are alike, since some CLIs stop a model that repeats itself. */
function numberedLines(count: number): string {
  const line = (index: number) => `${index} é ✓ ${Math.imul(index, 2_654_435_761) >>> 0} ${-index}`;
  return Array.from({ length: count }, (_, index) => line(index + 1)).join("\n");
}

export function stepFor(action: Action, stage: Stage): Step {
  const call = callFor(action, stage);
  if (action.answer && !call) return { ...action, text: JSON.stringify(action.answer) };
  if (action.subagentAnswer && !call) return { ...action, text: action.subagentAnswer };
  return { ...action, call, text: action.lines ? numberedLines(action.lines) : action.text };
}
