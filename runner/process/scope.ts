// Which members of a tree a sweep ends.
import type { Moment, ProcessInfo } from "./table.ts";
import { type Tree, withKin } from "./tree.ts";

export type Scope = (members: ProcessInfo[], tree: Tree) => ProcessInfo[];

export const EVERYTHING: Scope = (members) => members;

export const ROOT_GROUP: Scope = (members, { root }) =>
  members.filter(({ group }) => group === root);

/**
 * What began after `moment` outside the root's group, but for the CLI's own `helpers` and the work
 * of older processes, such as a server that an earlier turn started.
 */
export function since(moment: Moment, helpers: readonly string[]): Scope {
  return (members, { root }) => {
    const outside = members.filter(({ group }) => group !== root);
    const groups = new Set(outside.filter((info) => !moment(info)).map(({ group }) => group));
    const kept = withKin(outside.filter(({ group }) => groups.has(group)), outside);
    return outside.filter((info) =>
      !kept.has(info) && !helpers.some((own) => info.name.startsWith(own))
    );
  };
}
