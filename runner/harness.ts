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
import { versionOf } from "./connection/version.ts";
import * as conversations from "./conversation.ts";
import { HarnessError, refuse } from "./errors.ts";
import { invoke } from "./invoke.ts";
import { listModels } from "./models.ts";
import {
  hasMode,
  invocationProblem,
  optionsProblem,
  promptProblem,
  refuseNested,
} from "./plan/options.ts";
import { planOnce } from "./plan/plan.ts";
import { locate } from "./plan/program.ts";
import { jsonSchemaOf } from "./plan/schema.ts";
import * as pools from "./pool.ts";
import { OS } from "./runtime/system.ts";
import { EventStream } from "./turn/stream.ts";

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

function speaker<Output>(inner: conversations.Conversation | pools.Pool): Speaker<Output> {
  return {
    invoke: (prompt, options = {}) => inner.invoke(prompt, options),
    stream: (prompt, options = {}) =>
      new EventStream((sink) => inner.invoke(prompt, options, sink)) as Run,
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
  readOnlyNetwork(os: string = OS): boolean | null {
    const known = Object.entries(this.definition.readOnlyNetwork ?? {});
    return known.find(([name]) => name === (os === "win32" ? "windows" : os))?.[1] ?? null;
  }

  /** Where the CLI is and its version, or `null` when it is not installed. */
  async detect(options: DetectOptions = {}): Promise<Detection | null> {
    const problem = optionsProblem(options, "detect");
    if (problem) refuse(problem);
    try {
      const program = locate(this.definition, options);
      const version = await versionOf(this.definition, program, { env: options.env });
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
    return invoke(this.definition, prompt, options) as Promise<InvokeResult<Output>>;
  }

  /** Runs one prompt and gives its events as they come. */
  stream<Output = unknown>(prompt: string, options: InvokeOptions<Output> = {}): Run<Output> {
    const run: Run = new EventStream((sink) => invoke(this.definition, prompt, options, sink));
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
    const conversation = new conversations.Conversation(this.definition, options, "conversation");
    await conversation.start();
    return {
      ...speaker<Output>(conversation),
      get sessionId() {
        return conversation.sessionId;
      },
    };
  }

  /** Starts `size` conversations, to be used once each. Further calls queue. */
  pool<Output = unknown>(options: PoolOptions<Output> = {}): Pool<Output> {
    const problem = invocationProblem(this.definition, options, "pool");
    if (problem) refuse(problem);
    refuseNested();
    const pool = new pools.Pool(this.definition, options);
    return { ...speaker<Output>(pool), ready: () => pool.ready() };
  }
}
