// What each runtime's way of spawning has to offer.
import type { Environment } from "../../harnesses/types.ts";

export interface SpawnOptions {
  args: readonly string[];
  cwd?: string;
  /** Changes to this program's environment. */
  env?: Environment;
  /** Starts a new session, out of reach of the terminal's signals. */
  detached?: boolean;
  /** Sends stdout and stderr nowhere, so that they cannot be read. */
  silent?: boolean;
}

/** How a process ended. A signal gives the code that a shell would. */
export interface Exit {
  code: number;
  signal: string | null;
  success: boolean;
}

/** The next read may overwrite the bytes. Reading pauses while a returned promise is pending. */
export type OnBytes = (bytes: Uint8Array) => void | Promise<void>;

/** One output of a process, being read. */
export interface Reading {
  ended: Promise<void>;
  cancel(): void;
}

export interface Spawned {
  readonly pid: number;
  readonly exited: Promise<Exit>;
  read(stream: "stdout" | "stderr", onBytes: OnBytes): Reading;
  /** Resolves when the text has left this program, or never can. */
  write(text: string): Promise<void>;
  closeStdin(): Promise<void>;
  /** Sends SIGKILL, unless it has exited. */
  kill(): void;
  /** Sets whether the process and its pipes keep this program alive. */
  hold(on: boolean): void;
}

/** A spawn that failed. Node says why only a tick later, so wait for `explained` first. */
export class SpawnFailure extends Error {
  override readonly name = "SpawnFailure";
  explained: Promise<void> = Promise.resolve();
  code: string | undefined;
  /** Set when the working directory is at fault. */
  cwdProblem: "does not exist" | "is not a directory" | undefined;

  explain(cause: unknown, cwdProblem: SpawnFailure["cwdProblem"]): this {
    const { message, code } = cause as Error & { code?: string };
    this.cause = cause;
    this.message = message;
    this.code = cwdProblem ? "ENOENT" : code;
    this.cwdProblem = cwdProblem;
    return this;
  }
}
