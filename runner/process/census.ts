import { unrefTimer } from "../runtime/system.ts";
import { type Scan, youngRoot } from "./table.ts";
import type { Tree } from "./tree.ts";

/** Each look is followed by a rest this many times as long, which bounds its share of a core. */
const REST_FACTOR = 100;
/** A busy machine slows each look, so a rest is at most this many times the least. */
const MAX_STRETCH = 10;

/**
 * Looks at the running trees now and then. A process without the mark can be told for a member
 * only while its parent lives, and the parent may be gone by the time of the sweep.
 */
export class Census {
  readonly #scan: Scan;
  readonly #leastRestMs: number;
  readonly #trees = new Set<Tree>();
  readonly #busy = new Set<Tree>();
  /** Processes that were in no tree at the last look, and so never will be. */
  #strangers = new Set<number>();
  #restMs: number;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #looking: Promise<void> | undefined;

  constructor(scan: Scan, leastRestMs: number) {
    this.#scan = scan;
    this.#restMs = this.#leastRestMs = leastRestMs;
  }

  add(tree: Tree): void {
    this.#trees.add(tree);
    this.setBusy(tree, true);
  }

  /** While no tree is busy, the look that is due is the last. */
  setBusy(tree: Tree, on: boolean): void {
    if (!on) this.#busy.delete(tree);
    else if (this.#trees.has(tree)) {
      this.#busy.add(tree);
      this.#schedule();
    }
  }

  /** Resolves when no look that includes the tree is in progress. */
  remove(tree: Tree): Promise<void> | undefined {
    this.#trees.delete(tree);
    this.#busy.delete(tree);
    if (this.#trees.size === 0) {
      clearTimeout(this.#timer);
      this.#timer = undefined;
      this.#restMs = this.#leastRestMs;
      this.#strangers.clear();
    }
    return this.#looking;
  }

  #schedule(): void {
    if (this.#timer !== undefined || this.#looking) return;
    this.#timer = setTimeout(async () => {
      this.#timer = undefined;
      // A table that cannot be read is for the sweep to report.
      await (this.#looking = this.#look().catch(() => {}));
      this.#looking = undefined;
      if (this.#busy.size > 0) this.#schedule();
    }, this.#restMs);
    unrefTimer(this.#timer);
  }

  async #look(): Promise<void> {
    const began = performance.now();
    const strangers = new Set<number>();
    const skip = (pid: number) => {
      if (this.#strangers.has(pid)) strangers.add(pid);
      return strangers.has(pid);
    };
    const table = await this.#scan({ after: youngRoot([...this.#trees]), skip });
    const members = new Set([...this.#trees].flatMap((tree) => tree.members(table)));
    for (const info of table) {
      if (!members.has(info) && !info.unsettled) strangers.add(info.pid);
    }
    this.#strangers = strangers;
    const earned = Math.max((performance.now() - began) * REST_FACTOR, this.#leastRestMs);
    this.#restMs = Math.min(earned, this.#leastRestMs * MAX_STRETCH);
  }
}
