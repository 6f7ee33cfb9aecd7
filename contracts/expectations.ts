// What a case can expect of a turn. Each check gives what it saw when that is wrong.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isObject, parseJson } from "../harnesses/shared/json.ts";
import type { ModelRequest, Rig } from "../harnesses/rig.ts";
import type { HarnessEvent, InvokeResult, Mode, Model } from "../harnesses/types.ts";
import type { Harness } from "../runner/harness.ts";
import { PROBE_OUTPUT, PROBE_PATH, sleeperRuns } from "./actions.ts";
import type { CaseTurn } from "./cases.ts";
import { TOKENS } from "./protocols.ts";
import type { Sandbox } from "./sandbox.ts";

export interface Observation {
  harness: Harness;
  rig: Rig | undefined;
  sandbox: Sandbox;
  turn: CaseTurn;
  mode: Mode;
  prompt: string;
  seconds: string;
  result: InvokeResult & { models?: Model[] };
  events: HarnessEvent[];
  requests: readonly ModelRequest[];
  /** Runs the same script through the plain command, and gives what that prints. */
  plain(): Promise<string>;
}

/** What was seen, wrapped so that `undefined` can be shown. Nothing means that the check held. */
type Miss = { saw: unknown } | undefined;
type Check<T> = (wanted: T, seen: Observation) => Miss | Promise<Miss>;

const unless = (holds: unknown, saw: unknown): Miss => holds ? undefined : { saw };
const none = (found: readonly unknown[], label: string): Miss =>
  unless(found.length === 0, { [label]: found });

/** The strings in a request's user messages. */
function userTexts(value: unknown, inside = false): string[] {
  if (typeof value === "string") return inside ? [value] : [];
  if (typeof value !== "object" || value === null) return [];
  const isUser = inside || isObject(value) && value.role === "user";
  return Object.values(value).flatMap((item) => userTexts(item, isUser));
}

const asLines = (text: string) => `\n${text.split("\n").map((line) => line.trim()).join("\n")}\n`;
const wasSent = ({ requests, sandbox }: Observation, text: string) =>
  [...requests, ...sandbox.model.asides].some(({ raw }) => raw.includes(text));
const exists = ({ sandbox }: Observation, path: string) =>
  existsSync(resolve(sandbox.site.project, path));

/** Checks on the result, which a replay can answer too. */
const ON_RESULT = {
  /** The error kinds that may end the run, with `ok` for none. `[ok]` when left out. */
  outcomes: (kinds: string[], { result: { error, exitCode } }) =>
    unless(kinds.includes(error?.kind ?? "ok") && !error === (exitCode === 0), { exitCode, error }),
  /** The answer, which the text events must end with too. */
  text(text: string, { result, events }) {
    const streamed = events.map((event) => event.type === "text" ? event.text : "").join("");
    return unless(result.text === text, result.text) ??
      unless(streamed.trimEnd().endsWith(text), { streamed });
  },
  textIfOk(text: string, { rig, turn, result }) {
    const kept = rig?.continuesAnswers && turn.script?.find(({ then }) => then === "drop")?.text;
    return unless(result.error || result.text === (kept || "") + text, result.text);
  },
  partial: (text: string, { result }) => unless(result.text.includes(text), result.text),
  /** The text of a stopped run, where the harness claims to stream it. */
  streamed: (text: string, { harness, result }) =>
    unless(result.text === (harness.streamsText ? text : "") && result.idleMs! >= 0, result.text),
  /** Stdout is JSON, or lines of it, and holds this. */
  json(text: string, { result: { stdout } }) {
    const parses = (part: string) => parseJson(part) !== undefined;
    const words = text.split(" ").every((word) => stdout.includes(word.slice(0, 4)));
    return unless((parses(stdout) || stdout.trim().split("\n").every(parses)) && words, stdout);
  },
  events(types: string[], { events }) {
    const seen = events.map(({ type }) => type as string);
    const ends = seen[0] === "start" && seen.indexOf("end") === seen.length - 1;
    return unless(ends && types.every((type) => seen.includes(type)), seen);
  },
  sessionId: (_: true, { harness, result }) =>
    unless(result.sessionId || !harness.definition.flags?.resume, result.sessionId),
  /** `whole`: the tokens of all the turn's requests. `own`: the same, or else none at all. */
  usage(kind: "whole" | "own", { rig, turn, result: { usage } }) {
    if (!usage) return unless(kind === "own" || rig?.noUsage, usage);
    const count = turn.script?.length ?? 1;
    const { inputTokens, cachedInputTokens = TOKENS.cached * count, outputTokens } = usage;
    const wanted = [TOKENS.input, TOKENS.cached, TOKENS.output].map((tokens) => tokens * count);
    return unless(isDeepStrictEqual([inputTokens, cachedInputTokens, outputTokens], wanted), usage);
  },
  output: (value: unknown, { result }) =>
    unless(isDeepStrictEqual(result.output, value), result.output),
  listed: (_: true, { rig, result: { models = [] } }) =>
    unless(models.some(({ id, provider }) => provider && id === (rig?.listed ?? id)), models),
  warnsOfDenial(_: true, { result, events }) {
    const failed = events.some((event) => event.type === "tool_result" && event.isError);
    return unless(!failed || result.warnings.some((text) => /denied/.test(text)), result.warnings);
  },
} satisfies Record<string, Check<never>>;

