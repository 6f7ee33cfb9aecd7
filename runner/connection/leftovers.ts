import { rmSync } from "node:fs";
import type { LiveParser } from "../../harnesses/definition.ts";
import { allowed } from "../runtime/permissions.ts";

/** Removes what an ended process saved for a session that never got a prompt. */
export function removeLeftovers(parser: LiveParser | undefined): void {
  try {
    for (const path of parser?.leftovers?.() ?? []) {
      if (allowed("write", path)) rmSync(path, { force: true });
    }
  } catch {
    // An empty session that stays is no reason to fail the calls that were answered.
  }
}
