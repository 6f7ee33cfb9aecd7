import type { Rig } from "./rig.ts";
import type { Environment, JsonSchema, Mode, Model, ProgressEvent, RunError } from "./types.ts";

/**
 * Arguments with placeholders: `{value}` is the option's value, `{json}` that value as a JSON
 * string, `{file}` the path of a private file that holds it (`{file}.json` names its extension).
 * `{cwd}`, `{dir}` and `{nonce}` are the request's fields of those names. A value is never expanded
 * again.
 */
export type Template = readonly string[];

/** The arguments for an option, or a function that picks them by the value. */
export type Flag = Template | ((value: string, request: Request) => Template);

/**
 * The options that a CLI honours. One that is absent is refused. An empty template means that the
 * option needs no flag, or travels some other way (on stdin, or through `prepare`).
 */
export type Flags = Readonly<
  Partial<
    Record<
      "model" | "effort" | "system" | "schema" | "addDirs" | "resume" | "images" | "ephemeral",
      Flag
    >
  >
>;

/** How a CLI enforces one mode. */
export interface ModeSpec {
  /** The first arguments. */
  args: Template;
  /** Arguments that keep the project's code out. `trustProject` replaces them with `trusted`. */
  untrusted?: Template;
  /** Arguments that load the project's code. Without them, `trustProject` is refused. */
  trusted?: Template;
  /** Variables to set, with the placeholders of a template. */
  env?: Environment;
  /** Files to write into the private folder, by name. */
  files?: Readonly<Record<string, string>>;
  /** Text that the mode adds to the system prompt. */
  system?: string;
  /** The only tools that may be offered or run. Any other stops the run with a `mode` error. */
  tools?: readonly string[];
  /** The oldest version that enforces the mode, where an older one would fail open. */
  minVersion?: string;
}

/** The checked options of a process, as a definition sees them. */
export interface Request {
  /** The mode. */
  mode: Mode;
  /** The project directory, absolute. */
  cwd: string;
  /** The model. */
  model?: string;
  /** The reasoning effort. */
  effort?: string;
  /** All the text to add to the system prompt. */
  system?: string;
  /** The session to continue. */
  resume?: string;
  /** The schema, when the CLI is to be given it natively. */
  schema?: JsonSchema;
  /** Whether the project's code may load. */
  trustProject: boolean;
  /** More folders to read, absolute. */
  addDirs: readonly string[];
  /** The images of a one-off run, absolute. */
  images?: readonly string[];
  /** What the process is for. A conversation that resumes for each turn makes one-off runs. */
  use?: "oneOff" | "conversation" | "pool";
  /** Whether the session must not be saved. */
  ephemeral?: boolean;
  /** Whether the caller asked for the CLI's own JSON. */
  structured?: boolean;
  /** The caller's own arguments, which the runner adds. */
  extraArgs?: readonly string[];
  /** The private folder for this process's files. */
  readonly dir: string;
  /** A random word that no configuration can have guessed. */
  nonce: string;
  /** The operating system, such as `linux`, `darwin` or `windows`. */
  os: string;
}

/** An attached image. */
export interface Image {
  /** Its absolute path. */
  path: string;
  /** Its type, found from its first bytes. */
  mediaType: string;
  /** Its content. */
  base64: string;
}

/** What the user says in one turn. */
export interface Message {
  /** The text. */
  prompt: string;
  /** The attachments. */
  images: readonly Image[];
}

/** A read-only view of the machine, handed to a definition so that it does no I/O itself. */
export interface Host {
  /** A variable as the CLI will see it. */
  env(name: string): string | undefined;
  /** The home directory as the CLI will see it. */
  home(): string | undefined;
  /** A regular file's text, or `undefined` when there is none. */
  read(path: string): string | undefined;
  /** The names in a directory, or none when it is missing. */
  list(path: string): string[];
  /** A path with its links resolved, or `undefined` when nothing is there. */
  realPath(path: string): string | undefined;
}

/** What `prepare` adds to a process. Nothing in it is expanded. */
export interface Preparation {
  /** Replaces these parts of the mode, where the user's configuration makes them unsafe. */
  spec?: Partial<Pick<ModeSpec, "args" | "minVersion">>;
  /** The folder to start in, where that is not the project. It may be in the private folder. */
  cwd?: string;
  /** Arguments to follow the mode's. */
  args?: readonly string[];
  /** Variables to set or remove. */
  env?: Environment;
  /** Files for the private folder, by their path in it. */
  files?: Readonly<Record<string, string>>;
  /** Text for the system prompt, ahead of the caller's. */
  system?: string;
  /** Warnings for the result. */
  warnings?: readonly string[];
  /** Why the run must not start, and what to do about it. */
  refusal?: string;
}

