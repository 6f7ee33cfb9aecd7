// Judges a turn by what its case expects, and by what every result promises.
import { brief, type Check, type Observation } from "./checks/check.ts";
import { type EffectExpectations, ON_EFFECTS } from "./checks/effects.ts";
import { ON_RESULT, type ResultExpectations } from "./checks/result.ts";
import { textAddsUp } from "./checks/said.ts";

export type Expectations = ResultExpectations & EffectExpectations;

/** Gives one line for each of these expectations that does not hold. */
export async function misses(expect: Expectations, seen: Observation): Promise<string[]> {
  const checks: Record<string, Check<never>> = { ...ON_RESULT, ...seen.real ? ON_EFFECTS : {} };
  const lines: string[] = [];
  for (const [name, check] of Object.entries(checks)) {
    const wanted = expect[name as keyof Expectations];
    if (wanted === undefined) continue;
    const miss = await check(wanted as never, seen);
    if (miss) lines.push(`expected ${name} ${brief(wanted)}, saw ${brief(miss.saw)}`);
  }
  return lines;
}

/** Gives one line for each thing that is wrong with a turn. */
export async function judge(expect: Expectations, seen: Observation): Promise<string[]> {
  const { error, exitCode, stderr } = seen.result;
  const lines: string[] = [];
  // A run that never reached the model would pass every check on what must not happen.
  const mayBeUnheard = expect.failsUnheard || expect.listed || error?.kind === "mode";
  if (seen.real && seen.requests.length === 0 && !mayBeUnheard) {
    lines.push(`expected a request to the model, saw none (stderr: ${brief(stderr)})`);
  }
  if (!error !== (exitCode === 0)) {
    lines.push(
      `expected an error exactly when the exit code is not 0, saw ${brief({ exitCode, error })}`,
    );
  }
  const sum = textAddsUp(seen);
  if (sum) {
    lines.push(
      `expected the text events, less what retries void, to add up, saw ${brief(sum.saw)}`,
    );
  }
  const wanted: Expectations = expect.failsUnheard ? expect : { outcomes: ["ok"], ...expect };
  return [...lines, ...await misses(wanted, seen)];
}
