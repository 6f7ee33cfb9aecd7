/** What a run may do: answer only, read the project, or change it. */
export type Mode = "advisor" | "readOnly" | "agent";

/** A JSON Schema document. */
export type JsonSchema = { readonly [keyword: string]: unknown };

/** A Standard Schema value (Zod 4, ArkType and others) that can also give its JSON Schema. */
export interface StandardSchema<Output = unknown> {
  /** The properties that the Standard Schema specification defines. */
  readonly "~standard": {
    readonly validate: (value: unknown) => unknown;
    readonly types?: { readonly output: Output } | undefined;
    readonly jsonSchema?: { readonly input: (options: { target: string }) => JsonSchema };
  };
}

/** When a run must stop. */
export interface StopOptions {
  /** The deadline in milliseconds. Unset or 0 means none. */
  timeoutMs?: number;
  /** Stops the run when aborted. An already aborted signal skips the spawn. */
  signal?: AbortSignal;
}

/** The options that can differ from one turn of a conversation to the next. */
export interface TurnOptions<Output = unknown> extends StopOptions {
  /** Stops the run after this long without progress. Keep-alives and retries are not progress. */
  idleTimeoutMs?: number;
  /** Paths of PNG, JPEG, GIF or WebP files to attach. */
  images?: readonly string[];
  /** The shape that the answer must have. The checked value is the result's `output`. */
  schema?: StandardSchema<Output> | JsonSchema;
  /** The most output to keep, 256 MiB by default. Past it the run ends as `output_limit`. */
  maxOutputBytes?: number;
  /**
   * Called with each event but `end`. While a promise that it returns is pending, the CLI's output
   * is not read. If it throws, the run is stopped and rejects with that.
   */
  onEvent?(event: HarnessEvent): unknown;
}

/** Variables merged over the parent's environment. `undefined` removes one. */
export type Environment = Readonly<Record<string, string | undefined>>;

/** Which binary to start, and in what environment. */
export interface DetectOptions {
  /** A path to the CLI, in place of the look-up on PATH. */
  binary?: string;
  /** Variables merged over the parent's environment. `undefined` removes one. */
  env?: Environment;
}

/** The options of a run. Relative paths start at the calling process's directory. */
export interface InvokeOptions<Output = unknown> extends TurnOptions<Output>, DetectOptions {
  /** Gives the model its tools. Without it or `readOnly`, the run is an advisor. */
  tools?: boolean;
  /** Lets the model read and change nothing. Implies `tools`. */
  readOnly?: boolean;
  /** Makes `stdout` the CLI's own JSON. */
  structured?: boolean;
  /** The model, as the CLI names it. */
  model?: string;
  /** The reasoning effort: one lowercase word of the CLI's own vocabulary. */
  effort?: string;
  /** The project directory. */
  cwd?: string;
  /** Text to add to the system prompt. */
  system?: string;
  /** The `sessionId` of an earlier result, to continue that conversation. */
  resume?: string;
  /** Saves no session, and so gives no `sessionId`. */
  ephemeral?: boolean;
  /** Lets the project's own hooks, plugins and settings load in a restricted mode. */
  trustProject?: boolean;
  /** More folders that the model may read. */
  addDirs?: readonly string[];
  /** The CLI's own flags. Agent mode only, since they could widen any other. */
  extraArgs?: readonly string[];
}

/** The options of a pool. */
export interface PoolOptions<Output = unknown> extends InvokeOptions<Output> {
  /** How many conversations wait, and how many calls run at once. 1 by default. */
  size?: number;
  /** How old a process may be before it is replaced. Five minutes by default. */
  maxAgeMs?: number;
}

/** The options of a model listing. */
export interface ListModelsOptions extends StopOptions, DetectOptions {
  /** Keeps the models that match: by the CLI's own filter, or else by id, ignoring case. */
  search?: string;
  /** The project whose settings apply, where the CLI can list without running its code. */
  cwd?: string;
}

/** Why a run failed. */
export type ErrorKind =
  | "timeout"
  | "aborted"
  | "auth"
  | "rate_limit"
  | "network"
  | "model"
  | "arguments"
  | "incomplete"
  | "mode"
  | "output_limit"
  | "schema"
  | "failed";

/** The failure of a run that started. */
export interface RunError {
  /** The class of failure. */
  kind: ErrorKind;
  /** What happened, in the CLI's words where it gave any. */
  message: string;
  /** The HTTP status from the model's server. */
  status?: number;
  /** The exception, when a definition's parser threw. */
  cause?: unknown;
}

