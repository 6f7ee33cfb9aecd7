// Sets up the recording of a case.
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { refuse } from "../runner/errors.ts";
import type { RecordSettings } from "./record.ts";
import { RECORD_SOURCE } from "./record_source.ts";
import { FORMAT, writeRecording, writeShim } from "./recording.ts";

/** Starts a fresh recording, and gives the program that adds to it. */
export function recorderFor(settings: RecordSettings): string {
  const { file, harness, version, root } = settings;
  const source = RECORD_SOURCE ??
    refuse("Cannot record from a bundle of the source: bundle the npm package instead");
  mkdirSync(dirname(file), { recursive: true });
  writeRecording(file, { format: FORMAT, harness, version, runs: [] });
  return writeShim(root, harness, { source, main: "record", settings });
}
