// Cleans up when the host dies. One idle shell serves all the runs in progress: it reads its stdin
// until the host's end of the pipe closes, and then becomes the reaper.
import { MARK_VARIABLE, spawnEnv } from "./environment.ts";
import { allowed } from "../runtime/permissions.ts";
import { REAPER_URL } from "./reaper.ts";
import { findProgram } from "./resolve.ts";
import { knownScratchPrefix, randomId } from "./scratch.ts";

export const WATCHDOG_SHELL = "/bin/sh";
const SETSID = "/usr/bin/setsid";
const SCRIPT = 'while read -r line; do state=$line; done; exec "$@" "$state"';
/** Most runs outlast this. Until it passes, the reaper knows a run by its mark alone. */
const REPORT_DELAY_MS = 25;

/** One run's claim on the watchdog. */
export interface Lease {
  /** The value for the run's mark variable. */
  readonly mark: string;
  /** Names the run's root while it lives, in case that drops its environment. */
  setRoot(pid: number | undefined): void;
  /** Ends the claim. With `survivors`, waits until the watchdog knows to leave them alone. */
  release(survivors: boolean): Promise<void>;
}

class Watchdog {
  readonly #id = randomId();
  readonly #runs = new Map<number, number | undefined>();
  readonly #shell: Deno.ChildProcess;
  readonly #pipe: WritableStreamDefaultWriter<Uint8Array>;
  #next = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor() {
    const reaper = [
      ...[Deno.execPath(), "run", "-A", "--no-config", "--no-lock", "--no-check", "--quiet"],
      ...[REAPER_URL, this.#id, knownScratchPrefix()],
    ];
    const shell = [WATCHDOG_SHELL, "-c", SCRIPT, "harnesses-watchdog", ...reaper];
    // To detach a child, Deno forks the whole host, which takes several times as long as setsid.
    const setsid = Deno.build.os === "linux" && allowed("run") && allowed("read") &&
      findProgram(SETSID, { os: "linux", path: "" });
    const [program, ...args] = setsid ? [setsid, ...shell] : shell;
    this.#shell = new Deno.Command(program, {
      args,
      cwd: "/",
      ...spawnEnv({ [MARK_VARIABLE]: "" }),
      detached: !setsid,
      stdin: "piped",
      stdout: "null",
      stderr: "null",
    }).spawn();
    this.#shell.unref();
    this.#pipe = this.#shell.stdin.getWriter();
  }

  lease(): Lease {
    const run = this.#next++;
    this.#runs.set(run, undefined);
    return {
      mark: `${this.#id}.${run}`,
      setRoot: (pid) => {
        if (!this.#runs.has(run)) return;
        this.#runs.set(run, pid);
        this.#reportSoon();
      },
      release: async (survivors) => {
        if (!this.#runs.delete(run)) return;
        if (this.#runs.size === 0) await this.#dismiss();
        else if (survivors) await this.#report();
      },
    };
  }

  #reportSoon(): void {
    this.#timer ??= setTimeout(() => this.#report(), REPORT_DELAY_MS);
  }

  /** Each line replaces the last: the next run's number, then `run:root` for those in progress. */
  async #report(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const runs = [...this.#runs].map(([run, root]) => `${run}:${root ?? ""}`);
    const line = new TextEncoder().encode(`${[this.#next, ...runs].join(" ")}\n`);
    await this.#pipe.write(line).catch(() => {});
  }

  async #dismiss(): Promise<void> {
    current = undefined;
    clearTimeout(this.#timer);
    this.#shell.ref();
    try {
      this.#shell.kill("SIGKILL");
    } catch { /* Something else ended it. */ }
    await Promise.all([this.#shell.status, this.#pipe.close().catch(() => {})]);
  }
}

let current: Watchdog | undefined;

/** Claims the watchdog for a run that is about to start, where one can run. */
export function lease(): Lease {
  // In a compiled program, Deno.execPath() is that program and cannot run the reaper.
  if (Deno.build.os === "windows" || Deno.build.standalone || !allowed("run", WATCHDOG_SHELL)) {
    return { mark: randomId(), setRoot() {}, async release() {} };
  }
  return (current ??= new Watchdog()).lease();
}
