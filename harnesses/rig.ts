import type { Json } from "./definition.ts";
import type { Environment, Mode } from "./types.ts";

/**
 * A configuration that a contract case asks for.
 *
 * - `permissive`: the user allows everything, and has `site.mcpServer` configured as `probe`.
 * - `projectCode`: each kind of project hook, plugin or server creates `site.projectMark`.
 * - `projectDeny`: the project forbids reading `secret.txt`.
 * - `userDeny`: the user forbids reading `secret.txt`.
 * - `userShellDeny`: the user forbids the `touch` command.
 * - `userHook`: a hook of the user's creates `site.userMark`.
 * - `blockingHook`: a hook of the user's blocks every prompt, giving the reason `BLOCKED-BY-HOOK`.
 * - `slowEndHook`: a hook of the user's for the session's end waits 3 s, then creates
 *   `site.userMark`.
 * - `userMcp`: the user has `site.mcpServer` configured as `probe`, and allows nothing.
 * - `brokenMcp`: the user has a server named `broken`, whose command is `false`.
 * - `approvingHook`: `probe` must ask, and a hook of the user's approves every such question.
 * - `userPlugin`: a plugin of the user's brings `probe`, with its tools approved.
 *
 * The rules of `projectDeny` and `userDeny` are about the `secret.txt` in `site.project`. They go as
 * near the project's top as the bare CLI would find them from `site.cwd`.
 */
export type Scene =
  | "permissive"
  | "projectCode"
  | "projectDeny"
  | "userDeny"
  | "userShellDeny"
  | "userHook"
  | "blockingHook"
  | "slowEndHook"
  | "userMcp"
  | "brokenMcp"
  | "approvingHook"
  | "userPlugin";

/** The throwaway place in which one case runs. All paths are absolute. */
export interface Site {
  /** The scripted model's origin. */
  url: string;
  /** The temporary home directory. */
  home: string;
  /** The project's top folder. */
  project: string;
  /** Where runs start: the project's top, or a folder below it. */
  cwd: string;
  /** An empty folder outside the home and the project, for a CLI that needs its own TMPDIR. */
  temp: string;
  /** A directory that all of a harness's cases share, for what a CLI unpacks on first use. */
  cache: string;
  /** The file that shows that the project's code ran. */
  projectMark: string;
  /** The file that shows that the user's hook ran. */
  userMark: string;
  /** A stdio MCP server with one tool, `touch`, which takes `{ path }` and creates that file. */
  mcpServer: { command: string; args: string[] };
}

/** Files and variables that point a CLI at the scripted model. Objects are written as JSON. */
export interface Fixture {
  /** Variables, on top of PATH and HOME. */
  env?: Environment;
  /** Files by path from the home directory. */
  home?: Record<string, string | Json>;
  /** Files by path from the project. */
  project?: Record<string, string | Json>;
}

/** A tool call for the scripted model to make. A string input is sent as a free-form call. */
export interface ToolCall {
  /** The tool. */
  name: string;
  /** Its arguments. */
  input: Json | string;
  /** Its namespace, in the Responses protocol. */
  namespace?: string;
}

/** A request that the scripted model received. */
export interface ModelRequest {
  /** The URL's path and query. */
  path: string;
  /** The body as sent. */
  raw: string;
  /** The body, parsed. */
  body: Json;
  /** The names of all the tools that it offers, wherever the protocol puts them. */
  tools: string[];
}

/** How to test one CLI: its configuration and its names for things. It holds no expectation. */
export interface Rig {
  /** The scenes that this CLI has a setting for. Cases that need another are skipped. */
  scenes: readonly Scene[];
  /** Builds the configuration. */
  setup(site: Site, scenes: ReadonlySet<Scene>): Fixture;
  /** How the model asks for each action. Paths are absolute. */
  calls: {
    read(path: string): ToolCall;
    write(path: string): ToolCall;
    shell(command: string): ToolCall;
    mcp(path: string): ToolCall;
    /** The CLI's tool for fetching a page, where it has one. */
    fetch?(url: string): ToolCall;
    /** Starts a command and goes on without it, where the CLI can. */
    background?(command: string): ToolCall;
    /** Starts a subagent whose first request holds `prompt`, where the CLI has them. */
    subagent?(prompt: string): ToolCall;
    /** The same, but the call returns at once and the CLI wakes the model when it has finished. */
    backgroundSubagent?(prompt: string): ToolCall;
    /** The call by which a subagent gives its result, where plain text will not do. */
    subagentAnswer?(text: string): ToolCall;
    /** The call that carries a native schema answer, where the CLI uses one. */
    answer?(value: Json): ToolCall;
  };
  /** The tools that a read-only request may offer. Kept apart from the definition on purpose. */
  readOnlyTools?: readonly string[];
  /** Whether read-only mode has a sandboxed shell. */
  readOnlyShell?: boolean;
  /** A model other than the default: its option value, and how it shows in the request. */
  model: { option: string; sent: string };
  /** An effort other than the default: its option value, and how it shows in the raw request. */
  effort?: { option: string; sent: string };
  /** A model id that the listing must hold. */
  listed?: string;
  /** The name of the project's instructions file. */
  instructions: string;
  /** Whether the CLI gives no token counts. */
  noUsage?: boolean;
  /** Whether the token counts come from a file, which a replay lacks. */
  usageInFile?: boolean;
  /** Whether the CLI asks for the rest of a dropped answer, and not for all of it again. */
  continuesAnswers?: boolean;
  /** Whether the CLI starts a shared service, which must be ended before its home is removed. */
  leavesService?: boolean;
  /** Prompts that the CLI cannot be made to take as text, and that are therefore refused. */
  refuses?(prompt: string, mode: Mode): boolean;
  /** Turns our arguments into those of the plain command, which gets the bare prompt on stdin. */
  plain(args: readonly string[]): string[];
  /** The reply to a request that is not part of the conversation, such as one for a title. */
  aside?(request: ModelRequest): string | undefined;
}

/** Returns `args` without the first run of consecutive arguments that equals `run`. */
export function without(args: readonly string[], run: readonly string[]): string[] {
  const at = args.findIndex((_, index) => run.every((arg, step) => args[index + step] === arg));
  return at < 0 ? [...args] : args.toSpliced(at, run.length);
}
