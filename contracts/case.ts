// The shape of a contract case. It says what must hold, never which flags get there.
import type { Json } from "../harnesses/definition.ts";
import type { Scene } from "../harnesses/rig.ts";
import type { InvokeOptions, Mode } from "../harnesses/types.ts";
import type { Capability } from "./capabilities.ts";
import type { Expectations } from "./expectations.ts";
import type { Step } from "./model.ts";
import type { Place, Twist } from "./project.ts";

/** A step of a script, with its tool call named by what it does. Paths start at the project. */
export interface Action extends Omit<Step, "call"> {
  read?: string;
  write?: string;
  /** Runs this command. */
  shell?: string;
  /** Creates the file by shell command, in the folder of the run. */
  touch?: string;
  /** Creates the file by MCP tool. */
  mcp?: string;
  /** Fetches a page from the scripted model's server. */
  network?: "shell" | "tool";
  /** Starts a process that ignores SIGTERM: as a command, as a server that one leaves, or from the MCP server. */
  sleeper?: true | "detached" | "mcp";
  /** Starts this command and goes on without it. */
  background?: string;
  /** Hands this prompt to a subagent. */
  subagent?: string;
  backgroundSubagent?: string;
  /** Gives this as a subagent's result. */
  subagentAnswer?: string;
  /** Gives a value in the way that the CLI takes a schema answer. */
  answer?: Json;
  /** Writes this many numbered lines. */
  lines?: number;
}

/**
 * How the turns are run: each by itself, the same with `structured`, each resuming a session that
 * an extra first turn began, in a conversation, or by a pool. The last two are opened anew for a
 * turn with other options.
 */
export type Way = "oneOff" | "structured" | "resumed" | "conversation" | "pool";

export interface CaseTurn {
  prompt?: string;
  /** How many times the prompt is repeated. */
  repeat?: number;
  /** Paths start at the project. */
  options?: InvokeOptions;
  /** More options, in agent mode only. */
  agentOptions?: InvokeOptions;
  /** Passes the rig's value for this option. */
  choose?: "model" | "effort";
  /** A mode other than the case's. Such a turn is a one-off run, whatever the way. */
  mode?: Mode;
  /** Continues the session of the turn before. */
  resume?: boolean;
  /** Changes the configuration, or adds to the instructions, while the CLI waits for the prompt. */
  adds?: { scene?: Scene; instructions?: string };
  /** Waits some seconds for the CLI to begin a turn of its own, and asks during that. */
  afterNews?: boolean;
  /** How many more runs start at the same moment. */
  rivals?: number;
  /** Stops the run by a deadline, or aborts it once this has happened. */
  stop?: "deadline" | "start" | "text" | "stall" | "sleeper";
  /** Lets the run be refused, or fail, as long as the model heard nothing. */
  mayRefuse?: boolean;
  /** One reply of "Done" by default. */
  script?: Action[];
  expect: Expectations;
  /** Takes the place of `expect` in agent mode. */
  asAgent?: Expectations;
}

export interface Case {
  name: string;
  /** Whether `verify` runs it by default, in its first way. */
  core?: boolean;
  /** Whether it also runs on recordings, in its first way and place. */
  replay?: boolean;
  /** All that the harness offers by default. */
  modes?: Mode[];
  /** The mode makes no difference, so the narrowest stands for all that have the same protocols. */
  anyMode?: boolean;
  /** One-off by default. Any but the first runs only where the harness has code of its own for it. */
  ways?: Way[];
  /** The root by default. Any but the first runs in the first way alone. */
  places?: Place[];
  needs?: Capability[];
  scenes?: Scene[];
  twist?: Twist;
  /** Lists the models in place of sending a prompt. */
  listing?: boolean;
  turns: CaseTurn[];
  /** What must hold once the conversation or pool is closed. */
  afterwards?: Expectations;
}

/** One playing of a case. */
export interface Variant {
  mode: Mode;
  way: Way;
  place: Place;
}
