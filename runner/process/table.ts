// Two ways to read the process table: /proc, and ps where /proc is missing or forbidden.
import { closeSync, openSync, readdirSync, readSync } from "node:fs";
import { MARK_VARIABLE } from "../../harnesses/shared/mark.ts";
import { codeOf } from "../errors.ts";
import { runTool } from "../runtime/spawn.ts";

/** A live process. Zombies are left out. */
export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  /** Absent on macOS, whose ps does not tell. */
  session?: number;
  /** When it started. With the pid, this tells it from a later process that reuses the pid. */
  start: string;
  name: string;
  /** Reads its command line. */
  command?(): string;
  mark?: string;
  /** It is in the middle of an exec, so its mark cannot be read yet. */
  unsettled?: boolean;
}

/** What a scan may leave out, to stay cheap on a busy machine. */
export interface ScanLimits {
  /** Processes older than this pid, which started so recently that pids cannot have lapped it. */
  after?: number;
  /** Processes that are known to be someone else's. */
  skip(pid: number): boolean;
}

export type Scan = (limits: ScanLimits) => ProcessInfo[] | Promise<ProcessInfo[]>;

/** Tells whether a process began after the moment at which this was made. */
export type Moment = (info: ProcessInfo) => boolean;

/** No machine goes through all of its pids this fast. */
const YOUNG_MS = 1000;

/** The value for `after` in a scan that has to find all the processes of these trees. */
export function youngRoot(trees: readonly { born: number; root?: number }[]): number | undefined {
  const oldest = trees.reduce((a, b) => a.born <= b.born ? a : b);
  return performance.now() - oldest.born < YOUNG_MS ? oldest.root : undefined;
}

const MARK = new RegExp(`(?:^|[\\0 ])${MARK_VARIABLE}=([\\w.-]+)`);
const KERNEL_THREAD = 0x200000;
const EXITING = 0x4;
// Positions in /proc/PID/stat, counted from the field after the name.
const [STATE, PARENT, GROUP, SESSION, FLAGS] = [0, 1, 2, 3, 6];
const [THREADS, START, ENV_START, ENV_END] = [17, 19, 47, 48];

let buffer: Buffer | undefined;

/** A file of /proc, or `undefined` when its process is gone or another user's. */
export function readProc(path: string): string | undefined {
  buffer ??= Buffer.allocUnsafe(65536);
  let fd: number | undefined;
  try {
    fd = openSync(`/proc/${path}`, "r");
    let text = "";
    for (let size = buffer.length; size === buffer.length;) {
      size = readSync(fd, buffer, 0, buffer.length, null);
      text += buffer.toString("latin1", 0, size);
    }
    return text;
  } catch (error) {
    // Out of descriptors, a process would look gone while it runs on.
    if (codeOf(error) === "EMFILE" || codeOf(error) === "ENFILE") throw error;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

function readStat(pid: number): { name: string; fields: string[] } | undefined {
  const stat = readProc(`${pid}/stat`);
  if (!stat) return;
  const close = stat.lastIndexOf(")");
  const fields = stat.slice(close + 2).split(" ");
  // A process whose first thread has exited shows as a zombie while its other threads run.
  if ("ZX".includes(fields[STATE]) && Number(fields[THREADS]) <= 1) return;
  return { name: stat.slice(stat.indexOf("(") + 1, close), fields };
}

export function readProcess(pid: number): ProcessInfo | undefined {
  const stat = readStat(pid);
  if (!stat || Number(stat.fields[FLAGS]) & KERNEL_THREAD) return;
  const { name, fields } = stat;
  const environ = readProc(`${pid}/environ`);
  const again = environ === "" ? readStat(pid)?.fields : undefined;
  return {
    pid,
    parent: Number(fields[PARENT]),
    group: Number(fields[GROUP]),
    session: Number(fields[SESSION]),
    start: fields[START],
    name,
    command: () =>
      Buffer.from(readProc(`${pid}/cmdline`) ?? "", "latin1").toString().replaceAll("\0", " "),
    mark: environ ? MARK.exec(environ)?.[1] : undefined,
    unsettled: again && !(Number(again[FLAGS]) & EXITING) && again[STATE] !== "Z" &&
      (again[ENV_END] === "0" || again[ENV_START] !== again[ENV_END]),
  };
}

function lastPid(): number {
  return Number(readProc("loadavg")?.split(" ")[4] ?? 0);
}

/** Start times come in hundredths of a second. Within one, the order of pids decides. */
export function procMoment(): Moment {
  const ticks = Math.round(parseFloat(readProc("uptime") ?? "0") * 100);
  const last = lastPid();
  return ({ pid, start }) =>
    Math.abs(Number(start) - ticks) <= 1 ? pid > last : Number(start) > ticks;
}

export const scanProc: Scan = ({ after, skip }) => {
  const found: ProcessInfo[] = [];
  const seen = new Set<number>();
  // A process can fork and exit between the listing and its turn, so list until nothing is new.
  for (let pass = 0, last = lastPid(); pass < 4 && last !== after; pass++) {
    const from = after !== undefined && last > after ? after : 0;
    for (const name of readdirSync("/proc")) {
      const pid = Number(name);
      if (!(pid >= from) || seen.has(pid) || skip(pid)) continue;
      seen.add(pid);
      const info = readProcess(pid);
      if (info) found.push(info);
    }
    const before = last;
    if ((last = lastPid()) === before) return found;
  }
  const only = after === undefined || seen.size > 0 || skip(after) ? undefined : readProcess(after);
  return only ? [only] : found;
};

const PS_ROW = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(?:(\d+)\s+)?(\S+)\s+((?:\S+\s+){4}\d{4})\s+(\S+)(.*)$/;

export function parsePs(output: string): ProcessInfo[] {
  return output.split("\n").flatMap((row) => {
    const [, pid, parent, group, session, state, start, program, rest] = PS_ROW.exec(row) ?? [];
    if (!pid || state.startsWith("Z")) return [];
    return {
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      session: session ? Number(session) : undefined,
      start,
      name: program.slice(program.lastIndexOf("/") + 1),
      // Nothing marks where the arguments end and the environment begins.
      command: () => program + rest.split(/ [A-Za-z_]\w*=/, 1)[0],
      mark: MARK.exec(rest)?.[1],
    };
  });
}

/** The arguments with which ps prints each process's environment after its command. */
export function psArguments(os: string): string[] {
  return os === "darwin"
    ? ["-A", "-E", "-ww", "-o", "pid=,ppid=,pgid=,stat=,lstart=,command="]
    : ["axeww", "-o", "pid=,ppid=,pgid=,sid=,stat=,lstart=,command="];
}

/** ps rounds a start time down, on Linux twice. A process that may be newer counts as newer. */
export function psMoment(os: string): Moment {
  const earliest = Date.now() - (os === "darwin" ? 1000 : 2000);
  return ({ start }) => Date.parse(`${start} UTC`) > earliest;
}

export function psScan(os: string, ps = "ps"): Scan {
  return async () => {
    // In a group of its own, ps survives the Ctrl-C that may have caused this scan.
    const options = {
      args: psArguments(os),
      cwd: "/",
      detached: true,
      env: { LC_ALL: "C", TZ: "UTC0" },
    };
    const { success, stdout, stderr } = await runTool(ps, options);
    if (!success) throw new Error(`ps failed: ${stderr.trim()}`);
    return parsePs(stdout);
  };
}
