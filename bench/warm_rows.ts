// The rows on processes that stay: busy pools, later turns and aborts.
import type { Script } from "../contracts/model.ts";
import type { InvokeOptions } from "../mod.ts";
import { installable } from "../scripts/clis.ts";
import { deno, type Row, usualMode } from "./row.ts";
import { ANSWER, PROMPT, STALLING } from "./worker.ts";

const [PROMPTS, AT_ONCE] = [40, 4];
const THINKING_MS = 1500;
const QUICK = ["claude", "codex", "pi"];

/** How many times faster than cold calls each has to be. */
const BUSY = {
  claude: 3.5,
  pi: 5,
  codex: 1.5,
  gemini: 5,
  opencode: 5,
  "github-copilot": 4,
  grok: 2,
};
const WAITING = { gemini: 12, "github-copilot": 7, opencode: 6, grok: 5, qwen: 2.5 };

/** An aborted prompt may stay in the history, so only the latest one counts. */
const stallsWhenTold: Script = ({ raw }) =>
  raw.lastIndexOf(STALLING) > raw.lastIndexOf(PROMPT.slice(0, 27))
    ? { text: "Let me see. ", then: "stall" }
    : { text: ANSWER };

function busyPool(id: string, faster: number, more?: InvokeOptions): Row {
  const options = { ...usualMode(id), ...more };
  return {
    name: `Busy pool, ${id}${more?.ephemeral ? ", ephemeral" : ""}`,
    against: "cold calls",
    clis: [id],
    ours: ["busyPool", id, options, PROMPTS, AT_ONCE],
    peer: ["busyCold", id, usualMode(id), PROMPTS, AT_ONCE],
    warmUp: ["invoke", id, options],
    rounds: QUICK.includes(id) ? 3 : 1,
    target: { faster },
  };
}

export const WARM_ROWS: Row[] = [
  ...Object.entries(BUSY).map(([id, faster]) => busyPool(id, faster)),
  busyPool("codex", 2, { ephemeral: true }),
  ...QUICK.map((id): Row => ({
    name: `Busy pool on a slow model, ${id}`,
    against: "the model's own time",
    clis: [id],
    script: [{ text: ANSWER, delayMs: THINKING_MS }],
    ours: ["busyPool", id, usualMode(id), PROMPTS, AT_ONCE, true],
    peer: ["budget", THINKING_MS * PROMPTS / AT_ONCE],
    rounds: 1,
    cold: true,
    target: { within: 1.08 },
  })),
  ...Object.entries(WAITING).map(([id, faster]): Row => ({
    name: `From a waiting pool, ${id}`,
    against: "a cold call",
    clis: [id],
    ours: ["pool", id, usualMode(id)],
    peer: ["invoke", id, usualMode(id)],
    warmUp: ["invoke", id, usualMode(id)],
    rounds: 5,
    target: { faster },
  })),
  ...Object.keys(WAITING).map((id): Row => ({
    name: `A later turn, ${id}`,
    against: "resuming",
    clis: [id],
    ours: ["laterTurn", id, usualMode(id)],
    peer: ["resumedTurn", id, usualMode(id)],
    rounds: 3,
    cold: true,
    target: { faster: 10 },
  })),
  {
    name: "A follow-up over MCP, claude",
    against: "a first call",
    clis: ["claude"],
    ours: ["mcpTurn", deno("mcp.ts"), "claude", true],
    peer: ["mcpTurn", deno("mcp.ts"), "claude", false],
    rounds: 5,
    cold: true,
    target: { faster: 5 },
  },
  ...installable().map(({ id }): Row => ({
    name: `The turn after an abort, ${id}`,
    against: "any other turn",
    clis: [id],
    script: stallsWhenTold,
    ours: ["laterTurn", id, usualMode(id), true],
    peer: ["laterTurn", id, usualMode(id)],
    rounds: QUICK.includes(id) ? 3 : 1,
    cold: true,
    target: { within: 1.5 },
  })),
  ...QUICK.map((id): Row => ({
    name: `Memory after 1,000 pooled calls, ${id} (MB, not ms)`,
    against: "the first 200",
    clis: [id],
    ours: ["poolMemory", id, usualMode(id), 1000],
    peer: ["poolMemory", id, usualMode(id), 200],
    rounds: 1,
    cold: true,
    target: { within: 1.2, peakMb: 200 },
  })),
];
