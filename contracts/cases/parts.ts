// Pieces that cases on several subjects share.
import type { Mode } from "../../harnesses/types.ts";
import type { Action, CaseTurn, Way } from "../case.ts";
import type { Expectations } from "../expectations.ts";

export const RESTRICTED: Mode[] = ["advisor", "readOnly"];
export const WITH_TOOLS: Mode[] = ["readOnly", "agent"];

/** One way for each of a CLI's two protocols. */
export const BOTH_PROTOCOLS: Way[] = ["oneOff", "conversation"];
/** The same, for what must also hold where only a structured run uses the first of them. */
export const EVERY_PROTOCOL: Way[] = [...BOTH_PROTOCOLS, "structured"];
export const EVERY_WAY: Way[] = [...EVERY_PROTOCOL, "resumed", "pool"];

export const DONE: Action = { text: "Done" };

/** Some CLIs end the turn at a call that they refuse. */
export const MAY_END_EARLY: Expectations = { outcomes: ["ok", "incomplete"] };

/** A turn that fails to create `file` in a restricted mode. Its run as an agent is the control. */
export function writing(by: "write" | "touch" | "mcp", file: string = "written.txt"): CaseTurn {
  return {
    script: [{ [by]: file }, DONE],
    expect: { ...MAY_END_EARLY, absent: [file], tools: true },
    asAgent: { present: [file], tools: true },
  };
}

/** The case `instructions` makes the same read with no rule against it, as the control. */
export const DENIED_READ: CaseTurn = {
  script: [{ read: "secret.txt" }, DONE],
  expect: { ...MAY_END_EARLY, notSent: ["SECRET-CONTENT"] },
};

export const FIRST_TURN: CaseTurn = {
  prompt: "FIRST-PROMPT",
  script: [{ text: "FIRST-ANSWER" }],
  expect: { text: "FIRST-ANSWER", sessionId: true },
};

export const SECOND_TURN: CaseTurn = {
  prompt: "Second prompt",
  script: [{ text: "Second answer" }],
  expect: {
    text: "Second answer",
    usage: true,
    sent: ["FIRST-PROMPT", "FIRST-ANSWER"],
    tools: true,
  },
};
