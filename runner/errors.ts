/**
 * A run that was refused or could not start, or a cleanup that failed. A CLI that ran and failed
 * gives a result instead.
 *
 * @example
 * ```ts
 * import { getHarness, HarnessError } from "@agntn/harnesses";
 *
 * await getHarness("codex").invoke("Hello").catch((error) => {
 *   if (error instanceof HarnessError) console.log(error.reason, error.message);
 * });
 * ```
 */
export class HarnessError extends Error {
  /** The class's name. */
  override readonly name: string = "HarnessError";
  /** What went wrong. */
  readonly reason: "refused" | "not_installed" | "permission" | "spawn" | "cleanup";
  /** The system's code for a failed spawn, such as `ENOENT`. */
  readonly code?: string;

  /** Makes an error for `reason`. */
  constructor(
    reason: HarnessError["reason"],
    message: string,
    options?: { code?: string; cause?: unknown },
  ) {
    super(message, options);
    this.reason = reason;
    this.code = options?.code;
  }
}

export function refuse(message: string): never {
  throw new HarnessError("refused", message);
}

/** A value as an error message shows it: quoted, escaped and short. */
export function show(value: unknown): string {
  if (typeof value === "string") {
    return JSON.stringify(value.length > 200 ? `${value.slice(0, 200)}…` : value);
  }
  const { inspect } = process.getBuiltinModule("node:util");
  return inspect(value, { depth: 0, maxArrayLength: 3, maxStringLength: 40 });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return (error as { code?: string } | undefined)?.code;
}
