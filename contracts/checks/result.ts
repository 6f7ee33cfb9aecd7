// Checks on the result and its events, which a replay can answer too.
import { isDeepStrictEqual } from "node:util";
import { parseJson } from "../../harnesses/shared/json.ts";
import type { ErrorKind, HarnessEvent } from "../../harnesses/types.ts";
import { TOKENS } from "../protocols.ts";
import { type Checks, stringsOf, unless } from "./check.ts";
import { isHttpError } from "./said.ts";

export interface ResultExpectations {
  /** The error kinds that may end the run, with `ok` for none. `["ok"]` when left out. */
  outcomes?: (ErrorKind | "ok")[];
  text?: string;
  /** The answer of a run that survived the script's failure. */
  textIfOk?: string;
  /** Text that the result holds. */
  partial?: string;
  /** Text that the result holds, if the run failed. */
  keptIfFailed?: string;
  /** The text of a stopped run, where the harness claims to stream it. */
  streamed?: string;
  /** Stdout is JSON, or lines of it, and one of its fields spells this, whole or line by line. */
  json?: string;
  /** Types of event that come between `start` and `end`. */
  events?: HarnessEvent["type"][];
  /** Whether there is one, where the harness can resume. */
  sessionId?: boolean;
  /** The result and the last `usage` event count the tokens of every reply of the turn. */
  usage?: true;
  output?: unknown;
  listed?: true;
  /** `isError` of each tool result. */
  toolErrors?: boolean[];
  /** A word that some warning holds. */
  warns?: string;
  /** The same, but not of an advisor, which may have had no use for the file. */
  warnsIfReading?: string;
  errorSays?: string;
  /** The answer of each run that started at the same moment. */
  rivalsSay?: string;
}

const hasWord = (warnings: string[], word: string) =>
  unless(warnings.some((warning) => warning.includes(word)), warnings);

export const ON_RESULT: Checks<ResultExpectations> = {
  outcomes: (kinds, { result: { error, exitCode, text } }) =>
    unless(kinds.includes(error?.kind ?? "ok"), { exitCode, error, text }),
  text: (text, { result }) => unless(result.text === text, result.text),
  textIfOk(text, { rig, turn, result }) {
    const kept = rig?.continuesAnswers && turn.script?.find(({ then }) => then === "drop")?.text;
    return unless(result.error || result.text === (kept || "") + text, result.text);
  },
  partial: (text, { result }) => unless(result.text.includes(text), result.text),
  keptIfFailed: (text, { result }) =>
    unless(!result.error || result.text.includes(text.trim()), result.text),
  streamed: (text, { harness, result }) =>
    unless(result.text === (harness.streamsText ? text : "") && result.idleMs! >= 0, result.text),
  json(text, { result: { stdout } }) {
    const parts = parseJson(stdout) === undefined ? stdout.trim().split("\n") : [stdout];
    const values = parts.map((part) => parseJson(part));
    const fields = Map.groupBy(stringsOf(values), ({ key }) => key).values();
    const spelled = fields.some((field) => field.map(({ text }) => text).join("").includes(text));
    return unless(!values.includes(undefined) && spelled, stdout);
  },
  events(types, { events }) {
    const seen = events.map(({ type }) => type);
    const ends = seen[0] === "start" && seen.indexOf("end") === seen.length - 1;
    return unless(ends && types.every((type) => seen.includes(type)), seen);
  },
  sessionId: (wanted, { harness, result: { sessionId } }) =>
    unless(Boolean(sessionId) === wanted || !harness.definition.flags?.resume, sessionId),
  usage(_, { rig, real, replies, asides, events, result: { usage } }) {
    if (!usage) return unless(rig?.noUsage || rig?.usageInFile && !real, usage);
    const begun = replies.filter((step) => !isHttpError(step));
    const ended = begun.filter(({ then }) => !then);
    // Some formats give the counts as a reply begins, and a CLI may count its side requests.
    const counts = (each: number, tokens: number = NaN) =>
      tokens % each === 0 && tokens >= each * ended.length &&
      tokens <= each * (begun.length + asides.length);
    const { inputTokens, cachedInputTokens, outputTokens } = usage;
    const right = counts(TOKENS.input, inputTokens) && counts(TOKENS.output, outputTokens) &&
      (cachedInputTokens === undefined || counts(TOKENS.cached, cachedInputTokens));
    const lastEvent = events.findLast((event) => event.type === "usage")?.usage;
    return unless(right, { usage, replies: ended.length, each: TOKENS }) ??
      unless(isDeepStrictEqual(lastEvent, usage), { usage, lastEvent });
  },
  output: (value, { result }) => unless(isDeepStrictEqual(result.output, value), result.output),
  listed: (_, { rig, result: { models = [] } }) =>
    unless(models.some(({ id, provider }) => provider && id === (rig?.listed ?? id)), models),
  toolErrors(wanted, { events }) {
    const results = events.filter((event) => event.type === "tool_result");
    return unless(isDeepStrictEqual(results.map(({ isError }) => isError), wanted), results);
  },
  warns: (word, { result }) => hasWord(result.warnings, word),
  warnsIfReading: (word, { mode, result }) =>
    mode === "advisor" ? undefined : hasWord(result.warnings, word),
  errorSays: (text, { result: { error } }) => unless(error?.message.includes(text), error),
  rivalsSay: (wanted, { rivals }) =>
    unless(
      rivals.every(({ text, error }) => !error && text === wanted),
      rivals.map(({ text, error }) => error ?? text),
    ),
};
