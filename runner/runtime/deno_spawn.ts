import type { Environment } from "../../harnesses/types.ts";
import { messageOf } from "../errors.ts";
import { allowed, isDenial } from "./permissions.ts";
import {
  type OnBytes,
  type Reading,
  type Spawned,
  SpawnFailure,
  type SpawnOptions,
} from "./spawned.ts";

/** Each spawn forks the host and so costs more as its memory grows. Most pipes carry little. */
const FIRST_READ_BYTES = 2 * 1024;
const READ_BYTES = 64 * 1024;

// Under a scoped --allow-run, Deno refuses to spawn while one of these has a value.
const LOADER_VARIABLES = [
  ...["LIBRARY_PATH", "PRELOAD", "AUDIT", "RUN_PATH"].map((name) => `LD_${name}`),
  ...["LIBRARY_PATH", "FALLBACK_LIBRARY_PATH", "FRAMEWORK_PATH", "INSERT_LIBRARIES"]
    .map((name) => `DYLD_${name}`),
];

/** Turns changes into spawn options. Without --allow-env, a variable is emptied, not removed. */
function envOptions(changes: Environment = {}): { env: Record<string, string>; clearEnv: boolean } {
  const env: Record<string, string> = {};
  for (const name of allowed("run") ? [] : LOADER_VARIABLES) env[name] = "";
  const removed = new Set<string>();
  for (const [name, value] of Object.entries(changes)) {
    if (value !== undefined) env[name] = value;
    else if (!allowed("env")) env[name] = "";
    else if (Deno.env.has(name)) removed.add(name);
  }
  if (removed.size === 0) return { env, clearEnv: false };
  const kept = Object.entries(Deno.env.toObject()).filter(([name]) => !removed.has(name));
  return { env: { ...Object.fromEntries(kept), ...env }, clearEnv: true };
}

function read(stream: ReadableStream<Uint8Array>, onBytes: OnBytes): Reading {
  const reader = stream.getReader({ mode: "byob" });
  const pump = async () => {
    for (let buffer = new ArrayBuffer(FIRST_READ_BYTES);;) {
      const { value, done } = await reader.read(new Uint8Array(buffer));
      if (done) return;
      buffer = value.length === FIRST_READ_BYTES && value.buffer.byteLength < READ_BYTES
        ? new ArrayBuffer(READ_BYTES)
        : value.buffer;
      const pause = onBytes(value);
      if (pause) await pause;
    }
  };
  return { ended: pump(), cancel: () => reader.cancel().catch(() => {}) };
}

function start(program: string, options: SpawnOptions): Deno.ChildProcess {
  const output = options.silent ? "null" : "piped";
  try {
    return new Deno.Command(program, {
      args: [...options.args],
      cwd: options.cwd,
      ...envOptions(options.env),
      detached: options.detached,
      stdin: "piped",
      stdout: output,
      stderr: output,
    }).spawn();
  } catch (error) {
    if (isDenial(error)) throw error;
    const failure = new SpawnFailure();
    if (/No such cwd/.test(messageOf(error))) throw failure.explain(error, "does not exist");
    const isFile = /cwd is not a dir/.test(messageOf(error));
    throw failure.explain(error, isFile ? "is not a directory" : undefined);
  }
}

export function spawnOnDeno(program: string, options: SpawnOptions): Spawned {
  const child = start(program, options);
  const stdin = child.stdin.getWriter();
  return {
    pid: child.pid,
    exited: child.status,
    read: (stream, onBytes) => read(child[stream], onBytes),
    write: (text) => stdin.write(new TextEncoder().encode(text)).catch(() => {}),
    closeStdin: () => stdin.close().catch(() => {}),
    kill() {
      try {
        child.kill("SIGKILL");
      } catch { /* It has exited. */ }
    },
    hold: (on) => on ? child.ref() : child.unref(),
  };
}
