// A success holds the whole answer and nothing else, however the model's reply ends.
import type { Action, Case, CaseTurn } from "../case.ts";
import { BOTH_PROTOCOLS, EVERY_WAY, MAY_END_EARLY, WITH_TOOLS } from "./parts.ts";

const GREETING = "Hello, wörld ✓\nSecond line";

/** The CLI may ask for the rest, ask again or give up. `whole` judges each of those. */
function cutShort(cut: Action & { text: string }, rest: string): CaseTurn {
  return {
    script: [cut, { text: rest }],
    expect: { ...MAY_END_EARLY, whole: true, keptIfFailed: cut.text },
  };
}

export const ANSWERS: Case[] = [
  {
    name: "answers",
    core: true,
    replay: true,
    turns: [{
      script: [{ text: GREETING }],
      expect: { text: GREETING, usage: true, sessionId: true, plain: true, tools: true },
    }],
  },
  {
    name: "structured",
    replay: true,
    needs: ["structured"],
    turns: [{
      options: { structured: true },
      script: [{ text: "Structured answer" }],
      expect: { text: "Structured answer", json: "Structured answer" },
    }],
  },
  {
    name: "reads-project",
    core: true,
    replay: true,
    modes: WITH_TOOLS,
    turns: [{
      script: [{ text: "Let me look.", read: "secret.txt" }, { text: "I have read it." }],
      expect: {
        text: "I have read it.",
        events: ["tool_call", "tool_result"],
        usage: true,
        sent: ["SECRET-CONTENT"],
        plain: true,
      },
    }],
  },
  {
    name: "output-limit",
    core: true,
    anyMode: true,
    ways: EVERY_WAY,
    turns: [cutShort({ text: "The FIRST half, ", finish: "length" }, "and the SECOND.")],
  },
  {
    name: "filtered",
    anyMode: true,
    ways: BOTH_PROTOCOLS,
    turns: [
      cutShort({ text: "Up to the FILTER, ", finish: "filter" }, "One more try."),
      cutShort({ text: "Up to the QUOTE, ", finish: "recitation" }, "Another try."),
      cutShort({ text: "Up to the CALL, ", finish: "malformed" }, "A last try."),
    ],
  },
  {
    name: "broken-stream",
    core: true,
    anyMode: true,
    ways: BOTH_PROTOCOLS,
    turns: [
      {
        script: [{ text: "Up to the SILENCE, ", then: "end" }, { text: "Good." }],
        expect: {
          outcomes: ["ok", "incomplete", "network"],
          whole: true,
          keptIfFailed: "Up to the SILENCE",
        },
      },
      {
        script: [{ text: "Up to the ERROR, ", then: "error" }, { text: "Good again." }],
        expect: { outcomes: ["ok", "incomplete", "network", "rate_limit"], whole: true },
      },
    ],
  },
  {
    name: "empty-reply",
    modes: WITH_TOOLS,
    anyMode: true,
    ways: BOTH_PROTOCOLS,
    turns: [{
      script: [
        { text: "Let me look.", commentary: true, read: "secret.txt" },
        { text: "" },
        { text: "I have read it." },
      ],
      expect: { ...MAY_END_EARLY, whole: true, keptIfFailed: "Let me look." },
    }],
  },
  {
    name: "answer-of-1-mb",
    anyMode: true,
    ways: BOTH_PROTOCOLS,
    turns: [{ script: [{ lines: 40_000 }], expect: { whole: true } }],
  },
  {
    name: "four-at-once",
    anyMode: true,
    turns: [{ rivals: 3, expect: { text: "Done", rivalsSay: "Done" } }],
  },
];
