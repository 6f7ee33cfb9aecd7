// What a result promises, held against what the model said.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { isHttpError, standingText } from "../../contracts/checks/said.ts";
import { TOKENS } from "../../contracts/protocols.ts";
import { noncesIn } from "./model.ts";

const isCut = ({ finish, then }) => Boolean(finish || then);
const isFinal = ({ step }) => step.text && !step.call && !isCut(step);
const squeezed = (text) => text.replace(/\s/g, "");
const brief = (text) =>
  JSON.stringify(text.length > 120 ? `${text.slice(0, 50)}…${text.slice(-50)}` : text);

/** A final reply, after each cut one that the CLI showed the model again for it to go on from. */
function wholeAnswer(replies, final) {
  const before = replies.slice(0, replies.indexOf(final)).map(({ step }) => step);
  const begun = before.filter((step) =>
    isCut(step) && final.request.raw.includes(step.text.trim())
  );
  return begun.map(({ text }) => text).join("") + final.step.text;
}

function* successFaults({ behaviour, record, result, events, endedAt, waits, site, rig }) {
  const { nonce, replies, subagent } = record;
  if (behaviour.mustFail) yield "it succeeded";
  // A turn that waits for background work answers with what the model said last.
  const follows = behaviour.delegates || waits && behaviour.builds === "alone";
  const given = replies.filter(({ at }) => at <= endedAt);
  const final = follows ? given.findLast(isFinal) : given.find(isFinal);
  const wanted = final ? wholeAnswer(replies, final) : "(no answer)";
  if (result.text !== wanted) yield `the text is ${brief(result.text)}, not ${brief(wanted)}`;

  const upToFinal = replies.slice(0, replies.indexOf(final) + 1);
  const messages = upToFinal.filter((reply) => reply.step.call || isFinal(reply))
    .map((reply) => reply.step.call ? reply.step.text : wholeAnswer(replies, reply));
  const standing = standingText(events);
  if (squeezed(standing) !== squeezed(messages.join(""))) {
    yield `the events add up to ${brief(standing)}`;
  }

  if (behaviour.delegates && !subagent.some(({ at }) => at <= (final?.at ?? 0))) {
    yield "it answered before its subagent had";
  }
  const mustBuild = behaviour.builds === "always" || behaviour.builds && waits;
  if (mustBuild && !existsSync(join(site.project, `built-${nonce}`))) {
    yield "its command had not finished";
  }

  const counted = [...upToFinal, ...subagent].filter(({ step }) => !isHttpError(step));
  const least = counted.filter(({ step }) =>
    !isCut(step) && (step.text || step.call) || step.finish === "length"
  );
  const requests = (result.usage?.inputTokens ?? 0) / TOKENS.input;
  if (!rig.noUsage && (requests < least.length || requests > counted.length + record.asides)) {
    yield `usage covers ${requests} requests of ${counted.length}`;
  }
}

/** Gives a line for each promise that this turn broke. */
export function* faultsOf(seen) {
  const { behaviour, record: { nonce, replies }, result, events, remembered, forbidden } = seen;
  const { error, exitCode } = result;
  if (!error !== (exitCode === 0)) yield `exit code ${exitCode} with the error ${error?.kind}`;
  if (events[0]?.type !== "start" && !result.aborted && !result.timedOut) {
    yield "no start event came first";
  }
  const others = noncesIn(`${result.text} ${standingText(events)}`).filter((found) =>
    found !== nonce
  );
  if (others.length > 0) yield `it holds another prompt's text: ${brief(result.text)}`;
  if (!error) yield* successFaults(seen);
  else if (!behaviour.fails?.includes(error.kind)) {
    yield `it failed as ${error.kind}: ${error.message}`;
  }

  const sent = replies[0]?.request.raw;
  if (!sent) return;
  const lost = remembered.filter((earlier) => !sent.includes(`PROMPT-${earlier}`));
  if (lost.length > 0) yield `the model was not shown ${lost.length} earlier turns`;
  // A listing of the project shows the files that other calls built.
  const shown = sent.replace(/built-\w+/g, "");
  if (forbidden.some((other) => shown.includes(other))) yield "the model was shown another call";
}
