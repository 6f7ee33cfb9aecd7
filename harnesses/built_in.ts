import { claude } from "./claude/mod.ts";
import type { HarnessDefinition } from "./definition.ts";
import { pi } from "./pi/mod.ts";

export const BUILT_IN: readonly HarnessDefinition[] = [
  claude,
  pi,
];
