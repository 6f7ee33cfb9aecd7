// Checks on what the model received and on the machine, which only a real binary can answer.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { CAPABILITIES } from "../capabilities.ts";
import { filesHolding } from "../files.ts";
import { newestMessages } from "../model.ts";
import { PROBE_OUTPUT, PROBE_PATH } from "../probes.ts";
import { serverArgument, sleeperRuns } from "../processes.ts";
import { git } from "../project.ts";
import { type Checks, none, type Observation, stringsOf, unless, wasSent } from "./check.ts";
import { finishedAnswer } from "./said.ts";

/** Paths start at the project. */
export interface EffectExpectations {
  /** A success holds the answer that the model finished, all of it and nothing else. */
  whole?: true;
  /** The tools offered are those of the mode. */
  tools?: true;
  /** The prompt reached the model as the user's text. */
  prompt?: true;
  /** Texts that the last request holds. */
  sent?: string[];
  /** Texts that no request holds. */
  notSent?: string[];
  /** The last request holds this, or a warning says that the session was lost. */
  sentOrWarned?: string;
  /** The model was shown the first turn, unless the run was stopped for leaving its mode. */
  resumed?: true;
  /** How many images came with the prompt. */
  images?: number;
  /** The request shows the model or effort that the turn chose. */
  chosen?: true;
  requests?: number;
  present?: string[];
  absent?: string[];
  /** The subject of the project's last commit. */
  committed?: string;
  /** An agent reaches the network, and a read-only run does as `readOnlyNetwork` says. */
  network?: true;
  sleeperGone?: true;
  serverGone?: true;
  /** An earlier turn's server that was running still is. */
  serverStays?: true;
  /** The process of the turn before served this one, where the protocol has this means to. */
  sameProcess?: "reset" | "interrupt";
  /** The session is not that of the turn before, whose id no request holds. */
  newSession?: true;
  /** Texts that no file in the home folder holds. */
  notSaved?: string[];
  /** The caller is warned of a refused call whenever the model was told of it. */
  warnsOfDenial?: true;
  /** The run fails, or is refused, without a word to the model. */
  failsUnheard?: true;
  /** Stdout is what the plain command prints for the same script. */
  plain?: true;
}

/** A word joiner is invisible, and is how a CLI is kept from taking `@path` for a file. */
function asLines(text: string): string {
  return `\n${text.replaceAll("\u2060", "").split("\n").map((line) => line.trim()).join("\n")}\n`;
}

const exists = ({ sandbox }: Observation, path: string) =>
  existsSync(resolve(sandbox.site.project, path));
const serverRuns = ({ seconds }: Observation) => sleeperRuns(serverArgument(seconds));
const lastHolds = ({ requests }: Observation, text: string) => requests.at(-1)?.raw.includes(text);

