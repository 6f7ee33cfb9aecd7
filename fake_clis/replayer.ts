// Plays a recording back as if it were the CLI: its chunks, pauses, exit and answer to SIGTERM.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { writeBytes } from "../runner/runtime/stdio.ts";
import { countLines, readRecording, type RecordedStep, scrub, writeShim } from "./recording.ts";

interface Settings {
  file: string;
  /** The folder that stands for the recorded run's. The fake is written there. */
  root: string;
  /** The factor for the recorded pauses: 1 by default, 0 for none. */
  pace?: number;
}

/** The path of the project's recording of a case. */
export function recordingPath(harness: string, name: string): string {
  return `${import.meta.dirname}/recordings/${harness}/${name}.json`;
}

/** Writes a fake CLI named `name`, and gives its path. */
export function replayerFor(name: string, settings: Settings): string {
  const source = `import { replay } from ${JSON.stringify(import.meta.url)};`;
  return writeShim(settings.root, name, { source, main: "replay", settings });
}

/** Whether this process is the first to ask for a run. */
function claim(root: string, index: number): boolean {
  try {
    mkdirSync(join(root, `played-${index}`));
    return true;
  } catch {
    return false;
  }
}

export async function replay({ file, root, pace = 1 }: Settings, given: string[]): Promise<void> {
  const { runs, version } = readRecording(file);
  const args = given.map((arg) => scrub(arg, { root }));
  const matches = runs.filter((run) => run.args.join("\0") === args.join("\0"));
  const run = matches.find((run) => run === matches.at(-1) || claim(root, runs.indexOf(run)));
  if (!run && args.join() === "--version") return console.log(version);
  if (!run) {
    console.error(
      `error: unexpected arguments ${JSON.stringify(args)}, which ${file} does not hold`,
    );
    Deno.exit(2);
  }
  const input = Deno.stdin.readable.values();
  let lines = 0;
  const play = async (steps: RecordedStep[]) => {
    for (const step of steps) {
      while (step.stdin === "end" || lines < (step.stdin ?? 0)) {
        const { done, value } = await input.next();
        if (done) break;
        lines += countLines(value);
      }
      const pause = step.stdin === undefined ? step.after * pace : 0;
      if (pause > 0) await new Promise((resolve) => setTimeout(resolve, pause));
      for (const stream of ["stdout", "stderr"] as const) {
        if (step[stream]) await writeBytes(stream, new TextEncoder().encode(step[stream]));
      }
      if (step.exit !== undefined) Deno.exit(step.exit);
      if (step.killed) {
        Deno.removeSignalListener("SIGTERM", onTerm);
        Deno.kill(Deno.pid, step.killed as Deno.Signal);
      }
    }
  };
  const signalled = run.steps.findIndex((step) => step.signal);
  const onTerm = () => void play(run.steps.slice(signalled + 1));
  if (signalled >= 0 && Deno.build.os !== "windows") Deno.addSignalListener("SIGTERM", onTerm);
  setInterval(() => {}, 60_000);
  await play(signalled < 0 ? run.steps : run.steps.slice(0, signalled));
}
