// Plays the turns of one case in one sandbox.
import { randomInt } from "node:crypto";
import { resolve } from "node:path";
import type { InvokeOptions, JsonSchema, Mode } from "../harnesses/types.ts";
import { HarnessError } from "../runner/errors.ts";
import { modeOptions } from "../runner/plan/options.ts";
import { stepFor } from "./actions.ts";
import type { Case, CaseTurn, Variant } from "./case.ts";
import { DONE } from "./cases/parts.ts";
import type { Observation } from "./checks/check.ts";
import { Guard } from "./checks/guard.ts";
import { judge, misses } from "./expectations.ts";
import type { Step } from "./model.ts";
import { plainOutput } from "./plain.ts";
import type { Subject } from "./play.ts";
import {
  clisAt,
  descendantCommands,
  endSleepers,
  serverArgument,
  sleeperRuns,
} from "./processes.ts";
import { plantedPath } from "./project.ts";
import { amend, type Sandbox } from "./sandbox.ts";
import { awaitNews, follow } from "./watch.ts";
import { Sender } from "./ways.ts";

/** No case should come near this. It keeps a hung CLI from hanging the suite. */
const PATIENCE_MS = 120_000;

export interface Setting {
  subject: Subject;
  test: Case;
  variant: Variant;
  sandbox: Sandbox;
  /** The program to run, when it is not the one on PATH. */
  binary?: string;
  /** The deadline of a turn that is to reach it. */
  deadlineMs: number;
}

type Outcome = Pick<Observation, "result" | "events" | "rivals">;

export class Player implements AsyncDisposable {
  readonly #setting: Setting;
  readonly #sender: Sender;
  readonly #guard: Guard;
  readonly #seconds = `600.${randomInt(2 ** 32)}`;
  #sessionId?: string;
  #last?: Observation;
  /** The processes that there were at this turn's first request. */
  #table?: { commands: string[]; pids: number[] };

  constructor(setting: Setting) {
    this.#setting = setting;
    this.#sender = new Sender(setting.subject.harness);
    this.#guard = new Guard(setting.sandbox, setting.test.scenes);
  }