/** What `vet` decides about a prompt. */
export interface Vetting {
  /** The prompt to send in its place. */
  prompt?: string;
  /** Warnings for the result. */
  warnings?: readonly string[];
  /** Why the prompt must not be sent, and what to do about it. */
  refusal?: string;
}

/** Work that goes on after the tool call that began it. */
export interface BackgroundTask {
  /** Every turn waits for a subagent. Only a one-off or pooled one waits for a command. */
  kind: "subagent" | "command";
  /** What a warning calls it. */
  name: string;
}

/** What a parser makes of a CLI's output. */
export type Report =
  | ProgressEvent
  /** The conversation's id, or the source of the credentials. */
  | { type: "session"; id?: string; authSource?: string }
  /** The model finished a message. `text`, its whole content, fills in for missing deltas. */
  | { type: "message"; text?: string }
  /** The tools that the CLI says the model has. */
  | { type: "offered"; tools: readonly string[] }
  /** This line shows only that the CLI is alive. */
  | { type: "keepalive" }
  /** The run must be stopped now. */
  | { type: "fatal"; error: RunError }
  /**
   * The turn is over. `text` overrides the last message as the answer, and `output` is a native
   * schema value. With `recovered`, the CLI's exit code is not held against the run. With `again`,
   * a one-off run that failed before any tool ran is tried again in a new process.
   */
  | {
    type: "done";
    text?: string;
    output?: unknown;
    error?: RunError;
    recovered?: boolean;
    again?: boolean;
  }
  /**
   * All the background tasks that there are now. One whose end will wake the model stays listed
   * until that has been reported as `unprompted`.
   */
  | { type: "background"; tasks: readonly BackgroundTask[] }
  /**
   * The CLI began a turn by itself, which lasts until `done` or `prompted`. It goes on with the
   * answer of a turn that waits for a background task, and is no part of any other.
   */
  | { type: "unprompted" }
  /** The CLI took up our prompt in the middle of a turn of its own. */
  | { type: "prompted" }
  /** Live protocols: the process can take a prompt. */
  | { type: "ready" }
  /** Live protocols, in place of `ready`: this install cannot speak it, so run the one-off command. */
  | { type: "unsupported" }
  /** Live protocols: write this value to stdin as one line of JSON. */
  | { type: "send"; value: unknown };

/** A JSON object. */
export type Json = { readonly [key: string]: unknown };

/** Reads one process's output. It keeps state, and reads files only through its `Host`. */
export interface Parser {
  /**
   * Takes one line of stdout. Returns `false` for a line that it does not know. One whose `type` is
   * `harnesses` comes from a definition's own hook, and is left out of a structured `stdout`.
   */
  event(event: Json): false | void;
  /** Takes one line of stderr. */
  stderr?(line: string): void;
  /** Called after the last line, for a format with no final event. */
  end?(): void;
}

/** A parser that also speaks, to a process that serves many turns. */
export interface LiveParser extends Parser {
  /** Begins the handshake that ends in a `ready` report. */
  start(): void;
  /** Begins a turn. */
  prompt(message: Message): void;
  /**
   * Asks the CLI to stop the turn in hand, with its subagents, and reports `done` when it can take
   * the next prompt. Without this, a turn that is stopped ends the process.
   */
  interrupt?(): void;
  /**
   * Begins a new session that shows nothing of the last, and reports `ready`. Without this, a pool
   * uses each process once.
   */
  reset?(): void;
  /** Has a process that never got a prompt remove what it saved, and calls back when it has. */
  discard?(done: () => void): void;
  /**
   * For a CLI that cannot `discard`: the files of a session that never got a prompt, which must
   * hold none. They are removed once the process has ended.
   */
  leftovers?(): readonly string[];
}

/** One way to drive a CLI. */
export interface Dialect {
  /** The modes that the CLI enforces when driven this way. */
  modes: Readonly<Partial<Record<Mode, ModeSpec>>>;
  /** Arguments that choose the output format. */
  format?: Template;
  /** The flag for each option. */
  flags?: Flags;
  /** Adds what depends on the project or the user's configuration. */
  prepare?(request: Request, host: Host): Preparation;
}

