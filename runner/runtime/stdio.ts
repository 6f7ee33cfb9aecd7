// The program's own standard streams. On Deno, `process.stdout` blocks and is slow to load.
import { codeOf } from "../errors.ts";
import { RUNTIME } from "./system.ts";

export type Stream = "stdout" | "stderr";

export function isTerminal(stream: Stream | "stdin"): boolean {
  if (RUNTIME === "deno") return Deno[stream].isTerminal();
  const descriptor = ["stdin", "stdout", "stderr"].indexOf(stream);
  return process.getBuiltinModule("node:tty").isatty(descriptor);
}

/** The width of the terminal that `stream` is, when it is one and says so. */
export function terminalWidth(stream: Stream): number | undefined {
  if (!isTerminal(stream)) return;
  return (RUNTIME === "deno" ? Deno.consoleSize() : process[stream]).columns || undefined;
}

export function wantsColor(): boolean {
  return RUNTIME === "deno" ? !Deno.noColor : !process.env.NO_COLOR;
}

export function standardInput(): AsyncIterable<Uint8Array> {
  return RUNTIME === "deno" ? Deno.stdin.readable : process.stdin;
}

async function writeOnDeno(stream: Stream, bytes: Uint8Array): Promise<void> {
  for (let at = 0; at < bytes.length;) {
    try {
      at += await Deno[stream].write(bytes.subarray(at));
    } catch (error) {
      // A parent can leave a shared pipe non-blocking.
      if (!(error instanceof Deno.errors.WouldBlock)) throw error;
      await new Promise((resolve) => setTimeout(resolve, 1));
    }
  }
}

function ignore(): void {}

function writeOnNode(stream: Stream, bytes: Uint8Array): Promise<void> {
  // The callback gets the error, which would end the program if it were also emitted unheard.
  process[stream].off("error", ignore).on("error", ignore);
  return new Promise((resolve, reject) => {
    process[stream].write(bytes, (error) => error ? reject(error) : resolve());
  });
}

/** Writes all of `bytes`, while timers and signals go on being heard. */
export const writeBytes: (stream: Stream, bytes: Uint8Array) => Promise<void> = RUNTIME === "deno"
  ? writeOnDeno
  : writeOnNode;

/** Whether a write failed because nobody reads any more. */
export function isBrokenPipe(error: unknown): boolean {
  return codeOf(error) === "EPIPE" || codeOf(error) === "ECONNRESET" ||
    (error as Error).name === "BrokenPipe";
}
