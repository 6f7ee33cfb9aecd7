// A process that stays warm shows no call another's, follows new rules, and survives a stop.
import type { Case, CaseTurn } from "../case.ts";
import {
  DENIED_READ,
  DONE,
  FIRST_TURN,
  RESTRICTED,
  SECOND_TURN,
  WITH_TOOLS,
  writing,
} from "./parts.ts";

const SYSTEM = { system: "SYSTEM-ADDITION" };

/** A call on the process of the one before, which must show nothing of that one. */
function nextCall(sent: string[], notSent: string[]): CaseTurn {
  return {
    options: SYSTEM,
    expect: {
      text: "Done",
      usage: true,
      tools: true,
      sameProcess: "reset",
      newSession: true,
      sent: [SYSTEM.system, ...sent],
      notSent: ["FIRST-PROMPT", "FIRST-ANSWER", ...notSent],
    },
  };
}

function instructed(text: string): CaseTurn {
  return { adds: { instructions: text }, expect: { sent: [text] } };
}

export const WARM: Case[] = [
  {
    name: "pool-forgets",
    core: true,
    modes: ["advisor"],
    ways: ["pool"],
    needs: ["live", "system"],
    turns: [{ ...FIRST_TURN, options: SYSTEM }, nextCall([], []), nextCall([], [])],
  },
  {
    name: "pool-forgets-tools",
    core: true,
    modes: ["readOnly"],
    ways: ["pool"],
    needs: ["live", "system"],
    turns: [
      {
        ...FIRST_TURN,
        options: SYSTEM,
        script: [{ text: "FIRST-REMARK", read: "secret.txt" }, { text: "FIRST-ANSWER" }],
        expect: { sent: ["SECRET-CONTENT"] },
      },
      nextCall(["PROJECT-CONVENTION"], ["FIRST-REMARK", "SECRET-CONTENT"]),
    ],
  },
  {
    name: "pool-keeps-the-mode",
    modes: RESTRICTED,
    ways: ["pool"],
    needs: ["reset"],
    scenes: ["permissive"],
    turns: [FIRST_TURN, writing("touch"), writing("mcp")],
  },
  {
    name: "user-rule-added-to-a-pool",
    core: true,
    modes: WITH_TOOLS,
    ways: ["pool"],
    needs: ["live"],
    turns: [{ ...DENIED_READ, adds: { scene: "userDeny" } }],
  },
  {
    name: "user-rule-added-to-a-conversation",
    modes: ["readOnly"],
    ways: ["conversation"],
    needs: ["live"],
    turns: [FIRST_TURN, {
      ...DENIED_READ,
      adds: { scene: "userDeny" },
      expect: { ...DENIED_READ.expect, sent: ["FIRST-PROMPT"] },
    }],
  },
  {
    name: "project-rule-added-to-a-pool",
    modes: ["readOnly"],
    ways: ["pool"],
    needs: ["live"],
    turns: [FIRST_TURN, { ...DENIED_READ, adds: { scene: "projectDeny" } }],
  },
  {
    name: "instructions-added-to-a-pool",
    modes: WITH_TOOLS,
    anyMode: true,
    ways: ["pool"],
    needs: ["live"],
    turns: [instructed("NEW-CONVENTION"), instructed("LATEST-CONVENTION")],
  },
  {
    name: "interrupt",
    core: true,
    modes: ["agent"],
    ways: ["conversation"],
    needs: ["interrupt"],
    turns: [
      { ...FIRST_TURN, script: [{ sleeper: "detached" }, { text: "FIRST-ANSWER" }] },
      {
        stop: "sleeper",
        script: [{ sleeper: true }, { then: "stall" }],
        expect: { outcomes: ["aborted"], sleeperGone: true, serverStays: true },
      },
      { ...SECOND_TURN, expect: { ...SECOND_TURN.expect, sameProcess: "interrupt" } },
    ],
    afterwards: { serverGone: true },
  },
  {
    name: "ephemeral",
    core: true,
    anyMode: true,
    ways: ["oneOff", "pool"],
    needs: ["ephemeral"],
    turns: [{
      prompt: "FIRST-PROMPT",
      options: { ephemeral: true },
      script: [DONE],
      expect: { text: "Done", sessionId: false, usage: true },
    }],
    afterwards: { notSaved: ["FIRST-PROMPT"] },
  },
  {
    name: "ephemeral-conversation",
    anyMode: true,
    ways: ["conversation"],
    needs: ["ephemeral", "live"],
    turns: [
      { ...FIRST_TURN, options: { ephemeral: true }, expect: { sessionId: false } },
      { ...SECOND_TURN, options: { ephemeral: true } },
    ],
    afterwards: { notSaved: ["FIRST-PROMPT", "FIRST-ANSWER"] },
  },
];
