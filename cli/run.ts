import { resolve } from "node:path";
import type { HarnessEvent, InvokeOptions, InvokeResult } from "../harnesses/types.ts";
import { refuse } from "../runner/errors.ts";
import { isTerminal } from "../runner/runtime/stdio.ts";
import { answerOf, warningsOf } from "../runner/summary.ts";
import type { Candidate } from "../runner/candidates.ts";
import { firstAnswer } from "../runner/fallback.ts";
import { shellWord } from "./shell_word.ts";
import { exitCodeOf, interruption, noteTrouble } from "./failures.ts";
import { loadIds } from "./load.ts";
import { readOptions, readPrompt, type RunFlags } from "./input.ts";
import { backlog, note, print, printJson } from "./output.ts";
import { figures, printAnswer, RunView } from "./view.ts";

const printEvent = (event: HarnessEvent) => print(`${JSON.stringify(event)}\n`);

/** Refuses a bad call before stdin is waited for. */
export function refuseEarly(candidates: readonly Candidate[], options: InvokeOptions): void {
  for (const { harness } of candidates) {
    const problem = harness.invocationError(options);
    if (problem) refuse(problem);
  }
}

/** The command that goes on with this session, in the same folder and on the same model. */
function resumeCommand(
  result: InvokeResult,
  { harness, model: own }: Candidate,
  flags: RunFlags,
): string {
  const { cwd, model, binary, readOnly, tools, trustProject } = flags;
  const values = {
    cwd: cwd && resolve(cwd),
    model: own ?? model,
    binary,
    resume: result.sessionId,
  };
  return [
    ...["harnesses", "run", harness.id],
    ...readOnly ? ["--read-only"] : tools ? ["--tools"] : [],
    ...trustProject ? ["--trust-project"] : [],
    ...Object.entries(values).flatMap(([name, value]) => value ? [`--${name}`, value] : []),
  ].map(shellWord).join(" ");
}

function closingLine(result: InvokeResult, all: readonly Candidate[], flags: RunFlags): string {
  const { harness, sessionId, text } = result;
  const ran = all.find((candidate) => candidate.harness.id === harness)!;
  const resumable = sessionId && text && ran.harness.definition.flags?.resume;
  return figures(result) + (resumable ? ` · continue: ${resumeCommand(result, ran, flags)}` : "");
}

export async function run(id: string, words: string[], flags: RunFlags): Promise<number> {
  const candidates = await loadIds([id, ...flags.fallback ?? []]);
  const options = await readOptions(flags);
  refuseEarly(candidates, options);
  const prompt = await readPrompt(words, flags);

  const { output } = flags;
  const streams = output === "text" && isTerminal("stdout") && !options.structured &&
    !options.schema;
  const view = output === "events" ? undefined : new RunView(streams);
  const onEvent = (event: HarnessEvent) => {
    if (view) view.show(event);
    else printEvent(event);
    return backlog();
  };
  const result = await firstAnswer(candidates, prompt, {
    ...options,
    onEvent,
    signal: interruption(),
  })
    .finally(() => view?.[Symbol.dispose]());

  const answer = answerOf(result, options);
  if (output === "events") printEvent({ type: "end", result });
  else if (output === "result") printJson(result);
  // A program that asked for a schema must never be handed an answer that breaks it.
  else if (result.error && options.schema && !options.structured) answer && note(answer);
  else if (!(streams && result.error) && !view!.showed(answer)) printAnswer(answer);
  noteTrouble({ ...result, warnings: warningsOf(result) });
  if (isTerminal("stderr")) note(closingLine(result, candidates, flags), "dim");
  return exitCodeOf(result);
}
