import type { Json } from "../definition.ts";

/** Hooks in Claude Code's settings format, which Grok and Qwen also read. */
export function hook(command: string): Json {
  const hooks = [{ hooks: [{ type: "command", command }] }];
  return { SessionStart: hooks, UserPromptSubmit: hooks };
}
