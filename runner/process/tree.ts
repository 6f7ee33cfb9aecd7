import type { ProcessInfo } from "./table.ts";

/** The processes of one run: its roots, their groups, all that carry its mark, and descendants. */
export class Tree {
  readonly born: number = performance.now();
  /** A reaped root's pid may be reused, so it no longer identifies anything by itself. */
  reaped = false;
  /** Members seen earlier, by pid and start time. They stay members when their parent dies. */
  readonly #known = new Map<number, string>();
  readonly #owns: (mark: string) => boolean;
  readonly root: number | undefined;
  /** Kills the root through its handle, which needs no process table. */
  killRoot: () => void = () => {};

  constructor(root: number | undefined, owns: (mark: string) => boolean) {
    this.root = root;
    this.#owns = owns;
  }

  members(table: readonly ProcessInfo[]): ProcessInfo[] {
    // A pid is not reused while its group has members: if it is in use again, the group is new.
    const reused = this.reaped && table.some(({ pid }) => pid === this.root);
    const members = new Set(table.filter((info) =>
      (info.group === this.root && !reused) ||
      (info.mark !== undefined && this.#owns(info.mark)) ||
      this.#known.get(info.pid) === info.start
    ));
    if (members.size === 0) return [];
    const children = Map.groupBy(table, (info) => info.parent);
    const groups = Map.groupBy(table, (info) => info.group);
    for (const { pid, start } of members) {
      this.#known.set(pid, start);
      for (const child of children.get(pid) ?? []) members.add(child);
      for (const peer of groups.get(pid) ?? []) members.add(peer);
    }
    return [...members];
  }
}
