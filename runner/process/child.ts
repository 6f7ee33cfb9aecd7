import { MARK_VARIABLE } from "../../harnesses/shared/mark.ts";
import type { Environment } from "../../harnesses/types.ts";
import { explained, spawn } from "../runtime/spawn.ts";
import type { Exit, Spawned } from "../runtime/spawned.ts";
import { OS } from "../runtime/system.ts";
import { Pipe } from "./pipe.ts";
import { type Platform, platform, type Watch } from "./platform.ts";
import { EVERYTHING, ROOT_GROUP, since } from "./scope.ts";
import { writeScratch } from "./scratch.ts";
import type { Moment, ProcessInfo } from "./table.ts";
import { Tree } from "./tree.ts";
import { type Lease, lease } from "./watchdog.ts";

export type { Exit, Moment };

export interface Command {
  program: string;
  args: readonly string[];
  cwd: string;
  env: Environment;
  /** The private folder. It is made before the spawn, so `cwd` may be inside it. */
  dir?: string;
  /** By absolute path, at any depth in `dir`. A path that ends in a separator is a folder. */
  files?: Readonly<Record<string, string>>;
  /** A process whose command line holds one of these is left alone, with what it runs for others. */
  services?: readonly string[];
}

export interface ChildListener {
  /** Reading pauses while a promise that this returns is pending, until the child is stopped. */
  stdout(bytes: Uint8Array): void | Promise<void>;
  stderr(bytes: Uint8Array): void;
  exit(status: Exit): void;
}

/** The children that do not hold the host, and that no watchdog would clean up after it. */
const unguarded = new Set<Child>();

function endUnguarded(): void {
  for (const child of [...unguarded]) {
    child.stop(false).finally(() => child.release()).catch(() => {});
  }
}

function setUnguarded(child: Child, on: boolean): void {
  const before = unguarded.size;
  if (on) unguarded.add(child);
  else unguarded.delete(child);
  if (before === 0 && unguarded.size > 0) process.on("beforeExit", endUnguarded);
  if (before > 0 && unguarded.size === 0) process.off("beforeExit", endUnguarded);
}

/** A process with all that it starts, its pipes and its files. */
export class Child {
  readonly #platform: Platform = platform();
  readonly #lease: Lease;
  readonly #removeFiles: () => void = () => {};
  readonly #process: Spawned;
  readonly #tree: Tree;
  readonly #watch: Watch;
  readonly #pipes: Pipe[];
  readonly #exited: Promise<void>;
  #survivors: ProcessInfo[] = [];
  #stops = 0;
  #held = true;
  #released = false;

  /** Spawns the command. When that fails, `undo` gets the cleanup to wait for, and this throws. */
  constructor(command: Command, listener: ChildListener, undo: (cleanup: Promise<void>) => void) {
    let claim: Lease | undefined;
    try {
      this.#lease = claim = lease(command.services);
      this.#removeFiles = writeScratch(command);
      this.#process = spawn(command.program, {
        args: command.args,
        cwd: command.cwd,
        env: { ...command.env, [MARK_VARIABLE]: claim.mark },
        // On Windows, staying attached keeps the child in the job that dies with the host.
        detached: OS !== "windows",
      });
    } catch (error) {
      this.#removeFiles();
      undo(explained(error).then(() => claim?.release(false)));
      throw error;
    }
    const { mark } = claim;
    this.#tree = new Tree(this.#process.pid, (found) => found === mark, command.services);
    this.#tree.killRoot = () => this.#process.kill();
    this.#lease.track(this.#tree);
    this.#pipes = [
      new Pipe(this.#process, "stdout", listener.stdout),
      new Pipe(this.#process, "stderr", listener.stderr),
    ];
    this.#watch = this.#platform.watch(this.#tree);
    this.#exited = this.#process.exited.then((status) => {
      this.#tree.reap();
      this.#watch.exited();
      listener.exit(status);
    });
  }

  /** Never awaited: a write blocks while the CLI does not read, and fails if it exits first. */
  write(text: string): void {
    if (text) this.#process.write(text);
  }

  closeStdin(): void {
    this.#process.closeStdin();
  }

  /** While off, the host may end, and these processes then go with it. A stop always holds. */
  hold(on: boolean): void {
    if (this.#stops > 0 || this.#released) return;
    this.#held = on;
    this.#process.hold(on);
    this.#watch.busy(on);
    setUnguarded(this, !on && !this.#lease.guarded);
  }

  /** Notes the present, for `stopSince`. */
  moment(): Moment {
    const isNewer = this.#platform.moment();
    const older = new Map(this.#tree.descendants);
    return (info) => older.get(info.pid) !== info.start && isNewer(info);
  }

  /** Ends what one turn started, and lets the root go on. On Windows, the root ends too. */
  async stopSince(moment: Moment, helpers: readonly string[] = []): Promise<void> {
    await this.#platform.sweep(this.#tree, since(moment, helpers));
    this.#watch.busy(this.#held);
  }

  /** Ends the processes, or only the root's group, and reads the last output. Returns the spared. */
  async stop(groupOnly: boolean): Promise<ProcessInfo[]> {
    this.hold(true);
    this.#stops++;
    try {
      this.#survivors = await this.#platform.sweep(this.#tree, groupOnly ? ROOT_GROUP : EVERYTHING);
      await this.#exited;
      return this.#survivors;
    } finally {
      this.closeStdin();
      await Promise.all(this.#pipes.map((pipe) => pipe.drain()));
      this.#stops--;
      // Survivors hold nothing open, so the host could end before they are stopped or released.
      setUnguarded(this, this.#survivors.length > 0 && !this.#lease.guarded && !this.#released);
    }
  }

  /** Removes the files and gives up the watchdog. */
  async release(): Promise<void> {
    this.#released = true;
    setUnguarded(this, false);
    try {
      this.#removeFiles();
    } finally {
      await this.#lease.release(this.#survivors.length > 0);
    }
  }
}