/** What one run used. A figure that the CLI does not give is absent. */
export interface Usage {
  /** Input tokens, cached ones included. */
  inputTokens?: number;
  /** The input tokens that were read from a cache. */
  cachedInputTokens?: number;
  /** Output tokens, reasoning included. */
  outputTokens?: number;
  /** The cost in US dollars, as the CLI reckons it. */
  costUsd?: number;
}

/** How a run ended. */
export interface InvokeResult<Output = unknown> {
  /** The harness's id. */
  harness: string;
  /** The program that was asked for. */
  command: string;
  /** Its arguments. */
  args: string[];
  /** What the plain command prints or, with `structured`, the CLI's own JSON. */
  stdout: string;
  /** The last MiB of standard error. */
  stderr: string;
  /** 0 on success, `null` when a timeout or a signal stopped the run. */
  exitCode: number | null;
  /** The signal, when something outside the library killed the CLI. */
  signal?: string;
  /** Whether the deadline or the idle limit stopped the run. */
  timedOut: boolean;
  /** Whether the caller stopped the run. */
  aborted: boolean;
  /** On a stopped run, how long the CLI had been silent. */
  idleMs?: number;
  /** Set when an advisor's answer holds tool-call markup. No tool ran. */
  toolCallsAsText?: boolean;
  /** The final answer or, on a run that did not finish, what was written so far. */
  text: string;
  /** Set exactly when `exitCode` is not 0. */
  error?: RunError;
  /** Denied tool calls, retries, changes to the prompt and the like. */
  warnings: string[];
  /** The value to pass as `resume`. */
  sessionId?: string;
  /** Where the CLI says that its credentials came from. Never the credentials. */
  authSource?: string;
  /** What this run alone used. */
  usage?: Usage;
  /** The value that passed `schema`. */
  output?: Output;
  /** The time from the call to the result. */
  durationMs: number;
}

/** What a CLI reports while it works. */
export type ProgressEvent =
  | { type: "text"; text: string }
  | { type: "reasoning"; text: string }
  | { type: "tool_call"; id: string; name: string; input: unknown }
  | { type: "tool_result"; id: string; output: string; isError: boolean; denied?: boolean }
  | { type: "retry"; error: RunError; attempt?: number; delayMs?: number; voids?: number }
  | { type: "usage"; usage: Usage }
  | { type: "warning"; message: string };

/**
 * One event of a run: `start` first and `end` last. `text` is the new piece alone, and `retry`
 * voids the unfinished message before it, which is the last `voids` characters of text.
 * `usage` is the run's total so far.
 */
export type HarnessEvent<Output = unknown> =
  | { type: "start"; harness: string; command: string; args: string[] }
  | ProgressEvent
  | { type: "raw"; line: string }
  | { type: "end"; result: InvokeResult<Output> };

/** A run in progress. Leaving the loop early stops it. */
export interface Run<Output = unknown> extends AsyncIterable<HarnessEvent<Output>> {
  /** Settles whether or not anyone iterates. Rejects when the run is refused. */
  readonly result: Promise<InvokeResult<Output>>;
}

/** All that it takes to run a CLI. */
export interface Invocation {
  /** The program. */
  command: string;
  /** Its arguments. */
  args: string[];
  /** The folder to start in, where that is not the project. */
  cwd?: string;
  /** What to write to standard input before closing it. */
  stdin?: string;
  /** Changes to the environment. `undefined` removes a variable. */
  env?: Environment;
  /** Files to create first, by absolute path. All are under one folder that does not exist yet. */
  files?: Record<string, string>;
}

/** A model that a CLI offers. A field that the CLI does not give is absent. */
export interface Model {
  /** Who serves it. */
  provider: string;
  /** Its id at that provider. */
  id: string;
  /** Its display name. */
  name?: string;
  /** Whether the CLI uses it when no model is named. */
  default?: boolean;
  /** Its context window in tokens. */
  contextWindow?: number;
  /** The longest answer in tokens. */
  maxOutputTokens?: number;
  /** Whether it can reason. */
  thinking?: boolean;
  /** Whether it takes images. */
  images?: boolean;
}

/** The result of a listing command, with its models. */
export interface ModelsResult extends InvokeResult {
  /** Empty when the command failed. */
  models: Model[];
}

/** Which modes a harness has, plain and structured. */
export type InvocationModes = Readonly<Record<Mode | `${Mode}Structured`, boolean>>;

/** An installed CLI. */
export interface Detection {
  /** Where it is. */
  path: string;
  /** Its version, or `null` when it would not say. */
  version: string | null;
}
