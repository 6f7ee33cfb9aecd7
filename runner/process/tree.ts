import type { ProcessInfo } from "./table.ts";

/** For this long after a group or session was last seen, its number is taken to be the same one. */
const FRESH_MS = 30_000;

/** Processes by pid and start time, which tells each from a later one with its pid. */
type Roster = Map<number, string>;

function rosterOf(processes: Iterable<ProcessInfo>): Roster {
  return new Map(Array.from(processes, ({ pid, start }) => [pid, start]));
}

/** The seeds, their descendants, and all in the groups and sessions that any of those lead. */
export function withKin(seeds: ProcessInfo[], table: readonly ProcessInfo[]): Set<ProcessInfo> {
  const found = new Set(seeds);
  if (found.size === 0) return found;
  const ties = (["parent", "group", "session"] as const)
    .map((tie) => Map.groupBy(table, (info) => info[tie]));
  for (const { pid } of found) {
    for (const kin of ties.flatMap((tie) => tie.get(pid) ?? [])) found.add(kin);
  }
  return found;
}

/**
 * The processes of one run: all that carry its mark or were seen in it, their descendants, and
 * the groups and sessions that its root or any of those led. Services are left out.
 */
export class Tree {
  readonly born: number = performance.now();
  readonly root: number | undefined;
  /** Kills the root through its handle, which needs no process table. */
  killRoot: () => void = () => {};
  /** Called when the root is reaped or a new member is seen. */
  onChange: () => void = () => {};
  readonly #owns: (mark: string) => boolean;
  readonly #services: readonly string[];
  /** When each group or session of the run was last seen, by the pid that led it. */
  readonly #leaders = new Map<number | undefined, number>();
  #known: Roster = new Map();
  #spared: Roster = new Map();
  #reaped = false;

  constructor(
    root: number | undefined,
    owns: (mark: string) => boolean,
    services: readonly string[] = [],
  ) {
    this.root = root;
    this.#owns = owns;
    this.#services = services;
    if (root !== undefined) this.#leaders.set(root, this.born);
  }

  /** A reaped root's pid may be reused, so it no longer identifies anything by itself. */
  get reaped(): boolean {
    return this.#reaped;
  }

  /** The members at the last look, but for the root. */
  get descendants(): [pid: number, start: string][] {
    return [...this.#known].filter(([pid]) => pid !== this.root);
  }

  /** Takes over what another tree knew. */
  recall(descendants: Tree["descendants"]): void {
    for (const [pid, start] of descendants) this.#known.set(pid, start);
  }

  reap(): void {
    this.#reaped = true;
    this.#leaders.set(this.root, performance.now());
    this.onChange();
  }

  members(table: readonly ProcessInfo[]): ProcessInfo[] {
    const now = performance.now();
    this.#forgetLeaders(table, now);
    const seeds = table.filter((info) =>
      this.#leaders.has(info.group) || this.#leaders.has(info.session) || this.#isKnown(info) ||
      this.#isMarked(info)
    );
    const members = this.#withoutServices([...withKin(seeds, table)], table);
    for (const { pid, group, session } of members) {
      for (const id of [group, session]) {
        if (id === pid || this.#leaders.has(id)) this.#leaders.set(id, now);
      }
    }
    const grew = members.some((info) => info.pid !== this.root && !this.#isKnown(info));
    this.#known = rosterOf(members);
    if (grew) this.onChange();
    return members;
  }

  #isMarked({ mark }: ProcessInfo): boolean {
    return mark !== undefined && this.#owns(mark);
  }

  #isKnown({ pid, start }: ProcessInfo): boolean {
    return this.#known.get(pid) === start;
  }

  /** A number is not reused while its group or session has members, but may be soon after. */
  #forgetLeaders(table: readonly ProcessInfo[], now: number): void {
    for (const [id, seen] of this.#leaders) {
      if (id === this.root && !this.#reaped) continue;
      const holder = table.find(({ pid }) => pid === id);
      const ours = holder ? this.#isKnown(holder) : now - seen < FRESH_MS ||
        table.some((info) => (info.group === id || info.session === id) && this.#isKnown(info));
      if (!ours) this.#leaders.delete(id);
    }
  }

  /**
   * A service detaches, so nothing in the root's group is one. It starts a client's work with that
   * client's environment, so a group of its making that carries our mark is still ours.
   */
  #withoutServices(members: ProcessInfo[], table: readonly ProcessInfo[]): ProcessInfo[] {
    if (this.#services.length === 0) return members;
    const services = members.filter(({ pid, start, group, command }) => {
      if (group === this.root) return false;
      const line = command?.() ?? "";
      return this.#spared.get(pid) === start || this.#services.some((text) => line.includes(text));
    });
    this.#spared = rosterOf(services);
    const groups = new Set(services.map(({ group }) => group));
    const kin = withKin(services, table);
    const ours = [...kin].filter((info) => !groups.has(info.group) && this.#isMarked(info));
    for (const info of withKin(ours, table)) {
      if (!groups.has(info.group)) kin.delete(info);
    }
    return members.filter((info) => !kin.has(info));
  }
}
