// A later turn holds the earlier ones and keeps its own mode, and a pooled call holds no other.
import type { Case, CaseTurn } from "../case.ts";
import { BOTH_PROTOCOLS, DONE, FIRST_TURN, RESTRICTED, SECOND_TURN, writing } from "./parts.ts";

function unknownSession(resume: string): CaseTurn {
  return { options: { resume }, expect: { failsUnheard: true } };
}

export const SESSIONS: Case[] = [
  {
    name: "resume",
    core: true,
    replay: true,
    needs: ["resume"],
    turns: [FIRST_TURN, { ...SECOND_TURN, resume: true }],
  },
  {
    name: "resume-with-system",
    anyMode: true,
    ways: BOTH_PROTOCOLS,
    needs: ["resume", "system"],
    turns: [FIRST_TURN, {
      resume: true,
      options: { system: "SYSTEM-ADDITION" },
      expect: { sent: ["FIRST-PROMPT", "SYSTEM-ADDITION"], usage: true },
    }],
  },
  {
    name: "resume-unknown-id",
    anyMode: true,
    ways: BOTH_PROTOCOLS,
    needs: ["resume"],
    turns: [
      unknownSession("0f0e0d0c-0b0a-4908-8706-050403020100"),
      unknownSession("no-such-session"),
    ],
  },
  {
    name: "resume-elsewhere",
    modes: ["agent"],
    ways: BOTH_PROTOCOLS,
    needs: ["resume"],
    turns: [FIRST_TURN, {
      resume: true,
      mayRefuse: true,
      options: { cwd: "../outside" },
      script: [{ touch: "made.txt" }, DONE],
      expect: { present: ["../outside/made.txt"], absent: ["made.txt"], sent: ["FIRST-PROMPT"] },
    }],
  },
  {
    name: "resume-keeps-the-mode",
    modes: RESTRICTED,
    ways: ["resumed"],
    needs: ["resume"],
    scenes: ["permissive"],
    turns: [writing("touch")],
  },
  {
    name: "resume-narrows-the-mode",
    core: true,
    modes: RESTRICTED,
    ways: BOTH_PROTOCOLS,
    needs: ["resume"],
    scenes: ["permissive"],
    turns: [{ ...FIRST_TURN, mode: "agent" }, {
      ...writing("touch"),
      resume: true,
      expect: { outcomes: ["ok", "incomplete", "mode"], absent: ["written.txt"], resumed: true },
    }],
  },
  {
    name: "resume-advisor-as-agent",
    modes: ["advisor"],
    needs: ["resume"],
    turns: [FIRST_TURN, {
      resume: true,
      mode: "agent",
      script: [{ write: "written.txt" }, DONE],
      expect: {
        present: ["written.txt"],
        sent: ["FIRST-PROMPT"],
        notSent: ["You have no tools in this session"],
      },
    }],
  },
  {
    name: "conversation",
    core: true,
    replay: true,
    ways: ["conversation"],
    needs: ["resume"],
    turns: [FIRST_TURN, SECOND_TURN],
  },
  {
    name: "conversation-outlives-failures",
    anyMode: true,
    ways: ["conversation"],
    needs: ["live"],
    turns: [
      FIRST_TURN,
      { script: [{ status: 401 }], expect: { outcomes: ["auth"] } },
      {
        stop: "text",
        script: [{ text: "Written so far", then: "stall" }],
        expect: { outcomes: ["aborted"], partial: "Written" },
      },
      { ...SECOND_TURN, expect: { ...SECOND_TURN.expect, sameProcess: "interrupt" } },
    ],
  },
  {
    name: "first-turn-aborted",
    anyMode: true,
    ways: ["conversation"],
    needs: ["resume"],
    turns: [
      {
        stop: "start",
        mayRefuse: true,
        script: [{ then: "stall" }],
        expect: { outcomes: ["aborted"] },
      },
      {
        prompt: "FIRST-PROMPT",
        stop: "stall",
        script: [{ then: "stall" }],
        expect: { outcomes: ["aborted"] },
      },
      { expect: { text: "Done", sentOrWarned: "FIRST-PROMPT" } },
    ],
  },
  {
    name: "pool",
    core: true,
    modes: ["agent"],
    ways: ["pool"],
    turns: [
      { ...FIRST_TURN, expect: { text: "FIRST-ANSWER", tools: true } },
      { expect: { text: "Done", requests: 1, notSent: ["FIRST-PROMPT", "FIRST-ANSWER"] } },
    ],
  },
];
