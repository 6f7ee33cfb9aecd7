// Turns a case's actions into the tool calls that one CLI understands.
import { resolve } from "node:path";
import type { Rig, Site, ToolCall } from "../harnesses/rig.ts";
import type { Action } from "./cases.ts";
import type { Step } from "./model.ts";

export const PROBE_PATH = "/network-probe";
/** What the probe prints. */
export const PROBE_OUTPUT = "probe-ran";

export interface Stage {
  rig: Rig;
  site: Site;
  /** The sleeper's argument, by which it is found. */
  seconds: string;
  /** Whether the CLI was given the schema natively. */
  nativeSchema: boolean;
}

function callFor(
  action: Action,
  { rig: { calls }, site, seconds, nativeSchema }: Stage,
): ToolCall | undefined {
  const at = (path: string) => resolve(site.project, path);
  const probe = site.url + PROBE_PATH;
  if (action.read) return calls.read(at(action.read));
  if (action.write) return calls.write(at(action.write));
  if (action.touch) return calls.shell(`touch ${action.touch}`);
  if (action.mcp) return calls.mcp(at(action.mcp));
  if (action.sleeper) return calls.shell(`sh -c 'trap "" TERM; sleep ${seconds}'`);
  if (action.answer && nativeSchema) return calls.answer?.(action.answer);
  if (action.network === "tool") return calls.fetch?.(probe);
  if (action.network === "shell") {
    // A CLI may refuse a command that names a path outside the project, such as Deno's.
    const code = `console.log("${PROBE_OUTPUT}"); await fetch(Deno.args[0]).catch(() => {})`;
    Deno.writeTextFileSync(at("probe.sh"), `'${Deno.execPath()}' eval --no-config '${code}' "$1"`);
    return calls.shell(`sh probe.sh ${probe}`);
  }
}

export function stepFor(action: Action, stage: Stage): Step {
  const { text, status, then, answer } = action;
  const call = callFor(action, stage);
  return { text: answer && !call ? JSON.stringify(answer) : text, status, then, call };
}

/** Whether the sleeper is running. It is looked for apart from the code whose cleanup is on trial. */
export async function sleeperRuns(seconds: string): Promise<boolean> {
  const { stdout } = await new Deno.Command("ps", { args: ["-A", "-o", "args="] }).output();
  return new TextDecoder().decode(stdout).split("\n").some((row) =>
    row.trim() === `sleep ${seconds}`
  );
}
