// The process table, read apart from the code whose cleanup and arguments are on trial.
import { execFile, spawnSync } from "node:child_process";
import process from "node:process";
import { promisify } from "node:util";
import { OS } from "../runner/runtime/system.ts";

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

/** Tells a sleeper that stands for a server from one that is a command. */
export function serverArgument(seconds: string): string {
  return `1${seconds}`;
}

function kill({ pid }: Row): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch { /* It has just ended by itself. */ }
}

/** Ends the sleepers that a failed case left behind. */
export async function endSleepers(seconds: string): Promise<void> {
  for (const argument of [seconds, serverArgument(seconds)]) {
    (await sleepers(argument)).forEach(kill);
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

/** The processes that have this sandbox's home as theirs. */
function residents(home: string): Row[] {
  const withEnvironment = [OS === "darwin" ? "-E" : "e", ...PS];
  return rowsOf(spawnSync("ps", withEnvironment, PS_OPTIONS).stdout ?? "")
    .filter(({ args }) => `${args} `.includes(` HOME=${home} `));
}

/** The ids of the CLIs that this process is running in a sandbox. */
export function clisAt(home: string): number[] {
  return residents(home).filter(({ parent }) => parent === process.pid).map(({ pid }) => pid);
}

/** Ends a service that a CLI started in a sandbox, which would go on writing there. */
export function endServices(home: string): void {
  residents(home).forEach(kill);
}
