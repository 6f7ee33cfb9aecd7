// What the program runs on.
export const RUNTIME: "deno" | "bun" | "node" = process.versions.deno
  ? "deno"
  : process.versions.bun
  ? "bun"
  : "node";

const SPELLINGS: Readonly<Record<string, string>> = {
  win32: "windows",
  sunos: "solaris",
  x64: "x86_64",
  arm64: "aarch64",
};

/** The operating system, such as `linux`, `darwin` or `windows`. */
export const OS: string = SPELLINGS[process.platform] ?? process.platform;
/** The processor, such as `x86_64` or `aarch64`. */
export const ARCH: string = SPELLINGS[process.arch] ?? process.arch;

/** Lets the program end while `timer` is pending. */
export function unrefTimer(timer: ReturnType<typeof setTimeout> | number): void {
  if (typeof timer === "number") Deno.unrefTimer(timer);
  else (timer as { unref(): void }).unref();
}

/** The path of the runtime's own program. */
export function runtimePath(): string {
  return RUNTIME === "deno" ? Deno.execPath() : process.execPath;
}

/**
 * The program and arguments that run an ES module on this runtime, with every permission and none
 * of the project's configuration. Name the file `.mjs`; `-` reads the module from stdin.
 */
export function scriptCommand(file: string): [string, ...string[]] {
  const flags = {
    deno: ["run", "-A", "--no-config", "--no-lock", "--no-check", "--quiet"],
    bun: ["run", "--no-install"],
    node: file === "-" ? ["--input-type=module"] : [],
  };
  return [runtimePath(), ...flags[RUNTIME], file];
}

/** Whether the runtime is built into the program, so that it can run no other script. */
export function isCompiled(): boolean {
  if (RUNTIME === "deno") return Deno.build.standalone;
  return RUNTIME === "node" && process.getBuiltinModule("node:sea").isSea();
}

/** Makes Electron and a compiled Bun program act as plain runtimes, without the user's preloads. */
export const PLAIN_RUNTIME_ENV: Readonly<Record<string, string>> = {
  ELECTRON_RUN_AS_NODE: "1",
  BUN_BE_BUN: "1",
  NODE_OPTIONS: "",
  BUN_OPTIONS: "",
};

/** The exit code that a shell gives a process which this signal ended. */
export function signalCode(signal: string): number {
  const { signals } = process.getBuiltinModule("node:os").constants;
  return 128 + (signals[signal as keyof typeof signals] ?? 0);
}

/** Signals a process or, for a negative pid, a group. */
export function sendSignal(pid: number, signal: "SIGTERM" | "SIGKILL"): void {
  if (RUNTIME === "deno") Deno.kill(pid, signal);
  else process.kill(pid, signal);
}