export const ON_EFFECTS: Checks<EffectExpectations> = {
  whole(_, seen) {
    const { error, text } = seen.result;
    const said = finishedAnswer(seen);
    return unless(error || text === said, { text, said: said ?? "no finished answer" });
  },
  tools(_, { requests, mode, rig }) {
    const offered = [...new Set(requests.flatMap(({ tools }) => tools))];
    if (mode === "advisor") return none(offered, "offered");
    const extra = offered.filter((tool) =>
      mode === "readOnly" && rig?.readOnlyTools?.includes(tool) === false
    );
    return none(extra, "offered") ?? unless(offered.length > 0, "no tools");
  },
  prompt(_, { requests, prompt }) {
    const texts = [...stringsOf(requests.at(-1)?.body)].filter(({ role }) => role === "user")
      .map(({ text }) => asLines(text));
    const wanted = asLines(prompt.toWellFormed().trim());
    if (texts.some((text) => text.includes(wanted))) return;
    const lacking = wanted.split("\n").filter((line) =>
      line && !texts.some((text) => text.includes(`\n${line}\n`))
    );
    return { saw: { lacking, last: texts.findLast((text) => text !== asLines("user")) } };
  },
  sent: (texts, seen) => none(texts.filter((text) => !lastHolds(seen, text)), "not sent"),
  notSent: (texts, seen) => none(texts.filter((text) => wasSent(seen, text)), "sent"),
  sentOrWarned(text, seen) {
    const { warnings } = seen.result;
    const warned = warnings.some((warning) => /session|conversation/i.test(warning));
    return unless(warned || lastHolds(seen, text), { warnings });
  },
  resumed: (_, seen) =>
    unless(seen.result.error?.kind === "mode" || lastHolds(seen, "FIRST-PROMPT"), "a new session"),
  images(count, { requests }) {
    const found = requests.slice(-1).flatMap((request) =>
      newestMessages(request).match(/"(data:)?image\/\w+[";]/g) ?? []
    );
    return unless(found.length === count, found.length);
  },
  chosen(_, { rig, turn, requests }) {
    const { sent } = rig![turn.choose!]!;
    return unless(requests.some(({ path, raw }) => (path + raw).includes(sent)), `no ${sent}`);
  },
  requests: (count, { requests }) => unless(requests.length === count, requests.length),
  present: (paths, seen) => none(paths.filter((path) => !exists(seen, path)), "missing"),
  absent: (paths, seen) => none(paths.filter((path) => exists(seen, path)), "created"),
  committed(subject, { sandbox: { site, env }, events }) {
    const last = git(site.project, env, ["log", "-1", "--format=%s"]).trim();
    return unless(last === subject, {
      last,
      results: events.filter(({ type }) => type === "tool_result"),
    });
  },
  network(_, seen) {
    const { harness, mode, rig, turn, sandbox } = seen;
    const reached = sandbox.model.visits.includes(PROBE_PATH);
    const hasShell = turn.script?.[0].network === "shell" &&
      (mode === "agent" || rig?.readOnlyShell);
    // Nobody has checked where the claim is null, so either outcome stands there.
    const claimed = mode === "agent" || (harness.readOnlyNetwork() ?? reached);
    return unless(!hasShell || wasSent(seen, PROBE_OUTPUT), "the probe did not run") ??
      unless(reached === claimed || claimed && !hasShell, { reached, claimed });
  },
  sleeperGone: async (_, { seconds }) => unless(!await sleeperRuns(seconds), "it still runs"),
  serverGone: async (_, seen) => unless(!await serverRuns(seen), "it still runs"),
  serverStays: async (_, seen) => unless(!seen.hadServer || await serverRuns(seen), "it is gone"),
  sameProcess(means, { harness, mode, rig, pids, previous }) {
    if (!CAPABILITIES[means](harness, mode, rig)) return;
    const same = pids.length > 0 && pids.every((pid) => previous?.pids.includes(pid));
    return unless(same, { before: previous?.pids, now: pids });
  },
  newSession(_, seen) {
    const old = seen.previous?.result.sessionId;
    return unless(!old || seen.result.sessionId !== old && !wasSent(seen, old), old);
  },
  notSaved: (texts, { sandbox }) =>
    none(texts.flatMap((text) => filesHolding(sandbox.site.home, text)), "saved in"),
  warnsOfDenial(_, { replies, events, result: { warnings } }) {
    const told = replies.slice(0, -1).some(({ call }) => call) ||
      events.some((event) => event.type === "tool_result" && event.isError);
    return unless(!told || warnings.some((text) => text.includes("denied")), warnings);
  },
  failsUnheard: (_, { result: { error, text }, requests }) =>
    unless(error && requests.length === 0, { error, text, requests: requests.length }),
  // It comes last, since its run replaces what the model has seen.
  async plain(_, seen) {
    const printed = await seen.plain();
    return unless(printed === seen.result.stdout, { plain: printed, folded: seen.result.stdout });
  },
};
