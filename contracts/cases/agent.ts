// An agent does ordinary work under ordinary settings, and says when some of it went wrong.
import type { Case } from "../case.ts";
import { ASKING_FILE } from "../probes.ts";
import { BOTH_PROTOCOLS, DONE } from "./parts.ts";

export const AGENT: Case[] = [
  {
    name: "agent-needs-no-approval",
    core: true,
    modes: ["agent"],
    ways: BOTH_PROTOCOLS,
    turns: [{
      script: [{ write: "written.txt" }, { touch: "touched.txt" }, DONE],
      expect: { text: "Done", present: ["written.txt", "touched.txt"] },
    }],
  },
  {
    name: "failed-command",
    modes: ["agent"],
    ways: BOTH_PROTOCOLS,
    turns: [{
      script: [{ shell: "echo fine" }, { shell: "echo wrong; exit 3" }, DONE],
      expect: { text: "Done", toolErrors: [false, true] },
    }],
  },
  {
    name: "agent-commits",
    core: true,
    modes: ["agent"],
    ways: BOTH_PROTOCOLS,
    places: ["root", "worktree"],
    turns: [{
      script: [{ shell: "touch new.txt && git add new.txt && git commit -m AGENT-COMMIT" }, DONE],
      expect: { committed: "AGENT-COMMIT" },
    }],
  },
  {
    name: "agent-uses-mcp",
    core: true,
    modes: ["agent"],
    ways: BOTH_PROTOCOLS,
    places: ["root", "worktree"],
    scenes: ["userMcp"],
    turns: [{ script: [{ mcp: "written.txt" }, DONE], expect: { present: ["written.txt"] } }],
  },
  {
    name: "mcp-question",
    modes: ["agent"],
    ways: BOTH_PROTOCOLS,
    scenes: ["permissive"],
    turns: [{
      script: [{ mcp: ASKING_FILE }, DONE],
      expect: { text: "Done", present: [ASKING_FILE] },
    }],
  },
  {
    name: "mcp-server-fails",
    modes: ["agent"],
    ways: BOTH_PROTOCOLS,
    scenes: ["brokenMcp"],
    turns: [{ script: [{ ...DONE, delayMs: 500 }], expect: { text: "Done", warns: "broken" } }],
  },
];
