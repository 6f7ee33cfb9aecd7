import { claude } from "./claude/mod.ts";
import type { HarnessDefinition } from "./definition.ts";

export const BUILT_IN: readonly HarnessDefinition[] = [
  claude,
];
