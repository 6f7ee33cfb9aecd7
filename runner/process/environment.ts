import type { Environment } from "../../harnesses/types.ts";
import { readEnv } from "../runtime/permissions.ts";
import { OS } from "../runtime/system.ts";

/** Names the harness that started a process, so that it cannot start another. */
export const PARENT_VARIABLE = "AGNTN_HARNESSES_PARENT";

/** The value that `name` will have in a child started with `changes`. */
export function childEnv(changes: Environment | undefined, name: string): string | undefined {
  // Windows ignores the case of names, and usually spells this one "Path".
  const key = OS === "windows"
    ? Object.keys(changes ?? {}).findLast((key) => key.toUpperCase() === name) ?? name
    : name;
  return changes && Object.hasOwn(changes, key) ? changes[key] : readEnv(name);
}
