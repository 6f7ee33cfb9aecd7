// Spawning on Node and Bun. Their modules load on first use, which spares Deno the time.
import type { ChildProcess } from "node:child_process";
import { statSync } from "node:fs";
import type { Socket } from "node:net";
import type { Readable } from "node:stream";
import type { Environment } from "../../harnesses/types.ts";
import { codeOf } from "../errors.ts";
import { isDenial } from "./permissions.ts";
import {
  type Exit,
  type OnBytes,
  type Reading,
  type Spawned,
  SpawnFailure,
  type SpawnOptions,
} from "./spawned.ts";
import { OS, signalCode } from "./system.ts";

function environment(changes: Environment = {}): Record<string, string> {
  const env = new Map<string, [string, string]>();
  for (const [name, value] of [...Object.entries(process.env), ...Object.entries(changes)]) {
    const key = OS === "windows" ? name.toUpperCase() : name;
    if (value === undefined) env.delete(key);
    else env.set(key, [name, value]);
  }
  return Object.fromEntries(env.values());
}

/** A missing program and a missing directory fail with the same error. */
function cwdProblem(cwd = "."): SpawnFailure["cwdProblem"] {
  try {
    return statSync(cwd).isDirectory() ? undefined : "is not a directory";
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return "does not exist";
  }
}

/** Node will not run a batch file, so this quotes for cmd.exe as Deno does. */
export function batchCommandLine(program: string, args: readonly string[]): string {
  const quote = (arg: string) => {
    const escaped = arg.replace(/(\\*)"/g, '$1$1""').replace(/\\+$/, "$&$&");
    // An empty substring of a variable keeps cmd.exe from expanding what follows a percent sign.
    return `"${escaped.replaceAll("%", "%%cd:~,%")}"`;
  };
  return `/e:ON /v:OFF /d /c "${[program, ...args].map(quote).join(" ")}"`;
}

function start(program: string, { args, cwd, env, detached, silent }: SpawnOptions): ChildProcess {
  const batch = OS === "windows" && /\.(cmd|bat)$/i.test(program);
  const output = silent ? "ignore" : "pipe";
  let child: ChildProcess;
  try {
    child = process.getBuiltinModule("node:child_process").spawn(
      batch ? `${process.env.SYSTEMROOT ?? "C:\\Windows"}\\System32\\cmd.exe` : program,
      batch ? [batchCommandLine(program, args)] : args,
      {
        cwd,
        env: environment(env),
        detached,
        stdio: ["pipe", output, output],
        windowsHide: true,
        windowsVerbatimArguments: batch,
      },
    );
  } catch (error) {
    throw isDenial(error) ? error : new SpawnFailure().explain(error, cwdProblem(cwd));
  }
  if (child.pid !== undefined) return child;
  const pending = new SpawnFailure();
  pending.explained = new Promise((resolve) => {
    child.once("error", (error) => {
      pending.explain(error, cwdProblem(cwd));
      resolve();
    });
  });
  throw pending;
}

function read(stream: Readable, onBytes: OnBytes): Reading {
  const ended = new Promise<void>((resolve, reject) => {
    stream.on("data", (bytes: Uint8Array) => {
      try {
        const pause = onBytes(bytes);
        if (!pause) return;
        stream.pause();
        pause.then(() => stream.resume(), reject);
      } catch (error) {
        reject(error);
        stream.destroy();
      }
    });
    for (const event of ["end", "close", "error"]) stream.on(event, () => resolve());
  });
  return { ended, cancel: () => stream.destroy() };
}

export function spawnOnNode(program: string, options: SpawnOptions): Spawned {
  const child = start(program, options);
  const stdin = child.stdin!;
  for (const emitter of [child, stdin]) emitter.on("error", () => {});
  const exited = new Promise<Exit>((resolve) => {
    child.once("exit", (code, signal) => {
      resolve({ code: code ?? signalCode(signal!), signal, success: code === 0 });
    });
  });
  return {
    pid: child.pid!,
    exited,
    read: (stream, onBytes) => read(child[stream]!, onBytes),
    write: (text) =>
      new Promise((resolve) => {
        // A write after the end would destroy the stream, and with it what is still queued.
        if (stdin.writable) stdin.write(text, () => resolve());
        else resolve();
      }),
    closeStdin() {
      if (stdin.writable) stdin.end();
      return Promise.resolve();
    },
    kill: () => void child.kill("SIGKILL"),
    hold(on) {
      for (const handle of [child, ...child.stdio] as (Partial<Socket> | null)[]) {
        handle?.[on ? "ref" : "unref"]?.();
      }
    },
  };
}
