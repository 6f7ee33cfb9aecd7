import { HarnessError, messageOf } from "../errors.ts";
import type { Scope } from "./scope.ts";
import { type ProcessInfo, type Scan, youngRoot } from "./table.ts";
import type { Tree } from "./tree.ts";

const KILL_AFTER_MS = 500;
const POLL_MS = 10;
const MAX_REST_MS = 25;

/** What a sweeper needs from the operating system. A negative pid names a group. */
export interface System {
  scan: Scan;
  /** Gives what went wrong, if it was anything but a process that had gone. */
  signal(pids: number[], signal: "SIGTERM" | "SIGKILL"): Promise<string | undefined>;
}

interface Sweep extends PromiseWithResolvers<ProcessInfo[]> {
  tree: Tree;
  scope: Scope;
  began: number;
  termed: Set<number>;
  killed?: number;
  /** The processes that were in an exec when the tree first looked empty. */
  doubted?: Set<number>;
}

/** Ends trees on Linux and macOS. Sweeps that overlap share each scan of the process table. */
export class Sweeper {
  readonly #system: System;
  readonly #patienceMs: number;
  readonly #sweeps = new Set<Sweep>();
  readonly #roots = new Set<number>();
  #running = false;
  #stale = false;
  #scanMs = 1;
  #complaint: string | undefined;
  #wake = () => {};

  /** `patienceMs` is how long a process may outlive SIGKILL before the sweep fails. */
  constructor(system: System, patienceMs = 5000) {
    this.#system = system;
    this.#patienceMs = patienceMs;
  }

  /** Notes a running root, which other sweeps need not look at. Returns the call for its exit. */
  watch(root: number): () => void {
    this.#roots.add(root);
    return () => {
      this.#roots.delete(root);
      this.#hurry();
    };
  }

  /** Resolves when the members in `scope` are gone, with those that were spared. */
  sweep(tree: Tree, scope: Scope): Promise<ProcessInfo[]> {
    const pending = Promise.withResolvers<ProcessInfo[]>();
    this.#sweeps.add({ ...pending, tree, scope, began: performance.now(), termed: new Set() });
    if (this.#running) this.#hurry();
    else this.#run();
    return pending.promise;
  }

  #hurry(): void {
    this.#stale = true;
    this.#wake();
  }

  async #run(): Promise<void> {
    this.#running = true;
    while (this.#sweeps.size > 0) {
      // With other runs about, let those that are ending join the scan, and rest between scans. An
      // event loop that never rests does not hear its children, whose processes then pile up.
      if (this.#roots.size + this.#sweeps.size > 2) {
        await new Promise((resolve) => setTimeout(resolve, Math.min(this.#scanMs, MAX_REST_MS)));
      }
      this.#stale = false;
      const began = performance.now();
      await this.#round([...this.#sweeps]);
      this.#scanMs = Math.ceil(performance.now() - began);
      if (this.#sweeps.size === 0 || this.#stale) continue;
      const { promise, resolve } = Promise.withResolvers<void>();
      const timer = setTimeout(this.#wake = resolve, POLL_MS);
      await promise;
      clearTimeout(timer);
    }
    this.#running = false;
  }

  async #round(sweeps: Sweep[]): Promise<void> {
    const wanted = new Set(sweeps.map(({ tree }) => tree.root));
    // A root that is reaped during the scan may be in the table, and must not count as reused.
    const running = sweeps.filter(({ tree }) => !tree.reaped);
    const signals = { SIGTERM: [] as number[], SIGKILL: [] as number[] };
    try {
      const table = await this.#system.scan({
        after: youngRoot(sweeps.map(({ tree }) => tree)),
        skip: (pid) => this.#roots.has(pid) && !wanted.has(pid),
      });
      for (const sweep of sweeps) {
        if (!(sweep.tree.reaped && running.includes(sweep))) this.#step(sweep, table, signals);
      }
      for (const signal of ["SIGTERM", "SIGKILL"] as const) {
        if (signals[signal].length === 0) continue;
        this.#complaint = await this.#system.signal([...new Set(signals[signal])], signal);
      }
    } catch (cause) {
      for (const sweep of sweeps) {
        if (performance.now() - sweep.began < this.#patienceMs) continue;
        this.#fail(sweep, messageOf(cause), cause);
      }
    }
  }

  #step(sweep: Sweep, table: ProcessInfo[], signals: Record<string, number[]>): void {
    const { tree, termed } = sweep;
    const now = performance.now();
    const late = now - sweep.began >= KILL_AFTER_MS;
    const members = tree.members(table);
    const targets = sweep.scope(members, tree);
    if (targets.length === 0) {
      const unsettled = table.filter((info) => info.unsettled).map(({ pid }) => pid);
      const doubted = sweep.doubted ??= new Set(unsettled);
      if (!late && unsettled.some((pid) => doubted.has(pid))) return;
      this.#sweeps.delete(sweep);
      return sweep.resolve(members);
    }
    sweep.doubted = undefined;
    if (late && now - (sweep.killed ??= now) > this.#patienceMs) {
      const names = targets.map(({ name, pid }) => `${name} (pid ${pid})`);
      const why = this.#complaint ? ` (${this.#complaint})` : "";
      return this.#fail(sweep, `${names.join(", ")} outlived SIGKILL${why}`);
    }
    // While the CLI shuts down, what it starts to do so is left alone.
    if (!late && termed.size > 0 && !tree.reaped) return;
    const fresh = targets.filter(({ pid }) => late || !termed.has(pid));
    // Signalling the group as a whole also reaches a child that was forked after the scan.
    const whole = late || termed.size === 0;
    const pids = fresh.map(({ pid, group }) => whole && group === tree.root ? -group : pid);
    // A second SIGKILL does no harm, and makes up for a kill program that mistakes a group.
    if (late) signals.SIGKILL.push(...pids, ...fresh.map(({ pid }) => pid));
    else signals.SIGTERM.push(...pids);
    for (const { pid } of fresh) termed.add(pid);
  }

  #fail(sweep: Sweep, why: string, cause?: unknown): void {
    this.#sweeps.delete(sweep);
    sweep.tree.killRoot();
    sweep.reject(new HarnessError("cleanup", `Cannot end the run's processes: ${why}`, { cause }));
  }
}
