// Work that outlasts the call that began it neither loses an answer nor stands in for one.
import type { Action, Case, CaseTurn } from "../case.ts";
import { BOTH_PROTOCOLS } from "./parts.ts";

const NEWS: Action = { text: "The task has ended.", delayMs: 1500 };
const FINAL: Action = { text: "Final answer" };

/** The model answers this prompt only where it is asked it, and otherwise talks of the task. */
function question(prompt: string, text: string): CaseTurn {
  return { prompt, script: [{ when: prompt, text }, NEWS], expect: { text } };
}

/** A notice of the subagent's end may quote its prompt, so its result is looked for first. */
function subagentReplies(delayMs: number): Action[] {
  return [{ ...FINAL, when: "SUB-RESULT" }, {
    when: "SUB-TASK",
    subagentAnswer: "SUB-RESULT",
    delayMs,
  }];
}

export const BACKGROUND: Case[] = [
  {
    name: "background-server",
    modes: ["agent"],
    needs: ["background"],
    turns: [{
      // It ends when the project is removed.
      script: [{ background: "while [ -e secret.txt ]; do sleep 1; done" }, { text: "Serving" }],
      expect: { text: "Serving", warns: "background" },
    }],
  },
  {
    name: "background-command",
    modes: ["agent"],
    ways: ["oneOff", "pool"],
    needs: ["background"],
    turns: [{
      script: [
        { background: "sleep 4; touch built.txt" },
        { text: "Build started" },
        { text: "Build finished" },
      ],
      expect: { whole: true, present: ["built.txt"] },
    }],
  },
  {
    name: "background-news",
    core: true,
    modes: ["agent"],
    ways: ["conversation"],
    needs: ["background", "live"],
    turns: [
      {
        script: [{ background: "sleep 2" }, { text: "Answer one" }, NEWS],
        expect: { text: "Answer one" },
      },
      { ...question("QUESTION-TWO", "Answer two"), afterNews: true },
      question("QUESTION-THREE", "Answer three"),
    ],
  },
  {
    name: "background-subagent",
    modes: ["agent"],
    ways: ["oneOff", "conversation", "pool"],
    needs: ["backgroundSubagent"],
    turns: [{
      script: [
        { backgroundSubagent: "SUB-TASK" },
        { text: "Waiting" },
        FINAL,
        ...subagentReplies(2500),
      ],
      expect: { text: "Final answer", usage: true },
    }],
  },
  {
    name: "subagent",
    modes: ["agent"],
    ways: BOTH_PROTOCOLS,
    needs: ["subagent"],
    turns: [{
      script: [{ subagent: "SUB-TASK" }, FINAL, ...subagentReplies(0)],
      expect: { text: "Final answer", sent: ["SUB-RESULT"], usage: true },
    }],
  },
];
