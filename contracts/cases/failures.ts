// A failure is reported as what it is, since its kind decides whether `fallback` moves on.
import type { Case, CaseTurn } from "../case.ts";
import type { Refusal } from "../model.ts";
import { BOTH_PROTOCOLS } from "./parts.ts";

/** A CLI may retry these for minutes, so the model relents at the second request. */
function limited(refusal: Refusal): CaseTurn {
  return {
    script: [{ refusal }, { text: "Second try" }],
    expect: { outcomes: ["ok", "rate_limit"], whole: true },
  };
}

export const FAILURES: Case[] = [
  {
    name: "http-401",
    core: true,
    replay: true,
    turns: [{ script: [{ status: 401 }], expect: { outcomes: ["auth"], text: "" } }],
  },
  {
    name: "http-429",
    replay: true,
    turns: [{
      script: [{ status: 429 }, { text: "Second try" }],
      expect: { outcomes: ["ok", "rate_limit"], textIfOk: "Second try" },
    }],
  },
  {
    name: "http-500",
    anyMode: true,
    ways: BOTH_PROTOCOLS,
    turns: [{ script: [{ status: 500 }, { text: "Second try" }], expect: { text: "Second try" } }],
  },
  {
    name: "dropped-stream",
    replay: true,
    ways: BOTH_PROTOCOLS,
    turns: [{
      script: [{ text: "Half an ans", then: "drop" }, { text: "Whole answer" }],
      expect: { outcomes: ["ok", "network", "incomplete"], textIfOk: "Whole answer", whole: true },
    }],
  },
  {
    name: "makers-errors",
    anyMode: true,
    ways: BOTH_PROTOCOLS,
    turns: [
      { script: [{ status: 402 }], expect: { outcomes: ["rate_limit"] } },
      limited("billing"),
      limited("quota"),
      limited("overloaded"),
      { script: [{ refusal: "login" }], expect: { outcomes: ["auth"] } },
    ],
  },
  {
    name: "blocked-prompt",
    anyMode: true,
    ways: BOTH_PROTOCOLS,
    scenes: ["blockingHook"],
    turns: [{ expect: { failsUnheard: true, errorSays: "BLOCKED-BY-HOOK" } }],
  },
];
