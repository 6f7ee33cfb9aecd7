import type { HarnessDefinition } from "../harnesses/definition.ts";
import type {
  Detection,
  DetectOptions,
  Invocation,
  InvocationModes,
  InvokeOptions,
  InvokeResult,
  ListModelsOptions,
  ModelsResult,
  PoolOptions,
  Run,
  TurnOptions,
} from "../harnesses/types.ts";
import { Dialogue } from "./conversation.ts";
import { HarnessError, refuse } from "./errors.ts";
import { planOnce, refuseNested, runOnce } from "./once.ts";
import {
  DETECT_OPTIONS,
  hasMode,
  invocationProblem,
  optionsProblem,
  POOL_OPTIONS,
  promptProblem,
} from "./plan/options.ts";
import { Spares } from "./pool.ts";
import { listModels, versionOf } from "./plan/probe.ts";
import { locate } from "./plan/program.ts";
import { jsonSchemaOf } from "./plan/schema.ts";
import { EventStream } from "./turn/stream.ts";
import type { Sink } from "./turn/turn.ts";

/** Something that takes prompts and must be closed. */
export interface Speaker<Output = unknown> extends AsyncDisposable {
  /** Sends a prompt and waits for its result. */
  invoke<T = Output>(prompt: string, options?: TurnOptions<T>): Promise<InvokeResult<T>>;
  /** Sends a prompt and gives its events. */
  stream<T = Output>(prompt: string, options?: TurnOptions<T>): Run<T>;
  /** Stops what is running and ends every process. `await using` calls this. */
  close(): Promise<void>;
}

/** A conversation. Each prompt is its next turn, and turns may not overlap. */
export interface Conversation<Output = unknown> extends Speaker<Output> {
  /** The value for `resume`, once the model has answered. */
  readonly sessionId: string | undefined;
}

/** Conversations started ahead. Each prompt gets a fresh one. */
export interface Pool<Output = unknown> extends Speaker<Output> {
  /** Resolves when all the waiting processes can take a prompt, and rejects if one cannot. */
  ready(): Promise<void>;
}

function speaker<Output>(inner: Dialogue | Spares): Speaker<Output> {
  const say = (prompt: string, options: TurnOptions = {}, sink?: Sink) =>
    inner.say(prompt, options, sink);
  return {
    invoke: (prompt, options) => say(prompt, options),
    stream: (prompt, options) => new EventStream((sink) => say(prompt, options, sink)) as Run,
    close: () => inner.close(),
    [Symbol.asyncDispose]: () => inner.close(),
  } as Speaker<Output>;
}

/**
 * One coding-agent CLI.
 *
 * @example
 * ```ts
 * import { getHarness } from "@agntn/harnesses";
 *
 * const result = await getHarness("codex").invoke("Review this patch", { readOnly: true });
 * console.log(result.error?.message ?? result.text);
 * ```
 */
export class Harness {
  /** The id that `getHarness` takes. */
  readonly id: string;
  /** The product's name. */
  readonly name: string;
  /** The program that is looked for on PATH. */
  readonly binary: string;
  /** Which modes it has. */
  readonly invocationModes: InvocationModes;
  /** Whether a one-off run gives text as it is written, not only finished messages. */
  readonly streamsText: boolean;
  /** Its flags and parsers. */
  readonly definition: HarnessDefinition;

  /** Wraps a definition. `registerHarness` checks it and makes it known by id too. */
  constructor(definition: HarnessDefinition) {
    this.definition = definition;
    this.id = definition.id;
    this.name = definition.name;
    this.binary = definition.binary;
    this.streamsText = definition.streamsText ?? !definition.parser;
    this.invocationModes = Object.freeze(Object.fromEntries(
      (["advisor", "readOnly", "agent"] as const).flatMap((mode) => [
        [mode, hasMode(definition, mode, false)],
        [`${mode}Structured`, hasMode(definition, mode, true)],
      ]),
    )) as InvocationModes;
  }

  /** Why a run with these options would be refused, or `null`. */
  invocationError(options: InvokeOptions = {}): string | null {
    return invocationProblem(this.definition, options) ?? null;
  }

  /** The command for a run, or `null` when `invocationError` has a reason. Runs nothing. */
  buildInvocation(prompt: string, options: InvokeOptions = {}): Invocation | null {
    if (this.invocationError(options) !== null) return null;
    const problem = promptProblem(prompt);
    if (problem) refuse(problem);
    const schema = options.schema && jsonSchemaOf(options.schema);
    return planOnce(this.definition, prompt, options, { schema }).invocation;
  }

  /** Whether a read-only run's tools have the network on `os`. `null` means nobody checked. */
  readOnlyNetwork(os: string = Deno.build.os): boolean | null {
    const known = Object.entries(this.definition.readOnlyNetwork ?? {});
    return known.find(([name]) => name === (os === "win32" ? "windows" : os))?.[1] ?? null;
  }

  /** Where the CLI is and its version, or `null` when it is not installed. */
  async detect(options: DetectOptions = {}): Promise<Detection | null> {
    const problem = optionsProblem(options, DETECT_OPTIONS);
    if (problem) refuse(problem);
    try {
      const program = locate(this.definition, options);
      const version = await versionOf(this.definition, program, options);
      return { path: program.path, version: version ?? null };
    } catch (error) {
      if (error instanceof HarnessError && error.reason === "not_installed") return null;
      throw error;
    }
  }

  /** Runs the CLI's own listing. Rejects when it has none. */
  listModels(options: ListModelsOptions = {}): Promise<ModelsResult> {
    return listModels(this.definition, options);
  }

  /** Runs one prompt. A CLI that fails gives a result; a run that cannot start rejects. */
  invoke<Output = unknown>(
    prompt: string,
    options: InvokeOptions<Output> = {},
  ): Promise<InvokeResult<Output>> {
    return runOnce(this.definition, prompt, options) as Promise<InvokeResult<Output>>;
  }

  /** Runs one prompt and gives its events as they come. */
  stream<Output = unknown>(prompt: string, options: InvokeOptions<Output> = {}): Run<Output> {
    const run: Run = new EventStream((sink) => runOnce(this.definition, prompt, options, sink));
    return run as Run<Output>;
  }

  /** Opens a conversation. Its limits apply to the start and then to each turn. */
  async open<Output = unknown>(options: InvokeOptions<Output> = {}): Promise<Conversation<Output>> {
    const problem = this.invocationError(options);
    if (problem) refuse(problem);
    if (!this.definition.flags?.resume && !this.definition.live) {
      refuse(`Harness ${this.id} cannot resume, so it cannot hold a conversation; use invoke`);
    }
    refuseNested();
    const dialogue = new Dialogue(this.definition, options);
    await dialogue.warm();
    return {
      ...speaker<Output>(dialogue),
      get sessionId() {
        return dialogue.sessionId;
      },
    };
  }

  /** Starts `size` conversations, to be used once each. Further calls queue. */
  pool<Output = unknown>(options: PoolOptions<Output> = {}): Pool<Output> {
    const problem = invocationProblem(this.definition, options, POOL_OPTIONS);
    if (problem) refuse(problem);
    refuseNested();
    const spares = new Spares(this.definition, options);
    return { ...speaker<Output>(spares), ready: () => spares.ready() };
  }
}
