// Ordered writes to stdout and stderr that never block a timeout or a signal.
import {
  isBrokenPipe,
  isTerminal,
  type Stream,
  wantsColor,
  writeBytes,
} from "../runner/runtime/stdio.ts";

const BACKLOG_CHARACTERS = 128 * 1024;

const queue: { stream: Stream; text: string }[] = [];
const closed = new Set<Stream>();
const stdoutClosed = new AbortController();
const buffer = new Uint8Array(1024 * 1024);
let queued = 0;
let flushing: Promise<void> | undefined;
let failure: unknown;

/** Aborted when nobody reads stdout any more, as after `| head`. */
export const readerLeft: AbortSignal = stdoutClosed.signal;

async function writeAll(stream: Stream, bytes: Uint8Array): Promise<void> {
  try {
    await writeBytes(stream, bytes);
  } catch (error) {
    closed.add(stream);
    if (stream !== "stdout") return;
    if (!isBrokenPipe(error)) failure = error;
    stdoutClosed.abort();
  }
}

async function drain(): Promise<void> {
  for (let next; (next = queue.shift());) {
    for (let at = 0; at < next.text.length && !closed.has(next.stream);) {
      const { read, written } = new TextEncoder().encodeInto(next.text.slice(at), buffer);
      await writeAll(next.stream, buffer.subarray(0, written));
      at += read;
    }
    queued -= next.text.length;
  }
  flushing = undefined;
}

export function write(stream: Stream, text: string): void {
  if (!text) return;
  queued += text.length;
  const last = queue.at(-1);
  if (last?.stream === stream) last.text += text;
  else queue.push({ stream, text });
  flushing ??= drain();
}

/** Pending while much is still unwritten. */
export function backlog(): Promise<void> | undefined {
  return queued > BACKLOG_CHARACTERS ? flushing : undefined;
}

/** Waits until all is written. Gives the error that lost output, if one did. */
export async function flush(): Promise<unknown> {
  await flushing;
  return failure;
}

/** Shows control characters as symbols, so that text cannot drive the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, (character) => {
    if (character === "\r") return "";
    const code = character.charCodeAt(0);
    return code < 32 ? String.fromCharCode(0x2400 + code) : "\ufffd";
  });
}

const terminal = isTerminal("stdout");

/** Writes data to stdout: untouched for a program, made printable for a person. */
export function print(text: string): void {
  write("stdout", terminal ? printable(text) : text);
}

export function printJson(value: unknown): void {
  print(`${JSON.stringify(value, null, 2)}\n`);
}

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };
export type Style = keyof typeof STYLES;

/** Printable text, in colour where `stream` is a terminal and NO_COLOR is not set. */
export function styled(stream: Stream, style: Style | undefined, text: string): string {
  const safe = printable(text);
  return style && wantsColor() && isTerminal(stream)
    ? `\x1b[${STYLES[style]}m${safe}\x1b[0m`
    : safe;
}

/** Writes a line of our own to stdout. */
export function say(text: string, style?: Style): void {
  write("stdout", `${styled("stdout", style, text)}\n`);
}

/** Writes a line to stderr. */
export function note(text: string, style?: Style): void {
  write("stderr", `${styled("stderr", style, text)}\n`);
}

/** Prints rows in columns, under the first as a heading. */
export function table(
  rows: readonly string[][],
  styleOf?: (row: string[]) => Style | undefined,
): void {
  const widths = rows[0].map((_, at) =>
    rows.reduce((most, row) => Math.max(most, row[at].length), 0)
  );
  rows.forEach((row, index) => {
    const line = row.map((cell, at) => cell.padEnd(widths[at])).join("  ").trimEnd();
    say(line, index === 0 ? "bold" : styleOf?.(row));
  });
}
