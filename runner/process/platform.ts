// The one place that knows how each operating system finds and ends processes.
import { HarnessError } from "../errors.ts";
import { spawnEnv } from "./environment.ts";
import { allowed, demand, readEnv } from "../runtime/permissions.ts";
import { Sweeper, type System } from "./sweeper.ts";
import { type ProcessInfo, psScan, readProcess, scanProc } from "./table.ts";
import type { Tree } from "./tree.ts";

export interface Platform {
  /** Notes a running root. Returns the call for its exit. */
  watch(root: number): () => void;
  /** Ends the tree, or only its root's group, and resolves with the members that were spared. */
  sweep(tree: Tree, groupOnly: boolean): Promise<ProcessInfo[]>;
}

const TASKKILL_BUDGET_MS = 2000;
const TASKKILL_NOT_FOUND = 128;

const signalDirectly: System["signal"] = (pids, signal) => {
  for (const pid of pids) {
    try {
      Deno.kill(pid, signal);
    } catch { /* Gone already, or not ours to signal: the next scan tells which. */ }
  }
};

const signalByProgram: System["signal"] = async (pids, signal) => {
  const args = ["-s", signal.slice(3), "--", ...pids.map(String)];
  await new Deno.Command("kill", { args, detached: true, ...spawnEnv({}) }).output();
};

export function windowsPlatform(taskkill: string, budgetMs = TASKKILL_BUDGET_MS): Platform {
  return {
    watch: () => () => {},
    async sweep(tree) {
      // taskkill finds descendants through the root, so nothing can be done once that is gone.
      if (tree.reaped) return [];
      const args = ["/pid", String(tree.root), "/T", "/F"];
      const child = new Deno.Command(taskkill, { args, stdout: "null", stderr: "null" }).spawn();
      let overdue = false;
      const timer = setTimeout(() => (overdue = true, child.kill("SIGKILL")), budgetMs);
      const { code } = await child.status;
      clearTimeout(timer);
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
  return Deno.build.os === "windows" ? [taskkillPath()] : ["ps", "kill"];
}

/** Deno opens /proc only to a program that has every permission. */
function hasProc(): boolean {
  if (Deno.build.os !== "linux" || !allowed("run") || !allowed("read")) return false;
  try {
    Deno.readFileSync("/proc/self/environ");
    return true;
  } catch (error) {
    return !(error instanceof Deno.errors.NotCapable || error instanceof Deno.errors.NotFound);
  }
}

let current: Platform | undefined;

/** This machine's platform. Throws when a permission that cleanup needs is missing. */
export function platform(): Platform {
  if (current) return current;
  for (const program of cleanupPrograms()) demand("run", program, "clean up after a run");
  if (Deno.build.os === "windows") return current = windowsPlatform(taskkillPath());
  const scan = hasProc() ? scanProc : psScan(Deno.build.os);
  return current = new Sweeper({ scan, signal: allowed("run") ? signalDirectly : signalByProgram });
}

/** Whether a run started this process, even through a CLI that filters its children's environment. */
export async function insideRun(): Promise<boolean> {
  if (Deno.build.os === "windows" || !allowed("run", "ps")) return false;
  const table = hasProc() ? undefined : await psScan(Deno.build.os)({ skip: () => false });
  const find = (pid: number) => table ? table.find((info) => info.pid === pid) : readProcess(pid);
  for (let info = find(Deno.ppid); info; info = info.parent > 0 ? find(info.parent) : undefined) {
    if (info.mark) return true;
  }
  return false;
}
