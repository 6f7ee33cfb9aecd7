import type { Environment } from "../../harnesses/types.ts";
import { MARK_VARIABLE, spawnEnv } from "./environment.ts";
import { Pipe } from "./pipe.ts";
import { type Platform, platform } from "./platform.ts";
import { writeScratch } from "./scratch.ts";
import type { ProcessInfo } from "./table.ts";
import { Tree } from "./tree.ts";
import { type Lease, lease } from "./watchdog.ts";

export interface Command {
  program: string;
  args: readonly string[];
  cwd: string;
  env: Environment;
  /** The private folder. It is made before the spawn, so `cwd` may be inside it. */
  dir?: string;
  /** By absolute path, at any depth in `dir`. A path that ends in a separator is a folder. */
  files?: Readonly<Record<string, string>>;
  /** A process whose command line holds one of these is left alone, with its descendants. */
  services?: readonly string[];
}

/** How a process ended. A signal gives the code that a shell would. */
export interface Exit {
  code: number;
  signal: string | null;
  success: boolean;
}

export interface ChildListener {
  /** Reading pauses while a promise that this returns is pending. */
  stdout(bytes: Uint8Array): void | Promise<void>;
  stderr(bytes: Uint8Array): void;
  exit(status: Exit): void;
}

/** A process with all that it starts, its pipes and its files. */
export class Child {
  readonly #platform: Platform = platform();
  readonly #lease: Lease = lease();
  readonly #removeFiles: () => void = () => {};
  readonly #tree: Tree;
  readonly #process: Deno.ChildProcess;
  readonly #stdin: WritableStreamDefaultWriter<Uint8Array>;
  readonly #pipes: Pipe[];
  readonly #exited: Promise<void>;
  #survivors: ProcessInfo[] = [];

  /** Spawns the command. When that fails, `undo` gets the cleanup to wait for, and this throws. */
  constructor(command: Command, listener: ChildListener, undo: (cleanup: Promise<void>) => void) {
    const { mark } = this.#lease;
    let process: Deno.ChildProcess;
    try {
      this.#removeFiles = writeScratch(command);
      process = new Deno.Command(command.program, {
        args: [...command.args],
        cwd: command.cwd,
        ...spawnEnv({ ...command.env, [MARK_VARIABLE]: mark }),
        // On Windows, staying attached keeps the child in the job that dies with the host.
        detached: Deno.build.os !== "windows",
        stdin: "piped",
        stdout: "piped",
        stderr: "piped",
      }).spawn();
    } catch (error) {
      this.#removeFiles();
      undo(this.#lease.release(false));
      throw error;
    }
    this.#process = process;
    const tree = this.#tree = new Tree(process.pid, (found) => found === mark);
    tree.killRoot = () => tree.reaped || process.kill("SIGKILL");
    this.#lease.setRoot(process.pid);
    this.#stdin = process.stdin.getWriter();
    this.#pipes = [
      new Pipe(process.stdout, listener.stdout),
      new Pipe(process.stderr, listener.stderr),
    ];
    const unwatch = this.#platform.watch(process.pid);
    this.#exited = process.status.then((status) => {
      tree.reaped = true;
      this.#lease.setRoot(undefined);
      unwatch();
      listener.exit(status);
    });
  }

  /** Never awaited: a write blocks while the CLI does not read, and fails if it exits first. */
  write(text: string): void {
    if (text) this.#stdin.write(new TextEncoder().encode(text)).catch(() => {});
  }

  closeStdin(): void {
    this.#stdin.close().catch(() => {});
  }

  /** While off, the host may end, and these processes then go with it. */
  hold(on: boolean): void {
    if (on) this.#process.ref();
    else this.#process.unref();
  }

  /** Ends the processes, or only the root's group, and reads the last output. Returns the spared. */
  async stop(groupOnly: boolean): Promise<ProcessInfo[]> {
    this.hold(true);
    try {
      this.#survivors = await this.#platform.sweep(this.#tree, groupOnly);
      await this.#exited;
      return this.#survivors;
    } finally {
      this.closeStdin();
      await Promise.all(this.#pipes.map((pipe) => pipe.drain()));
    }
  }

  /** Removes the files and gives up the watchdog. */
  async release(): Promise<void> {
    try {
      this.#removeFiles();
    } finally {
      await this.#lease.release(this.#survivors.length > 0);
    }
  }
}
