// The format of a recording, and what the recorder and the replayer share.
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { OS, scriptCommand } from "../runner/runtime/system.ts";

export const FORMAT = 1;

/** One thing that happened, `after` milliseconds after the one before. */
export interface RecordedStep {
  after: number;
  stdout?: string;
  stderr?: string;
  /** The CLI had been given this many lines in all, or the end of its input. */
  stdin?: number | "end";
  /** The CLI was sent this. With no `exit` or `killed` to follow, it ignored it. */
  signal?: "SIGTERM";
  exit?: number;
  killed?: string;
}

export interface Recording {
  format: typeof FORMAT;
  harness: string;
  /** The version of the CLI. */
  version: string | null;
  /** Written from the maker's documentation, not recorded from the binary. */
  synthetic?: boolean;
  /** One for each process. Those with the same command line are played in order. */
  runs: { args: string[]; steps: RecordedStep[] }[];
}

export function readRecording(file: string | URL): Recording {
  const recording = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  if (recording?.format !== FORMAT || !Array.isArray(recording.runs)) {
    throw new Error(`${file} has format ${recording?.format}, and this release reads ${FORMAT}`);
  }
  return recording;
}

export function writeRecording(file: string, recording: Recording): void {
  // A recorder can be killed at any moment.
  writeFileSync(`${file}.part`, `${JSON.stringify(recording, null, 1)}\n`);
  renameSync(`${file}.part`, file);
}

/** Replaces what differs from run to run: the private folder, the nonce and the given paths. */
export function scrub(text: string, paths: Readonly<Record<string, string>>): string {
  let clean = text.replace(/[^\s"'=]*[/\\]harnesses-[\da-f]{12}-[\da-f]{12}[/\\]?/g, "{private}/");
  for (const [name, path] of Object.entries(paths)) {
    // Some CLIs name a folder after a path, with other characters for its separators.
    const pattern = path.split(/[^a-z\d]/i).join("(?:[^a-z\\d]|%2F)");
    // A path may be printed without its first slash, where a quote would pass for that.
    clean = clean.replace(
      new RegExp(pattern, "gi"),
      (found) => `${found[0] === '"' ? '"' : ""}{${name}}`,
    );
  }
  return clean.replace(/\bharnesses-[\da-f]{12}\b/g, "harnesses-{nonce}")
    .replaceAll('"/tmp/', '"{tmp}/')
    // A session id that we chose, from the nonce.
    .replace(/\b[\da-f]{8}-[\da-f]{4}(?=-4000-8000-0{12}\b)/g, "00000000-0000");
}

interface Shim {
  /** An ES module that has the function `main` in scope. */
  source: string;
  main: string;
  settings: object;
}

/** Writes a program named `name` that calls `main` with the settings and its own arguments. */
export function writeShim(dir: string, name: string, { source, main, settings }: Shim): string {
  const script = join(dir, `${name}.mjs`);
  writeFileSync(
    script,
    `${source}\n${main}(${JSON.stringify(settings)}, process.argv.slice(2));\n`,
  );
  const words = scriptCommand(script);
  const path = join(dir, OS === "windows" ? `${name}.cmd` : name);
  const text = OS === "windows"
    ? `@${words.map((word) => `"${word}"`).join(" ")} %*\r\n`
    : `#!/bin/sh\nexec ${
      words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ")
    } "$@"\n`;
  writeFileSync(path, text, { mode: 0o755 });
  return path;
}

export function countLines(bytes: Uint8Array): number {
  return bytes.reduce((count, byte) => count + Number(byte === 10), 0);
}
