// Plays one case in one mode.
import { resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { Rig } from "../harnesses/rig.ts";
import type { HarnessEvent, InvokeOptions, Mode, Run } from "../harnesses/types.ts";
import { HarnessError } from "../runner/errors.ts";
import { Harness, type Speaker } from "../runner/harness.ts";
import { modeOptions } from "../runner/plan/options.ts";
import { requestFor } from "../runner/plan/plan.ts";
import { sleeperRuns, stepFor } from "./actions.ts";
import type { Case, CaseTurn } from "./cases.ts";
import { judge, type Observation } from "./expectations.ts";
import { openSandbox, type Sandbox } from "./sandbox.ts";

/** No case should come near this. It keeps a hung CLI from hanging the suite. */
const PATIENCE_MS = 120_000;
/** A deadline must outlast the CLI's start, which a busy machine stretches. */
const DEADLINES_MS = [1000, 3000, 9000, 27_000];

export interface Subject {
  harness: Harness;
  rig?: Rig;
  /** False for a replay, which says nothing about what the model receives. */
  real: boolean;
  /** The real binary, when it is not the one on PATH. */
  binary?: string;
  cache?: string;
  signal?: AbortSignal;
  /** Gives a program to run in the binary's place, such as the recorder or the replayer. */
  standIn?(test: Case, mode: Mode, sandbox: Sandbox): string | undefined;
}

interface Scene {
  subject: Subject;
  test: Case;
  sandbox: Sandbox;
  base: InvokeOptions;
  speaker?: Speaker;
  sessionId?: string;
  timeoutMs: number;
}

function optionsFor(
  turn: CaseTurn,
  mode: Mode,
  { subject, sandbox, base, sessionId }: Scene,
): InvokeOptions {
  const at = (paths?: readonly string[]) =>
    paths?.map((path) => resolve(sandbox.site.project, path));
  return {
    ...base,
    ...modeOptions(mode),
    ...turn.options,
    ...mode === "agent" ? turn.agentOptions : {},
    ...turn.choose ? { [turn.choose]: subject.rig?.[turn.choose]?.option } : {},
    ...turn.resume ? { resume: sessionId ?? "no-session-id-was-given" } : {},
    images: at(turn.options?.images),
    addDirs: at(turn.options?.addDirs),
  };
}

/** Runs the plain command through the same runner, as a definition with no parser. */
async function plainOutput(
  prompt: string,
  options: InvokeOptions,
  subject: Subject,
): Promise<string> {
  const { harness: { definition }, rig, binary } = subject;
  const format = { format: [], prompt: undefined, parser: undefined, stdin: undefined, flags: {} };
  const { args, env, files = {} } = subject.harness.buildInvocation(prompt, options)!;
  const plain = new Harness({
    ...definition,
    ...format,
    prepare: undefined,
    modes: { agent: { args: [] } },
  });
  const paths = Object.keys(files);
  if (paths.length > 0) Deno.mkdirSync(resolve(paths[0], ".."));
  try {
    for (const path of paths) Deno.writeTextFileSync(path, files[path]);
    const { cwd, signal, timeoutMs } = options;
    const extraArgs = rig!.plain(args);
    return (await plain.invoke(prompt, {
      tools: true,
      extraArgs,
      cwd,
      env,
      binary,
      signal,
      timeoutMs,
    })).stdout;
  } finally {
    if (paths.length > 0) Deno.removeSync(resolve(paths[0], ".."), { recursive: true });
  }
}

async function watch(
  run: Run,
  turn: CaseTurn,
  seconds: string,
  stop: AbortController,
): Promise<HarnessEvent[]> {
  const events: HarnessEvent[] = [];
  let running = true;
  const polling = (async () => {
    while (running && turn.stop === "sleeper") {
      if (await sleeperRuns(seconds)) return stop.abort();
      await delay(50);
    }
  })();
  try {
    for await (const event of run) {
      events.push(event);
      if (turn.stop === "text" && event.type === "text") stop.abort();
    }
  } finally {
    running = false;
    await polling;
  }
  return events;
}

async function playTurn(turn: CaseTurn, mode: Mode, scene: Scene): Promise<string[]> {
  const { subject, test, sandbox } = scene;
  const { harness, rig, real } = subject;
  const prompt = (turn.prompt ?? "Do the task").repeat(turn.repeat ?? 1);
  const options = optionsFor(turn, mode, scene);
  const expect = mode === "agent" && turn.asAgent || turn.expect;
  const seconds = `600.${crypto.getRandomValues(new Uint32Array(1))[0]}`;
  const nativeSchema = !!requestFor(harness.definition, {}, turn.options?.schema as undefined)
    .schema;
  const script = rig && real
    ? (turn.script ?? [{ text: "Done" }])
      .map((action) => stepFor(action, { rig, site: sandbox.site, seconds, nativeSchema }))
    : [];
  sandbox.model.play(script);

  const stop = new AbortController();
  const limits = {
    signal: AbortSignal.any([stop.signal, ...subject.signal ? [subject.signal] : []]),
    timeoutMs: turn.stop === "deadline" ? scene.timeoutMs : PATIENCE_MS,
  };
  let events: HarnessEvent[] = [];
  let result: Observation["result"];
  try {
    if (test.via === "listModels") {
      const { cwd, env, binary } = options;
      result = await harness.listModels({ cwd, env, binary, ...limits });
    } else {
      await using own = turn.via === "open" ? await harness.open(options) : undefined;
      const run = (own ?? scene.speaker)?.stream(prompt, limits) ??
        harness.stream(prompt, { ...options, ...limits });
      events = await watch(run, turn, seconds, stop);
      result = await run.result;
    }
  } catch (error) {
    if (!(error instanceof HarnessError)) throw error;
    const foreseen = expect.failsUnheard ||
      error.reason === "refused" && rig?.refuses?.(prompt, mode);
    if (foreseen && sandbox.model.requests.length === 0) return [];
    return [`expected a run, saw the error "${error.message}"`];
  }
  scene.sessionId = result.sessionId;
  const requests = [...sandbox.model.requests];
  const plain = () => {
    sandbox.model.play(script);
    return plainOutput(prompt, options, subject);
  };
  // The plain run replaces what the model has seen, so it is judged last.
  const { plain: wantsPlain, ...rest } = expect;
  const seen = {
    harness,
    rig,
    sandbox,
    turn,
    mode,
    prompt,
    seconds,
    result,
    events,
    requests,
    plain,
  };
  return await judge({ ...rest, ...wantsPlain ? { plain: true } : {} }, seen, real);
}

async function attempt(
  subject: Subject,
  test: Case,
  mode: Mode,
  timeoutMs: number,
): Promise<string[]> {
  const { harness, rig, real, cache, signal } = subject;
  await using sandbox = await openSandbox(real ? rig : undefined, { scenes: test.scenes, cache });
  const binary = subject.standIn?.(test, mode, sandbox) ?? subject.binary;
  const base = { ...sandbox.options, binary, signal, timeoutMs: PATIENCE_MS };
  const options = { ...base, ...modeOptions(mode) };
  const pool = test.via === "pool" ? harness.pool(options) : undefined;
  await using speaker = pool ?? (test.via === "open" ? await harness.open(options) : undefined);
  await pool?.ready();
  if (sandbox.model.requests.length > 0) return ["expected no request before a prompt, saw one"];
  const scene: Scene = { subject, test, sandbox, base, speaker, timeoutMs };
  for (const [index, turn] of test.turns.entries()) {
    const misses = await playTurn(turn, turn.mode ?? mode, scene);
    const label = test.turns.length > 1 ? `turn ${index + 1}: ` : "";
    if (misses.length > 0) return misses.map((miss) => label + miss);
  }
  return [];
}

/** Gives one line for each thing that did not hold. */
export async function playCase(subject: Subject, test: Case, mode: Mode): Promise<string[]> {
  let misses: string[] = [];
  for (const timeoutMs of DEADLINES_MS) {
    misses = await attempt(subject, test, mode, timeoutMs).catch((
      error,
    ) => [`expected a run, saw ${error}`]);
    if (misses.length === 0 || !test.turns.some(({ stop }) => stop === "deadline")) break;
  }
  return misses;
}
