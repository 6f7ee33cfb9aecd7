// The npm package replaces this module with one that holds the reaper's whole code, because a
// program that is bundled has no file of ours to import.
import { REAPER_URL } from "./reaper.ts";

/** An ES module that has `reap` in scope, unless this source was bundled with other code. */
export const REAPER_SOURCE: string | undefined = /\/reaper\.[jt]s$/.test(REAPER_URL)
  ? `import { reap } from ${JSON.stringify(REAPER_URL)};`
  : undefined;