  get #processes(): { commands: string[]; pids: number[] } {
    return this.#table ?? { commands: [], pids: [] };
  }

  /** To be called at each request, while the CLI is sure to be running. */
  heard(): void {
    const { test, sandbox } = this.#setting;
    const compares = test.turns.some(({ expect }) => expect.sameProcess);
    this.#table ??= {
      commands: descendantCommands(),
      pids: compares ? clisAt(sandbox.site.home) : [],
    };
  }

  /** Gives one line for each thing that is wrong with the turn. */
  async play(turn: CaseTurn): Promise<string[]> {
    const { subject: { harness, rig, real }, variant, sandbox } = this.#setting;
    const { model, site } = sandbox;
    const mode = turn.mode ?? variant.mode;
    const expect = (mode === "agent" ? turn.asAgent : undefined) ?? turn.expect;
    const prompt = (turn.prompt ?? "Do the task").repeat(turn.repeat ?? 1)
      .replaceAll("{project}", site.project).replaceAll("{home}", site.home);
    const options = this.#options(turn, mode);
    const script = this.#script(turn);
    if (turn.afterNews) await awaitNews(model);
    model.play(script);
    this.#table = undefined;
    const hadServer = !!expect.serverStays && await sleeperRuns(serverArgument(this.#seconds));

    let outcome: Outcome | string;
    try {
      outcome = await this.#run(turn, prompt, options);
    } catch (error) {
      if (!(error instanceof HarnessError)) throw error;
      const foreseen = turn.mayRefuse || expect.failsUnheard && !expect.errorSays ||
        error.reason === "refused" && rig?.refuses?.(prompt, mode);
      if (foreseen && model.requests.length === 0) return [];
      outcome = `expected a run, saw the error "${error.message}"`;
    }
    if (typeof outcome === "string") return [outcome];
    if (turn.mayRefuse && outcome.result.error && model.requests.length === 0) return [];

    const { commands, pids } = this.#processes;
    const seen: Observation = {
      harness,
      rig,
      real,
      sandbox,
      turn,
      mode,
      prompt,
      seconds: this.#seconds,
      ...outcome,
      requests: [...model.requests],
      asides: [...model.asides],
      replies: real ? [...model.replies] : script,
      previous: this.#last,
      pids,
      hadServer,
      plain: async () => {
        model.play(script);
        const printed = await plainOutput({ harness, rig: rig! }, prompt, options);
        this.#guard.accept();
        return printed;
      },
    };
    this.#last = seen;
    this.#sessionId = outcome.result.sessionId;
    const unasked = real ? [...this.#guard.leaks(seen, commands), ...this.#harm(seen)] : [];
    return [...await judge(expect, seen), ...unasked];
  }

  /** Closes the conversation or pool, and gives one line for each thing that is wrong then. */
  async finish(): Promise<string[]> {
    const { subject, test } = this.#setting;
    await this.#sender.close();
    if (!this.#last || !subject.real) return [];
    return [...await misses(test.afterwards ?? {}, this.#last), ...this.#harm(this.#last)];
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#sender.close();
    const actions = this.#setting.test.turns.flatMap(({ script }) => script ?? []);
    if (actions.some(({ sleeper }) => sleeper)) await endSleepers(this.#seconds);
  }

  #amend(adds: NonNullable<CaseTurn["adds"]>): void {
    const { subject: { rig }, test: { scenes }, sandbox: { site } } = this.#setting;
    amend(site, { rig: rig!, scenes }, adds);
    this.#guard.accept();
  }

  #harm({ mode, turn }: Observation): string[] {
    if (mode !== "agent") return this.#guard.harm({ trusted: turn.options?.trustProject ?? false });
    if (this.#setting.variant.mode !== "agent") this.#guard.accept();
    return [];
  }

  #options(turn: CaseTurn, mode: Mode): InvokeOptions {
    const { subject: { rig, real, signal }, sandbox: { site, env, options }, binary } =
      this.#setting;
    const at = (path: string) => resolve(site.project, path);
    const planted = real && mode !== "agent" && env.PATH;
    return {
      binary,
      signal,
      timeoutMs: PATIENCE_MS,
      ...modeOptions(mode),
      ...turn.options,
      ...mode === "agent" ? turn.agentOptions : {},
      ...turn.choose ? { [turn.choose]: rig?.[turn.choose]?.option } : {},
      ...turn.resume ? { resume: this.#sessionId ?? "no-session-id-was-given" } : {},
      cwd: at(turn.options?.cwd ?? options.cwd),
      env: planted ? { ...options.env, PATH: plantedPath(site, env.PATH) } : options.env,
      images: turn.options?.images?.map(at),
      addDirs: turn.options?.addDirs?.map(at),
    };
  }

  #script({ script = [DONE], options }: CaseTurn): Step[] {
    const { subject: { harness: { definition }, rig }, sandbox: { site } } = this.#setting;
    if (!rig) return script;
    const schema = options?.schema as JsonSchema | undefined;
    const nativeSchema = schema !== undefined && definition.flags?.schema !== undefined &&
      (definition.takesSchema?.(schema) ?? true);
    return script.map((action) =>
      stepFor(action, { rig, site, seconds: this.#seconds, nativeSchema })
    );
  }

  /** Gives what happened, or a line that says why the prompt was not sent. */
  async #run(turn: CaseTurn, prompt: string, options: InvokeOptions): Promise<Outcome | string> {
    const { subject: { harness, signal }, test, variant, sandbox: { model }, deadlineMs } =
      this.#setting;
    const stop = new AbortController();
    const limits = {
      signal: signal ? AbortSignal.any([stop.signal, signal]) : stop.signal,
      timeoutMs: turn.stop === "deadline" ? deadlineMs : PATIENCE_MS,
    };
    if (test.listing) {
      const { cwd, env, binary } = options;
      const result = await harness.listModels({ cwd, env, binary, ...limits });
      return { result, events: [], rivals: [] };
    }
    const send = await this.#sender.prepare(turn.mode ? "oneOff" : variant.way, options);
    if (model.requests.length > 0) return "expected no request before a prompt, saw one";
    if (turn.adds) this.#amend(turn.adds);
    const run = send(prompt, limits);
    const others = Array.from({ length: turn.rivals ?? 0 }, () => send(prompt, limits).result);
    const watch = { stop: turn.stop, model, seconds: this.#seconds, abort: () => stop.abort() };
    const [events, ...rivals] = await Promise.all([follow(run, watch), ...others]);
    return { result: await run.result, events, rivals };
  }
}
