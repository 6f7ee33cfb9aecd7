// The one place that knows how each operating system finds and ends processes.
import { closeSync, openSync } from "node:fs";
import { codeOf, HarnessError, messageOf } from "../errors.ts";
import { allowed, demand, isDenial, readEnv } from "../runtime/permissions.ts";
import { runTool, succeeds } from "../runtime/spawn.ts";
import { OS, sendSignal } from "../runtime/system.ts";
import { Census } from "./census.ts";
import type { Scope } from "./scope.ts";
import { Sweeper, type System } from "./sweeper.ts";
import {
  type Moment,
  type ProcessInfo,
  procMoment,
  psArguments,
  psMoment,
  psScan,
  readProcess,
  type Scan,
  scanProc,
} from "./table.ts";
import type { Tree } from "./tree.ts";

/** What a platform wants to hear of a tree that runs. */
export interface Watch {
  /** Whether it is at work, and so may start processes. */
  busy(on: boolean): void;
  exited(): void;
}

export interface Platform {
  watch(tree: Tree): Watch;
  moment(): Moment;
  /** Ends the members in `scope`, and resolves with the rest. Windows can only end them all. */
  sweep(tree: Tree, scope: Scope): Promise<ProcessInfo[]>;
}

const TASKKILL_BUDGET_MS = 2000;
const TASKKILL_NOT_FOUND = 128;
/** The least time between two looks at the running trees. */
const CENSUS_MS = { proc: 200, ps: 1000 };

const signalDirectly: System["signal"] = (pids, signal) => {
  let complaint: string | undefined;
  for (const pid of pids) {
    try {
      sendSignal(pid, signal);
    } catch (error) {
      if (!messageOf(error).includes("ESRCH")) complaint = messageOf(error);
    }
  }
  return Promise.resolve(complaint);
};

export function signalByProgram(kill = "kill"): System["signal"] {
  return async (pids, signal) => {
    // procps takes the first argument that could be a signal for one, even -65 after "--".
    const args = [`-${signal.slice(3)}`, "--", ...pids.map(String)];
    const options = { args, cwd: "/", detached: true, env: { LC_ALL: "C" } };
    const { success, code, stderr } = await runTool(kill, options);
    if (success) return;
    if (!stderr.trim()) return `kill exited with ${code}`;
    return stderr.split("\n").find((line) => line && !line.includes("No such process"));
  };
}

function posixPlatform(system: System, moment: () => Moment, censusMs: number): Platform {
  const sweeper = new Sweeper(system);
  const census = new Census(system.scan, censusMs);
  return {
    watch(tree) {
      census.add(tree);
      const unwatch = sweeper.watch(tree.root!);
      return {
        busy: (on) => census.setBusy(tree, on),
        exited() {
          census.remove(tree);
          unwatch();
        },
      };
    },
    moment,
    async sweep(tree, scope) {
      const [, spared] = await Promise.all([census.remove(tree), sweeper.sweep(tree, scope)]);
      if (!tree.reaped && spared.some(({ pid }) => pid === tree.root)) census.add(tree);
      return spared;
    },
  };
}

export function windowsPlatform(taskkill: string, budgetMs = TASKKILL_BUDGET_MS): Platform {
  return {
    watch: () => ({ busy() {}, exited() {} }),
    moment: () => () => true,
    async sweep(tree) {
      // taskkill finds descendants through the root, so nothing can be done once that is gone.
      if (tree.reaped) return [];
      const args = ["/pid", String(tree.root), "/T", "/F"];
      const { code, overdue } = await runTool(taskkill, { args, budgetMs });
      if (!overdue && (code === 0 || code === TASKKILL_NOT_FOUND || tree.reaped)) return [];
      tree.killRoot();
      const why = overdue ? `took over ${budgetMs} ms` : `exited with ${code}`;
      throw new HarnessError("cleanup", `Cannot end the run's processes: taskkill ${why}`);
    },
  };
}

function taskkillPath(): string {
  return `${readEnv("SYSTEMROOT") ?? "C:\\Windows"}\\System32\\taskkill.exe`;
}

/** The programs that cleanup runs when Deno's permissions are scoped. */
export function cleanupPrograms(): string[] {
  return OS === "windows" ? [taskkillPath()] : ["ps", "kill"];
}

/** Deno opens /proc only to a program that has every permission. */
function hasProc(): boolean {
  if (OS !== "linux" || !allowed("run") || !allowed("read")) return false;
  try {
    closeSync(openSync("/proc/self/environ", "r"));
    return true;
  } catch (error) {
    return !isDenial(error) && codeOf(error) !== "ENOENT";
  }
}

/** macOS always has ps, though a desktop program's PATH may not lead to it. */
function psProgram(): string {
  return OS === "darwin" && allowed("run") ? "/bin/ps" : "ps";
}

function checkedPsScan(): Scan {
  // A scoped grant has shown already that ps is there.
  if (OS !== "darwin" && allowed("run") && !succeeds(psProgram(), psArguments(OS))) {
    throw new HarnessError(
      "refused",
      "Cannot clean up after a run: /proc cannot be read and there is no working ps on PATH; " +
        "install procps or, on Deno, run with -A",
    );
  }
  return psScan(OS, psProgram());
}

let current: Platform | undefined;

/** This machine's platform. Throws when a permission or a program that cleanup needs is missing. */
export function platform(): Platform {
  if (current) return current;
  for (const program of cleanupPrograms()) demand("run", program, "clean up after a run");
  if (OS === "windows") return current = windowsPlatform(taskkillPath());
  const signal = allowed("run") ? signalDirectly : signalByProgram();
  return current = hasProc()
    ? posixPlatform({ scan: scanProc, signal }, procMoment, CENSUS_MS.proc)
    : posixPlatform({ scan: checkedPsScan(), signal }, () => psMoment(OS), CENSUS_MS.ps);
}

/** Whether a run started this process, even through a CLI that filters its children's environment. */
export async function insideRun(): Promise<boolean> {
  if (OS === "windows" || !allowed("run", "ps")) return false;
  const table = hasProc() ? undefined : await checkedPsScan()({ skip: () => false });
  const find = (pid: number) => table ? table.find((info) => info.pid === pid) : readProcess(pid);
  let info = find(process.ppid);
  while (info && !info.mark) info = info.parent > 0 ? find(info.parent) : undefined;
  return info !== undefined;
}