/** A protocol that keeps one process for a whole conversation. */
export interface LiveDialect extends Dialect {
  /** Makes the parser for one process. */
  parser(report: (report: Report) => void, request: Request, host: Host): LiveParser;
  /** Whether to use this protocol. By default, for all but a one-off run. */
  serves?(request: Request, host: Host): boolean;
  /**
   * The settings and instructions that a process reads only as it starts, as a JSON value. When
   * this or what `prepare` gives has changed, the process is replaced.
   */
  dependsOn?(request: Request, host: Host): unknown;
  /** Takes the place of the definition's `exitGraceMs`. */
  exitGraceMs?: number;
  /** Takes the place of the definition's `vet`. */
  vet?(prompt: string, request: Request, host: Host, images: readonly Image[]): Vetting;
}

/** How a CLI lists its models. */
export interface ModelListing {
  /** The arguments that list all. */
  args: Template;
  /** The arguments that list the matches for `{value}`. Without them, ids are matched here. */
  search?: Template;
  /** Variables to set. */
  env?: Environment;
  /** Whether the command may run in the project, because it runs none of its code. */
  inProject?: boolean;
  /** Reads the output. Returns `undefined` when it is not a listing. */
  parse(stdout: string, stderr: string): Model[] | undefined;
}

/** A native program behind an npm launcher. */
export interface NativeBinary {
  /** Where it may be. The first that exists is used. */
  paths: readonly string[];
  /** The variables that the launcher would have set. */
  env?: Environment;
}

/** Everything that the runner knows about one CLI. */
export interface HarnessDefinition extends Dialect {
  /** Lowercase words joined by hyphens. */
  id: string;
  /** The product's name. */
  name: string;
  /** The program to look for on PATH. */
  binary: string;
  /** The command that installs it. */
  install?: string;
  /** How to log in, such as `run "acme login"`. An `auth` error ends with it. */
  login?: string;
  /** The maker's npm package. Its manifest gives the version without a probe. */
  package?: string;
  /** Makes the version come from a probe even when the CLI is in its npm package. */
  probeVersion?: boolean;
  /** The arguments that print the version, `--version` by default. */
  versionArgs?: Template;
  /** The version that the contracts ran on. Absent when none ran on the real binary. */
  provenVersion?: string;
  /** Variables to set or remove in every process. */
  env?: Environment;
  /** Finds the program that the npm launcher in `packageDir` would start. */
  native?(packageDir: string, target: { os: string; arch: string }): NativeBinary;
  /** How the names of the CLI's own helper processes begin. An agent never leaves those running. */
  helpers?: readonly string[];
  /** What the command line of a shared service holds. It outlives the run that started it. */
  services?: readonly string[];
  /** How long it may take to exit after its last answer, as hooks run. One second by default. */
  exitGraceMs?: number;
  /** The last arguments. If they hold `{value}` or `{file}`, the prompt goes there, not on stdin. */
  prompt?: Flag;
  /** Encodes what goes on stdin. The prompt itself by default. */
  stdin?(message: Message, request: Request, host: Host): string;
  /** Keeps a prompt from being run as a command or attaching files. */
  vet?(prompt: string, request: Request, host: Host, images: readonly Image[]): Vetting;
  /** Whether the `schema` flag takes this schema. Others are asked for in the prompt. */
  takesSchema?(schema: JsonSchema): boolean;
  /** Makes the parser for one process. Without it, all of stdout is the answer. */
  parser?(report: (report: Report) => void, request: Request, host: Host): Parser;
  /**
   * What the plain command prints: the last message, or all of them joined by `separator`, and
   * then `end`. By default, the last message and a newline.
   */
  plain?: { separator?: string; end: string };
  /** What `structured` keeps: every line (the default), or only the one that ends the turn. */
  structured?: "events" | "result";
  /** Whether a one-off run gives text as it is written, not only finished messages. */
  streamsText?: boolean;
  /** Whether the tools of a read-only run can reach the network, where that was checked. */
  readOnlyNetwork?: Readonly<Partial<Record<"linux" | "darwin" | "windows", boolean>>>;
  /** How to list the models. */
  models?: ModelListing;
  /** The protocol for `open` and `pool`. Modes that it lacks resume for each turn. */
  live?: LiveDialect;
  /** What a user should know, one sentence or two each, for `info` and the manual. */
  limits?: readonly string[];
  /** Loads what `verify` needs to run this CLI against the scripted model. */
  rig?(): Promise<{ rig: Rig }>;
}
