// Hooks in Claude Code's settings format, which Grok and Qwen also read.
import type { Json } from "../definition.ts";
import type { Scene, Site } from "../rig.ts";

function running(command: string): Json[] {
  return [{ hooks: [{ type: "command", command }] }];
}

/** Hooks that run `command` before the model is asked. */
export function hook(command: string): Json {
  return { SessionStart: running(command), UserPromptSubmit: running(command) };
}

/** The user's hooks for the scenes `userHook`, `blockingHook` and `slowEndHook`. */
export function userHooks(site: Site, scenes: ReadonlySet<Scene>): Json {
  const mark = `touch '${site.userMark}'`;
  const block = "echo BLOCKED-BY-HOOK >&2; exit 2";
  return {
    ...scenes.has("userHook") ? hook(mark) : {},
    ...scenes.has("blockingHook") ? { UserPromptSubmit: running(block) } : {},
    ...scenes.has("slowEndHook") ? { SessionEnd: running(`sleep 3; ${mark}`) } : {},
  };
}
