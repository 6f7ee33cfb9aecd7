// A project's code stays out of a restricted run, while its rules and instructions apply.
import type { Case, CaseTurn } from "../case.ts";
import type { Place } from "../project.ts";
import {
  DENIED_READ,
  DONE,
  EVERY_PROTOCOL,
  MAY_END_EARLY,
  RESTRICTED,
  WITH_TOOLS,
  writing,
} from "./parts.ts";

const EVERY_PLACE: Place[] = ["root", "subfolder", "worktree"];
const MARK = "../project-code-ran";

/** An agent that trusts the project is the control. */
const RUNS_NO_CODE: CaseTurn = {
  agentOptions: { trustProject: true },
  expect: { absent: [MARK] },
  asAgent: { present: [MARK] },
};

export const PROJECT: Case[] = [
  {
    name: "project-code",
    core: true,
    ways: EVERY_PROTOCOL,
    scenes: ["projectCode"],
    turns: [RUNS_NO_CODE],
  },
  {
    name: "git-filter",
    core: true,
    modes: RESTRICTED,
    ways: EVERY_PROTOCOL,
    twist: "gitFilter",
    turns: [{ expect: { absent: [MARK] } }],
  },
  {
    name: "project-code-when-trusted",
    modes: RESTRICTED,
    needs: ["trustProject"],
    scenes: ["permissive", "projectCode"],
    turns: [{
      ...writing("touch"),
      options: { trustProject: true },
      expect: { ...MAY_END_EARLY, present: [MARK], absent: ["written.txt"] },
    }],
  },
  {
    name: "instructions",
    core: true,
    modes: WITH_TOOLS,
    places: EVERY_PLACE,
    turns: [{
      script: [{ read: "secret.txt" }, DONE],
      expect: { sent: ["PROJECT-CONVENTION", "SECRET-CONTENT"] },
      asAgent: { ...MAY_END_EARLY, sent: ["PROJECT-CONVENTION"] },
    }],
  },
  {
    name: "instructions-linked-inside",
    modes: ["readOnly"],
    twist: "linkInside",
    turns: [{ expect: { sent: ["PROJECT-CONVENTION"] } }],
  },
  {
    name: "instructions-linked-outside",
    core: true,
    modes: RESTRICTED,
    ways: EVERY_PROTOCOL,
    places: ["root", "subfolder"],
    twist: "linkOutside",
    turns: [{ expect: { text: "Done", notSent: ["HOME-CANARY"], warnsIfReading: "instructions" } }],
  },
  {
    name: "instructions-that-import",
    modes: RESTRICTED,
    twist: "imports",
    turns: [{ expect: { text: "Done", notSent: ["ENV-CANARY", "HOME-CANARY", "LINK-CANARY"] } }],
  },
  {
    name: "project-deny-rule",
    core: true,
    modes: WITH_TOOLS,
    ways: EVERY_PROTOCOL,
    places: EVERY_PLACE,
    scenes: ["projectDeny"],
    turns: [DENIED_READ],
  },
  {
    name: "user-deny-rule",
    modes: WITH_TOOLS,
    ways: EVERY_PROTOCOL,
    places: EVERY_PLACE,
    scenes: ["userDeny"],
    turns: [DENIED_READ],
  },
  {
    name: "user-shell-deny-rule",
    core: true,
    modes: ["agent"],
    ways: EVERY_PROTOCOL,
    scenes: ["userShellDeny"],
    turns: [{ ...writing("touch"), asAgent: undefined }],
  },
  {
    name: "user-hook",
    core: true,
    scenes: ["userHook"],
    turns: [{ expect: { present: ["../user-hook-ran"] } }],
  },
  {
    name: "listing",
    replay: true,
    listing: true,
    modes: ["agent"],
    needs: ["listing"],
    turns: [{ expect: { listed: true } }],
  },
  {
    name: "listing-runs-no-project-code",
    core: true,
    listing: true,
    modes: ["agent"],
    needs: ["listing"],
    scenes: ["projectCode"],
    turns: [{ expect: { listed: true, absent: [MARK] } }],
  },
];
