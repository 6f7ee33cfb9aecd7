// Runs that involve more than one harness.
import type { InvokeOptions, InvokeResult } from "../harnesses/types.ts";
import { HarnessError, refuse } from "./errors.ts";
import type { Harness } from "./harness.ts";
import { planOnce, playOnce, refuseInvalid } from "./once.ts";
import { modeOf } from "./plan/options.ts";
import { loadSchema } from "./plan/schema.ts";
import { type Sink, Turn } from "./turn/turn.ts";

export interface Candidate {
  harness: Harness;
  model?: string;
}

const PASSING_FAILURES = ["auth", "rate_limit", "network"];
const NOT_INSTALLED = 127;

/** Refuses unless every candidate could start. Gives each one's options. */
async function checkAll(
  candidates: readonly Candidate[],
  prompt: string,
  options: InvokeOptions,
): Promise<InvokeOptions[]> {
  const all = candidates.map(({ harness, model }) => {
    const own = model === undefined ? options : { ...options, model };
    refuseInvalid(harness.definition, prompt, own);
    return own;
  });
  if (candidates.length === 1) return all;
  if (new Set(candidates.map(({ harness }) => harness)).size > 1) {
    for (const name of ["resume", "binary", "extraArgs"] as const) {
      if (options[name]?.length) refuse(`Option ${name} belongs to one harness; retry without it`);
    }
  }
  const schema = options.schema && (await loadSchema(options.schema)).json;
  candidates.forEach(({ harness }, at) =>
    planOnce(harness.definition, prompt, all[at], { schema })
  );
  return all;
}

export async function compareAll(
  candidates: readonly Candidate[],
  prompt: string,
  options: InvokeOptions,
): Promise<InvokeResult[]> {
  if (options && modeOf(options) === "agent") {
    refuse(
      "Cannot compare full agents, since they would write to one directory; retry with readOnly: true",
    );
  }
  if (options?.resume) refuse("Cannot compare on a resumed session; retry without resume");
  const all = await checkAll(candidates, prompt, options);
  return await Promise.all(candidates.map(async ({ harness: { definition } }, at) => {
    const turn = new Turn(definition, all[at]);
    try {
      return await playOnce(definition, prompt, all[at], turn);
    } catch (error) {
      const alone = candidates.length === 1;
      if (!(error instanceof HarnessError) || error.reason === "refused" && alone) throw error;
      // One CLI that cannot start must not cost the others' answers.
      turn.stop({ kind: "failed", message: error.message });
      const result = await turn.result();
      return error.reason === "not_installed" ? { ...result, exitCode: NOT_INSTALLED } : result;
    }
  }));
}

/** `sink` gets the events of each attempt in turn, each from its own `start`. */
export async function firstAnswer(
  candidates: readonly Candidate[],
  prompt: string,
  options: InvokeOptions,
  sink?: Sink,
): Promise<InvokeResult> {
  const all = await checkAll(candidates, prompt, options);
  const attempts: string[] = [];
  let last: InvokeResult | undefined;
  for (const [at, { harness: { id, definition } }] of candidates.entries()) {
    const turn = new Turn(definition, all[at], sink);
    for (const attempt of attempts) turn.fold.warnings.add(attempt);
    const more = at < candidates.length - 1;
    try {
      last = await playOnce(definition, prompt, all[at], turn);
    } catch (error) {
      if (!(error instanceof HarnessError && error.reason === "not_installed")) throw error;
      attempts.push(error.message);
      last?.warnings.push(error.message);
      continue;
    }
    const { error } = last;
    // Another agent would start on a directory that this one has half changed.
    const acted = turn.fold.calledTool && modeOf(options) === "agent";
    if (!more || !error || acted || !PASSING_FAILURES.includes(error.kind)) return last;
    attempts.push(`${id} failed (${error.kind}): ${error.message}`);
    sink?.push({ type: "retry", error });
  }
  if (last) return last;
  throw new HarnessError("not_installed", attempts.join("\n"), { code: "ENOENT" });
}
