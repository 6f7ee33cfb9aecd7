// Errors as a person should see them, signals, and exit codes.
import type { InvokeResult } from "../harnesses/types.ts";
import { HarnessError, messageOf } from "../runner/errors.ts";
import { OPTIONS } from "../runner/plan/options.ts";
import { isDenial } from "../runner/runtime/permissions.ts";
import { OS, signalCode } from "../runner/runtime/system.ts";
import { flush, note, readerLeft } from "./output.ts";

const FLAGS: Readonly<Record<string, string>> = {
  "tools: true": "--tools",
  "readOnly: true": "--read-only",
  "structured: false": "no --json",
  ...Object.fromEntries(
    Object.entries(OPTIONS).flatMap(([name, { flag }]) => flag ? [[name, flag]] : []),
  ),
};

let received: string | undefined;

/** Aborted by Ctrl-C or the like, so that runs are cleaned up first. A second one exits at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  const signals = OS === "windows" ? ["SIGINT"] : ["SIGINT", "SIGTERM", "SIGHUP"];
  for (const signal of signals) {
    process.on(signal, () => {
      if (received) process.exit(signalCode(signal));
      received = signal;
      controller.abort();
    });
  }
  return AbortSignal.any([controller.signal, readerLeft]);
}

/** The exit code after an interruption: a reader that left is not a failure. */
export function interruptedCode(): number {
  return received ? signalCode(received) : 0;
}

export function exitCodeOf({ timedOut, aborted, signal, exitCode }: InvokeResult): number {
  if (timedOut) return 124;
  if (aborted) return interruptedCode();
  return signal ? signalCode(signal) : exitCode ?? 1;
}

/** Tells of a result's warnings and failure on stderr. */
export function noteTrouble(result: InvokeResult, prefix = ""): void {
  for (const warning of result.warnings) note(`${prefix}warning: ${warning}`, "yellow");
  if (!result.error || result.aborted && !received) return;
  const silent = result.timedOut
    ? `; it had been silent for ${(result.idleMs! / 1000).toFixed(1)} s`
    : "";
  note(`${prefix}error (${result.error.kind}): ${result.error.message}${silent}`, "red");
}

function explain(error: HarnessError): number {
  note(`error: ${error.message}`, "red");
  const named = Object.entries(FLAGS).filter(([option]) => error.message.includes(option));
  if (error.reason === "refused" && named.length > 0) {
    note(
      `On the command line, ${
        named.map(([option, flag]) => `${option} is ${flag}`).join(" and ")
      }.`,
    );
  }
  return error.reason === "not_installed" ? 127 : error.reason === "cleanup" ? 1 : 2;
}

/** Runs a command to its exit code, with all its output written. */
export async function guarded(action: () => Promise<number> | number): Promise<number> {
  let code: number;
  try {
    code = await action();
  } catch (error) {
    if (error instanceof HarnessError) code = explain(error);
    else if (received) code = interruptedCode();
    else if (isDenial(error)) {
      code = explain(new HarnessError("permission", messageOf(error)));
    } else throw error;
  }
  const lost = await flush();
  if (!lost) return code;
  note(`error: Cannot write the output: ${messageOf(lost)}`, "red");
  await flush();
  return code || 1;
}
