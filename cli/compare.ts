import type { InvokeResult } from "../harnesses/types.ts";
import { answerOf, warningsOf } from "../runner/summary.ts";
import { compareAll } from "../runner/compare.ts";
import { exitCodeOf, interruption, noteTrouble } from "./failures.ts";
import { loadIds } from "./load.ts";
import { readOptions, readPrompt, type RunFlags } from "./input.ts";
import { printJson, say } from "./output.ts";
import { refuseEarly } from "./run.ts";
import { figures, printAnswer, StatusLine } from "./view.ts";

export async function compare(ids: string[], words: string[], flags: RunFlags): Promise<number> {
  const candidates = await loadIds(ids);
  const options = await readOptions(flags);
  refuseEarly(candidates, options);
  const prompt = await readPrompt(words, flags);
  let results: InvokeResult[];
  {
    using _status = new StatusLine(`asking ${ids.join(", ")}`);
    results = await compareAll(candidates, prompt, { ...options, signal: interruption() });
  }
  if (flags.output === "result") printJson(results);
  results.forEach((result, at) => {
    if (flags.output === "text") {
      const failed = result.error ? ` · failed (${result.error.kind})` : "";
      say(`${at > 0 ? "\n" : ""}## ${ids[at]} · ${figures(result)}${failed}`, "bold");
      printAnswer(answerOf(result, options));
    }
    noteTrouble({ ...result, warnings: warningsOf(result) }, `${ids[at]}: `);
  });
  return results.map(exitCodeOf).find((code) => code !== 0) ?? 0;
}
