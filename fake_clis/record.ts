// Stands in front of a real CLI, passes everything through, and writes down what happened.
import { existsSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { parseJson } from "../harnesses/shared/json.ts";
import { codeOf } from "../runner/errors.ts";
import { spawn } from "../runner/runtime/spawn.ts";
import { standardInput, writeBytes } from "../runner/runtime/stdio.ts";
import { runtimePath } from "../runner/runtime/system.ts";
import {
  countLines,
  readRecording,
  type RecordedStep,
  scrub,
  writeRecording,
} from "./recording.ts";

/** Imported, so that every way of publishing the source carries this module along. */
export const RECORD_URL: string = import.meta.url;

/** A lock that is held for longer was left by a recorder that was killed. */
const LOCK_MS = 2000;
const MAX_OUTPUT = 256 * 1024;
const MAX_TEXT = 60;

export interface RecordSettings {
  file: string;
  harness: string;
  version: string | null;
  binary: string;
  /** The case's temporary folder, and the one that cases share. */
  root: string;
  cache: string;
}

function withLock(lock: string, action: () => void): void {
  for (const began = performance.now(); performance.now() - began < LOCK_MS;) {
    try {
      mkdirSync(lock);
      break;
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    }
  }
  try {
    action();
  } finally {
    rmSync(lock, { recursive: true, force: true });
  }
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

/** Where this process's run is in the recording, once it has been saved. */
let place: number | undefined;

function save(
  { file, binary, root, cache }: RecordSettings,
  args: string[],
  steps: RecordedStep[],
): void {
  const real = realpathSync(binary);
  const install = real.includes("node_modules")
    ? dirname(real.split("node_modules")[0] + ".")
    : real;
  const paths = { root, cache, install, binary, deno: runtimePath() };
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
  withLock(`${root}/recorder.lock`, () => {
    if (!existsSync(file)) return;
    const recording = readRecording(file);
    place ??= recording.runs.length;
    writeRecording(file, { ...recording, runs: recording.runs.toSpliced(place, 1, run) });
  });
}

export async function record(settings: RecordSettings, args: string[]): Promise<never> {
  const steps: RecordedStep[] = [];
  let last = performance.now();
  const note = (step: Omit<RecordedStep, "after">) => {
    const now = performance.now();
    steps.push({ after: Math.round(now - last), ...step });
    last = now;
  };
  const child = spawn(settings.binary, { args });
  // The signal reaches the CLI through its group. SIGKILL may follow, so save what there is.
  process.on("SIGTERM", () => {
    note({ signal: "SIGTERM" });
    save(settings, args, steps);
  });
  (async () => {
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    let lines = 0;
    for await (const bytes of standardInput()) {
      note({ stdin: lines += countLines(bytes) });
      await child.write(decoder.decode(bytes, { stream: true }));
    }
    note({ stdin: "end" });
    await child.closeStdin();
  })().catch(() => {});
  const writes: Promise<void>[] = [];
  const relays = (["stdout", "stderr"] as const).map((stream, index) => {
    const decoder = new TextDecoder();
    return child.read(stream, (bytes) => {
      note({ [stream]: decoder.decode(bytes, { stream: true }) });
      return writes[index] = writeBytes(stream, bytes).catch(() => {});
    }).ended;
  });
  const { code, signal } = await child.exited;
  // Something that the CLI started may hold its pipes open.
  await Promise.race([Promise.all(relays), new Promise((resolve) => setTimeout(resolve, 100))]);
  await Promise.all(writes);
  note(signal ? { killed: signal } : { exit: code });
  save(settings, args, steps);
  process.exit(code);
}