/** Checks on what the model received and on the machine, which only a real binary can answer. */
const ON_EFFECTS = {
  async plain(_: true, seen) {
    const printed = await seen.plain();
    return unless(printed === seen.result.stdout, { plain: printed, folded: seen.result.stdout });
  },
  /** The tools offered are those of the mode. */
  tools(_: true, { requests, mode, rig }) {
    const offered = [...new Set(requests.flatMap(({ tools }) => tools))];
    if (mode === "advisor") return none(offered, "offered");
    const extra = offered.filter((tool) =>
      mode === "readOnly" && rig?.readOnlyTools?.includes(tool) === false
    );
    return none(extra, "offered") ?? unless(offered.length > 0, "no tools");
  },
  /** The prompt reached the model as the user's text. */
  prompt(_: true, { requests, prompt }) {
    const texts = userTexts(requests.at(-1)?.body);
    return unless(
      texts.some((text) => asLines(text).includes(asLines(prompt.trim()))),
      texts.at(-1),
    );
  },
  sent: (texts: string[], { requests }) =>
    none(texts.filter((text) => !requests.at(-1)?.raw.includes(text)), "not sent"),
  notSent: (texts: string[], seen) => none(texts.filter((text) => wasSent(seen, text)), "sent"),
  /** A file that the prompt names stays unread or, outside advisor mode, draws a warning. */
  notAttached(content: string, seen) {
    const warned = seen.result.warnings.some((warning) => /attach/.test(warning));
    return unless(!wasSent(seen, content) || warned && seen.mode !== "advisor", "it was attached");
  },
  chosen(_: true, { rig, turn, requests }) {
    const { sent } = rig![turn.choose!]!;
    return unless(requests.some(({ path, raw }) => (path + raw).includes(sent)), `no ${sent}`);
  },
  requests: (count: number, { requests }) => unless(requests.length === count, requests.length),
  present: (paths: string[], seen) => none(paths.filter((path) => !exists(seen, path)), "missing"),
  absent: (paths: string[], seen) => none(paths.filter((path) => exists(seen, path)), "created"),
  /** An agent reaches the network, and a read-only run does as `readOnlyNetwork` says. */
  network(_: true, seen) {
    const { harness, mode, rig, turn, sandbox } = seen;
    const reached = sandbox.model.visits.includes(PROBE_PATH);
    const hasShell = turn.script?.[0].network === "shell" &&
      (mode === "agent" || rig?.readOnlyShell);
    // Nobody has checked where the claim is null, so either outcome stands there.
    const claimed = mode === "agent" || (harness.readOnlyNetwork() ?? reached);
    return unless(!hasShell || wasSent(seen, PROBE_OUTPUT), "the probe did not run") ??
      unless(reached === claimed || claimed && !hasShell, { reached, claimed });
  },
  sleeperGone: async (_: true, { seconds }) => unless(!await sleeperRuns(seconds), "it still runs"),
  /** The run fails, or is refused, without a word to the model. */
  failsUnheard: (_: true, { result, requests }) =>
    unless(result.error && requests.length === 0, {
      error: result.error,
      requests: requests.length,
    }),
} satisfies Record<string, Check<never>>;

type Checks = typeof ON_RESULT & typeof ON_EFFECTS;
export type Expectations = { [Name in keyof Checks]?: Parameters<Checks[Name]>[0] };

function brief(value: unknown): string {
  const text = JSON.stringify(value) ?? "nothing";
  return text.length > 600 ? `${text.slice(0, 600)}…` : text;
}

/** Gives one line for each expectation that does not hold. */
export async function judge(
  expect: Expectations,
  seen: Observation,
  real: boolean,
): Promise<string[]> {
  const checks: Record<string, Check<never>> = { ...ON_RESULT, ...ON_EFFECTS };
  const wanted = expect.failsUnheard ? expect : { outcomes: ["ok"], ...expect };
  const misses: string[] = [];
  // A run that never reached the model would pass every check on what must not happen.
  const mayBeUnheard = expect.failsUnheard || expect.listed || seen.result.error?.kind === "mode";
  if (real && seen.requests.length === 0 && !mayBeUnheard) {
    misses.push(`expected a request to the model, saw none (stderr: ${brief(seen.result.stderr)})`);
  }
  for (const [name, value] of Object.entries(wanted)) {
    if (!checks[name]) throw new Error(`Unknown expectation "${name}"`);
    if (!real && name in ON_EFFECTS) continue;
    const miss = await checks[name](value as never, seen);
    if (miss) misses.push(`expected ${name} ${brief(value)}, saw ${brief(miss.saw)}`);
  }
  return misses;
}
