import { getHarness } from "../runner/registry.ts";
import type { HarnessEvent, InvokeOptions, InvokeResult } from "../harnesses/types.ts";
import { refuse } from "../runner/errors.ts";
import { answerOf, warningsOf } from "../runner/summary.ts";
import { type Candidate, firstAnswer } from "../runner/several.ts";
import { exitCodeOf, interruption, noteTrouble } from "./failures.ts";
import { resolveIds } from "./ids.ts";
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

function closingLine(result: InvokeResult, { tools, readOnly }: RunFlags): string {
  const { harness, sessionId, text } = result;
  const mode = readOnly ? " --read-only" : tools ? " --tools" : "";
  const resumable = sessionId && text && getHarness(harness).definition.flags?.resume;
  return figures(result) +
    (resumable ? ` · continue: harnesses run ${harness}${mode} --resume ${sessionId}` : "");
}

export async function run(id: string, words: string[], flags: RunFlags): Promise<number> {
  const candidates = resolveIds([id, ...flags.fallback ?? []]);
  const options = await readOptions(flags);
  refuseEarly(candidates, options);
  const prompt = await readPrompt(words, flags);

  const { output } = flags;
  const streams = output === "text" && Deno.stdout.isTerminal() && !options.structured &&
    !options.schema;
  const view = output === "events" ? undefined : new RunView(streams);
  const sink = {
    bytes: 0,
    push: view ? (event: HarnessEvent) => view.show(event) : printEvent,
    get backlog() {
      return backlog();
    },
  };
  const result = await firstAnswer(candidates, prompt, { ...options, signal: interruption() }, sink)
    .finally(() => view?.[Symbol.dispose]());

  const answer = answerOf(result, options);
  if (output === "events") printEvent({ type: "end", result });
  else if (output === "result") printJson(result);
  // A program that asked for a schema must never be handed an answer that breaks it.
  else if (result.error && options.schema && !options.structured) answer && note(answer);
  else if (!(streams && result.error) && !view!.showed(answer)) printAnswer(answer);
  noteTrouble({ ...result, warnings: warningsOf(result) });
  if (Deno.stderr.isTerminal()) note(closingLine(result, flags), "dim");
  return exitCodeOf(result);
}
