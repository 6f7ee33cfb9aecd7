// The built-in harnesses, for a program that starts often and needs few of them. Loading all the
// definitions takes longer than the rest of its start.
import type { HarnessDefinition } from "./definition.ts";
import type { Mode } from "./types.ts";

export interface Entry {
  modes: readonly Mode[];
  load(): Promise<HarnessDefinition>;
}

const ALL: readonly Mode[] = ["advisor", "readOnly", "agent"];

export const CATALOG: ReadonlyMap<string, Entry> = new Map(Object.entries<Entry>({
  claude: { modes: ALL, load: async () => (await import("./claude/mod.ts")).claude },
  codex: { modes: ["readOnly", "agent"], load: async () => (await import("./codex/mod.ts")).codex },
  gemini: {
    modes: ["advisor", "agent"],
    load: async () => (await import("./gemini/mod.ts")).gemini,
  },
  grok: { modes: ALL, load: async () => (await import("./grok/mod.ts")).grok },
  pi: { modes: ALL, load: async () => (await import("./pi/mod.ts")).pi },
  omp: { modes: ["agent"], load: async () => (await import("./omp/mod.ts")).omp },
  "prime-agent": {
    modes: ["advisor", "agent"],
    load: async () => (await import("./prime_agent/mod.ts")).primeAgent,
  },
  antigravity: {
    modes: ["agent"],
    load: async () => (await import("./antigravity/mod.ts")).antigravity,
  },
  opencode: { modes: ALL, load: async () => (await import("./opencode/mod.ts")).opencode },
  "github-copilot": {
    modes: ALL,
    load: async () => (await import("./github_copilot/mod.ts")).githubCopilot,
  },
  qwen: { modes: ["agent"], load: async () => (await import("./qwen/mod.ts")).qwen },
  cursor: { modes: ["agent"], load: async () => (await import("./cursor/mod.ts")).cursor },
}));
