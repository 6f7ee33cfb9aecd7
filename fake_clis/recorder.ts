// Stands in front of a real CLI, passes everything through, and writes down what happened.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { parseJson } from "../harnesses/shared/json.ts";
import {
  countLines,
  FORMAT,
  readRecording,
  type RecordedStep,
  type Recording,
  scrub,
  shimSettings,
  writeAll,
  writeShim,
} from "./recording.ts";

const MAX_OUTPUT = 256 * 1024;
const MAX_TEXT = 60;

interface Settings {
  file: string;
  harness: string;
  version: string | null;
  binary: string;
  /** The case's temporary folder, and the one that cases share. */
  root: string;
  cache: string;
}

/** Starts a fresh recording, and gives the program that adds to it. */
export function recorderFor(settings: Settings): string {
  const { file, harness, version, root } = settings;
  Deno.mkdirSync(dirname(file), { recursive: true });
  Deno.writeTextFileSync(file, format({ format: FORMAT, harness, version, runs: [] }));
  return writeShim(root, harness, import.meta.url, settings);
}

function format(recording: Recording): string {
  return `${JSON.stringify(recording, null, 1)}\n`;
}

/** A model catalog can hold each model's system prompt, which is its maker's text and huge. */
function withoutLongTexts(steps: RecordedStep[]): RecordedStep[] {
  const whole = steps.map(({ stdout }) => stdout ?? "").join("");
  const catalog = whole.length > MAX_OUTPUT ? parseJson(whole) : undefined;
  if (catalog === undefined) return steps;
  const stdout = JSON.stringify(
    catalog,
    (_, value) => typeof value === "string" && value.length > MAX_TEXT ? "" : value,
  );
  const last = steps.findLast((step) => step.stdout);
  return steps.flatMap((step) => step === last ? { ...step, stdout } : step.stdout ? [] : step);
}

function save(
  { file, binary, root, cache }: Settings,
  args: string[],
  steps: RecordedStep[],
): void {
  const real = Deno.realPathSync(binary);
  const install = real.includes("node_modules")
    ? dirname(real.split("node_modules")[0] + ".")
    : real;
  const paths = { root, cache, install, binary, deno: Deno.execPath() };
  const clean: RecordedStep[] = [];
  for (const step of withoutLongTexts(steps)) {
    const stream = step.stdout === undefined ? "stderr" : "stdout";
    const before = clean.findLast((earlier) => earlier[stream] !== undefined);
    const [head, tail] = [before?.[stream] ?? "", step[stream] ?? ""];
    // A path that straddles two chunks can only be scrubbed once they are one.
    if (before && scrub(head + tail, paths) !== scrub(head, paths) + scrub(tail, paths)) {
      before[stream] = head + tail;
    } else clean.push({ ...step });
  }
  for (const step of clean) {
    for (const stream of ["stdout", "stderr"] as const) step[stream] &&= scrub(step[stream], paths);
  }
  const run = { args: args.map((arg) => scrub(arg, paths)), steps: clean };
  // The version probe and the run itself record at the same time.
  using lock = Deno.openSync(`${root}/recorder.lock`, { write: true, create: true });
  lock.lockSync(true);
  if (!existsSync(file)) return;
  const recording = readRecording(file);
  const others = recording.runs.filter((other) => other.args.join("\0") !== run.args.join("\0"));
  Deno.writeTextFileSync(file, format({ ...recording, runs: [...others, run] }));
}

async function record(settings: Settings, args: string[]): Promise<never> {
  const steps: RecordedStep[] = [];
  let last = performance.now();
  const note = (step: Omit<RecordedStep, "after">) => {
    const now = performance.now();
    steps.push({ after: Math.round(now - last), ...step });
    last = now;
  };
  const pipes = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
  const child = new Deno.Command(settings.binary, { args, ...pipes }).spawn();
  // The signal reaches the CLI through its group. SIGKILL may follow, so save what there is.
  Deno.addSignalListener(
    "SIGTERM",
    () => (note({ signal: "SIGTERM" }), save(settings, args, steps)),
  );
  (async () => {
    const stdin = child.stdin.getWriter();
    let lines = 0;
    for await (const bytes of Deno.stdin.readable) {
      note({ stdin: lines += countLines(bytes) });
      await stdin.write(bytes);
    }
    note({ stdin: "end" });
    await stdin.close();
  })().catch(() => {});
  const relays = (["stdout", "stderr"] as const).map(async (stream) => {
    const decoder = new TextDecoder();
    for await (const bytes of child[stream]) {
      note({ [stream]: decoder.decode(bytes, { stream: true }) });
      writeAll(Deno[stream], bytes);
    }
  });
  const { code, signal } = await child.status;
  // Something that the CLI started may hold its pipes open.
  await Promise.race([Promise.all(relays), new Promise((resolve) => setTimeout(resolve, 100))]);
  note(signal ? { killed: signal } : { exit: code });
  save(settings, args, steps);
  Deno.exit(code);
}

if (import.meta.main) await record(shimSettings(), Deno.args.slice(1));
