import { antigravity } from "./antigravity/mod.ts";
import { claude } from "./claude/mod.ts";
import { codex } from "./codex/mod.ts";
import { cursor } from "./cursor/mod.ts";
import type { HarnessDefinition } from "./definition.ts";
import { gemini } from "./gemini/mod.ts";
import { githubCopilot } from "./github_copilot/mod.ts";
import { grok } from "./grok/mod.ts";
import { omp } from "./omp/mod.ts";
import { opencode } from "./opencode/mod.ts";
import { pi } from "./pi/mod.ts";
import { primeAgent } from "./prime_agent/mod.ts";
import { qwen } from "./qwen/mod.ts";

export const BUILT_IN: readonly HarnessDefinition[] = [
  claude,
  codex,
  gemini,
  grok,
  pi,
  omp,
  primeAgent,
  antigravity,
  opencode,
  githubCopilot,
  qwen,
  cursor,
];
