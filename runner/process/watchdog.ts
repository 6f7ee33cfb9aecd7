// Cleans up when the host dies. One idle shell serves all the runs in progress: it reads its stdin
// until the host's end of the pipe closes, and then starts the reaper on the host's own runtime.
import { MARK_VARIABLE } from "../../harnesses/shared/mark.ts";
import { allowed } from "../runtime/permissions.ts";
import { spawn } from "../runtime/spawn.ts";
import type { Spawned } from "../runtime/spawned.ts";
import { isCompiled, OS, PLAIN_RUNTIME_ENV, RUNTIME, scriptCommand } from "../runtime/system.ts";
import type { Ward, WardState } from "./reap.ts";
import { REAP_SOURCE } from "./reap_source.ts";
import { findProgram } from "./resolve.ts";
import { knownScratchPrefix, randomId } from "./scratch.ts";
import type { Tree } from "./tree.ts";

export const WATCHDOG_SHELL = "/bin/sh";
const SETSID = "/usr/bin/setsid";
/** The ward and its state are JSON, and so serve as the arguments of a call. */
const SCRIPT = "ward=$1; shift; state=; while read -r line; do state=$line; done; " +
  `printf '%s\\nreap(%s,%s);' "$AGNTN_HARNESSES_REAPER" "$ward" "$state" | "$@"`;
/** Most runs outlast this. Until it passes, the reaper knows a run by its mark alone. */
const REPORT_DELAY_MS = 25;

/** One run's claim on the watchdog. */
export interface Lease {
  /** The value for the run's mark variable. */
  readonly mark: string;
  /** Whether a watchdog stands behind it. */
  readonly guarded: boolean;
  /** Keeps the watchdog told of the tree's members, in case they drop their environment. */
  track(tree: Tree): void;
  /** Ends the claim. With `survivors`, waits until the watchdog knows to leave them alone. */
  release(survivors: boolean): Promise<void>;
}

function isInstalled(path: string): boolean {
  return findProgram(path, { os: OS, path: "" }) !== undefined;
}

class Watchdog {
  readonly #id = randomId();
  readonly #runs = new Map<number, Tree | undefined>();
  readonly #services = new Set<string>();
  readonly #shell: Spawned;
  #next = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor() {
    const ward: Ward = { id: this.#id, scratchPrefix: knownScratchPrefix() };
    const shell = [WATCHDOG_SHELL, "-c", SCRIPT, "harnesses-watchdog", JSON.stringify(ward)];
    // To detach a child, Deno forks the whole host, which takes several times as long as setsid.
    const setsid = RUNTIME === "deno" && OS === "linux" && allowed("run") && allowed("read") &&
      isInstalled(SETSID);
    const [program, ...args] = [...setsid ? [SETSID] : [], ...shell, ...scriptCommand("-")];
    this.#shell = spawn(program, {
      args,
      cwd: "/",
      env: { ...PLAIN_RUNTIME_ENV, [MARK_VARIABLE]: "", AGNTN_HARNESSES_REAPER: REAP_SOURCE },
      detached: !setsid,
      silent: true,
    });
    this.#shell.hold(false);
  }

  lease(services: readonly string[]): Lease {
    const run = this.#next++;
    this.#runs.set(run, undefined);
    for (const text of services) this.#services.add(text);
    const reportSoon = () => {
      if (this.#runs.has(run)) this.#timer ??= setTimeout(() => this.#report(), REPORT_DELAY_MS);
    };
    return {
      mark: `${this.#id}.${run}`,
      guarded: true,
      track: (tree) => {
        this.#runs.set(run, tree);
        tree.onChange = reportSoon;
        if (services.length > 0) this.#report();
        else reportSoon();
      },
      release: async (survivors) => {
        if (!this.#runs.delete(run)) return;
        if (this.#runs.size === 0) await this.#dismiss();
        else if (survivors) await this.#report();
      },
    };
  }

  /** Each line replaces the last. */
  #report(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const state: WardState = {
      next: this.#next,
      runs: Array.from(this.#runs, ([run, tree]) => {
        return [run, tree?.reaped === false ? tree.root! : null, tree?.descendants ?? []];
      }),
      services: [...this.#services],
    };
    return this.#shell.write(`${JSON.stringify(state)}\n`);
  }

  async #dismiss(): Promise<void> {
    current = undefined;
    clearTimeout(this.#timer);
    this.#shell.hold(true);
    this.#shell.kill();
    await Promise.all([this.#shell.exited, this.#shell.closeStdin()]);
  }
}

let current: Watchdog | undefined;
let possible: boolean | undefined;

function canGuard(): boolean {
  if (OS === "windows" || !allowed("run", WATCHDOG_SHELL)) return false;
  return possible ??= REAP_SOURCE !== undefined && !isCompiled() &&
    (!allowed("read", WATCHDOG_SHELL) || isInstalled(WATCHDOG_SHELL));
}

/** Claims the watchdog for a run that is about to start, where one can run. */
export function lease(services: readonly string[] = []): Lease {
  if (canGuard()) return (current ??= new Watchdog()).lease(services);
  return { mark: randomId(), guarded: false, track() {}, async release() {} };
}
