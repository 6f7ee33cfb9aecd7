// The process table, read apart from the code whose cleanup and arguments are on trial.
import { execFile, spawnSync } from "node:child_process";
import process from "node:process";
import { promisify } from "node:util";

interface Row {
  pid: number;
  parent: number;
  args: string;
}

const PS = ["-A", "-ww", "-o", "pid=,ppid=,args="];
const PS_OPTIONS = { encoding: "utf8", maxBuffer: 256 * 1024 * 1024 } as const;

function rowsOf(table: string): Row[] {
  return [...table.matchAll(/^ *(\d+) +(\d+) +(.*)$/gm)]
    .map(([, pid, parent, args]) => ({ pid: Number(pid), parent: Number(parent), args }));
}

async function sleepers(seconds: string): Promise<Row[]> {
  const { stdout } = await promisify(execFile)("ps", PS, PS_OPTIONS);
  return rowsOf(stdout).filter(({ args }) => args.trim() === `sleep ${seconds}`);
}

/** Whether the sleeper with this argument is running. */
export async function sleeperRuns(seconds: string): Promise<boolean> {
  return (await sleepers(seconds)).length > 0;
}

/** Ends a sleeper that a failed case left behind. */
export async function endSleeper(seconds: string): Promise<void> {
  for (const { pid } of await sleepers(seconds)) process.kill(pid, "SIGKILL");
}

/** Ends what still runs with a sandbox's `home` as its own, where there is a `ps` to show that. */
export async function endResidents(home: string): Promise<void> {
  const withEnvironment = process.platform === "darwin" ? "-E" : "e";
  const listing = promisify(execFile)("ps", [...PS, withEnvironment], PS_OPTIONS);
  const { stdout } = await listing.catch(() => ({ stdout: "" }));
  for (const { pid, args } of rowsOf(stdout)) {
    if (!`${args} `.includes(` HOME=${home} `)) continue;
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It has ended by itself.
    }
  }
}

/**
 * The command lines of this process's descendants, or none where there is no `ps`. It blocks, so
 * that the scripted model cannot let a CLI finish in the meantime.
 */
export function descendantCommands(): string[] {
  const rows = rowsOf(spawnSync("ps", PS, PS_OPTIONS).stdout ?? "");
  const children = Map.groupBy(rows, ({ parent }) => parent);
  const below = (pid: number): string[] =>
    (children.get(pid) ?? []).flatMap((row) => [row.args, ...below(row.pid)]);
  return below(process.pid);
}
