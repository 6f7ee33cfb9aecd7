// A model that answers by what it was asked, and remembers what it said to each prompt.
import { newestMessages } from "../../contracts/model.ts";

const PROMPT = /PROMPT-(n[\da-f]{8})/g;
const SUBTASK = /SUBTASK-(n[\da-f]{8})/;
const SUBAGENT_MS = 900;
/** A reply that nobody asked for is slow, so that the next prompt can arrive during it. */
const NOTE_MS = 1200;

export const noncesIn = (text) => [...new Set(text.match(/\bn[\da-f]{8}\b/g))];

export class StormModel {
  #calls;
  #prompts = new Map();

  constructor({ calls }) {
    this.#calls = calls;
  }

  /** Gives the model a prompt's script. The record that this returns fills as it replies. */
  expect(behaviour, thinkMs, onReply) {
    const nonce = `n${crypto.randomUUID().slice(0, 8)}`;
    const steps = behaviour.steps({ nonce, calls: this.#calls });
    const record = { nonce, steps, thinkMs, onReply, replies: [], subagent: [] };
    this.#prompts.set(nonce, record);
    return record;
  }

  reply = (request) => {
    const task = SUBTASK.exec(newestMessages(request))?.[1];
    const record = this.#prompts.get(task ?? [...request.raw.matchAll(PROMPT)].at(-1)?.[1]);
    if (!record) return { text: "Nobody asked." };
    const { nonce, steps, thinkMs, replies, subagent } = record;
    // The parent's own requests quote the task too, beside the remark that went with its call.
    const isSubagent = task && !request.raw.includes(`Delegating ${nonce}`);
    const step = isSubagent
      ? this.#subagentStep(nonce)
      : steps[replies.length]
      ? { delayMs: thinkMs, ...steps[replies.length] }
      : { text: `Note ${replies.length} ${nonce}.`, delayMs: NOTE_MS };
    const reply = { request, step, at: performance.now() + step.delayMs };
    (isSubagent ? subagent : replies).push(reply);
    record.onReply(step);
    return step;
  };

  #subagentStep(nonce) {
    const text = `SUBRESULT ${nonce}`;
    const call = this.#calls.subagentAnswer?.(text);
    return { delayMs: SUBAGENT_MS, ...call ? { call } : { text } };
  }
}
