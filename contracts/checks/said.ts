// Compares a result and its events with what the model knows that it said.
import type { HarnessEvent } from "../../harnesses/types.ts";
import type { Step } from "../model.ts";
import { type Miss, type Observation, stringsOf, unless } from "./check.ts";

export const isHttpError = ({ status, refusal }: Step): boolean => Boolean(status || refusal);
const isCut = ({ finish, then }: Step): boolean => Boolean(finish || then);

/** The text events, less what each `retry` voids. */
export function standingText(events: readonly HarnessEvent[]): string {
  let text = "";
  for (const event of events) {
    if (event.type === "text") text += event.text;
    if (event.type === "retry") text = text.slice(0, Math.max(0, text.length - (event.voids ?? 0)));
  }
  return text;
}

/**
 * The model's answer, if it finished one: its last reply, after each cut one that the CLI showed it
 * again. A model that sees its own beginning goes on from there, and one that does not starts over.
 */
export function finishedAnswer({ requests, replies }: Observation): string | undefined {
  const last = replies.at(-1);
  if (!last?.text || last.call || isCut(last)) return;
  const history = [...stringsOf(requests.at(-1)?.body)].map(({ text }) => text).join("\n");
  const earlier = replies.slice(0, -1);
  const begun = earlier.slice(
    earlier.findLastIndex((step) => !isCut(step) && !isHttpError(step)) + 1,
  )
    .flatMap(({ text }) => text && history.includes(text.trim()) ? text : []);
  return begun.join("") + last.text;
}

/** The standing text of a success is whole messages of the model's, and then the answer. */
export function textAddsUp({ result, events, replies, turn }: Observation): Miss {
  if (result.error || turn.options?.schema || events.length === 0) return;
  const standing = standingText(events).trimEnd();
  const answer = result.text.trimEnd();
  if (!standing.endsWith(answer)) return { saw: { standing, answer } };
  let before = standing.slice(0, standing.length - answer.length).trimStart();
  // A step with `when` may be a subagent's, whose words are no part of this turn's.
  const messages = replies.filter((step) => step.text && !isCut(step) && step.when === undefined);
  for (const { text = "", call } of messages) {
    if (text === result.text && before === "") break;
    if (before.startsWith(text)) before = before.slice(text.length).trimStart();
    else if (call) return { saw: { standing, lacking: text } };
  }
  return unless(before === "", { standing, stray: before });
}
