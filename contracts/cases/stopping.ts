// A run ends when it is told to, keeps what it had, and leaves nothing behind.
import type { Case, CaseTurn } from "../case.ts";
import { BOTH_PROTOCOLS, DONE, WITH_TOOLS } from "./parts.ts";

function abortedWith(sleeper: true | "mcp"): CaseTurn {
  return {
    stop: "sleeper",
    script: [{ sleeper }, { then: "stall" }],
    expect: { outcomes: ["aborted"], sleeperGone: true },
  };
}

export const STOPPING: Case[] = [
  {
    name: "timeout",
    core: true,
    replay: true,
    turns: [{
      stop: "deadline",
      script: [{ text: "Written so far", then: "stall" }],
      expect: { outcomes: ["timeout"], streamed: "Written so far" },
    }],
  },
  {
    name: "usage-when-stopped",
    modes: WITH_TOOLS,
    anyMode: true,
    ways: BOTH_PROTOCOLS,
    turns: [{
      stop: "stall",
      script: [{ read: "secret.txt" }, { read: "probe.sh" }, { then: "stall" }],
      expect: { outcomes: ["aborted"], usage: true },
    }],
  },
  {
    name: "shell-child-is-gone",
    core: true,
    modes: WITH_TOOLS,
    ways: BOTH_PROTOCOLS,
    needs: ["shell"],
    turns: [abortedWith(true)],
  },
  {
    name: "mcp-child-is-gone",
    modes: ["agent"],
    ways: BOTH_PROTOCOLS,
    scenes: ["permissive"],
    turns: [abortedWith("mcp")],
  },
  {
    name: "server-is-gone-after-close",
    modes: ["agent"],
    ways: ["conversation"],
    needs: ["resume"],
    turns: [{ script: [{ sleeper: "detached" }, DONE], expect: { present: ["serving.txt"] } }],
    afterwards: { serverGone: true },
  },
  {
    name: "end-hook-finishes",
    anyMode: true,
    ways: BOTH_PROTOCOLS,
    scenes: ["slowEndHook"],
    turns: [{ expect: { text: "Done" } }],
    afterwards: { present: ["../user-hook-ran"] },
  },
];
