// The turns of one session over ACP. Grok's own notifications tell of retries, background tasks and
// whose turn is running.
import type { Host, Json, Report } from "../definition.ts";
import { stopError } from "../protocols/acp.ts";
import type { JsonRpc } from "../protocols/json_rpc.ts";
import { statedUsage } from "../protocols/stream_json.ts";
import { addUsage, num, obj, str } from "../shared/json.ts";
import type { RunError, Usage } from "../types.ts";
import * as reports from "./reports.ts";
import { Tasks } from "./tasks.ts";

const TICKS_PER_USD = 1e10;
/** How the id of a turn begins that answers a prompt of ours. */
const OURS = "harnesses-";
const WORDS = new Set<unknown>(["agent_message_chunk", "agent_thought_chunk"]);

const isOurs = (turnId: unknown) => str(turnId)?.startsWith(OURS) === true;

/** An event's id ends in its place in the order in which Grok made them. */
const placeOf = (meta: unknown) => Number(/\d+$/.exec(str(obj(meta).eventId) ?? "")?.[0]);

export class AcpSession {
  readonly id: string;
  readonly #rpc: JsonRpc;
  readonly #report: (report: Report) => void;
  readonly #host: Host;
  readonly #tasks = new Tasks();
  /** The ids of the prompts that Grok has replied to. */
  readonly #answered = new Set<unknown>();
  /** The id of our prompt, until Grok has replied to it. */
  #awaitedId: string | undefined;
  #isStopping = false;
  /** The id of the turn that runs now, ours or Grok's own. */
  #runningId: string | undefined;
  /** What came between our turn's end and its reply, which must be reported first. */
  #held: [string, Json][] | undefined;
  /** The place of the last retry, whose notice can overtake the failed attempt's last words. */
  #retryPlace = 0;
  #usage: Usage = {};
  #flaw: RunError | undefined;
  #blocked: RunError | undefined;

  constructor(id: string, peer: { rpc: JsonRpc; report(report: Report): void; host: Host }) {
    this.id = id;
    this.#rpc = peer.rpc;
    this.#report = peer.report;
    this.#host = peer.host;
  }

  /** `name` tells this prompt from every other of the session. */
  prompt(name: string, prompt: readonly Json[], outputSchema: unknown): void {
    this.#awaitedId = OURS + name;
    this.#usage = {};
    this.#tasks.beginTurn();
    // Without `verbatim`, a long prompt is cut down to an excerpt.
    const _meta = { verbatim: true, promptId: this.#awaitedId, outputSchema };
    this.#rpc.call(
      "session/prompt",
      { sessionId: this.id, prompt, _meta },
      (reply) => this.#replied(this.#errorFor(reply.stopReason), obj(reply._meta)),
      (error) => this.#replied(reports.rpcError(error), { usage: obj(error.data).promptUsage }),
    );
  }

  /** A task that Grok stops itself does not wake the model, as one that is killed would. */
  interrupt(): void {
    this.#isStopping = true;
    this.#rpc.notify("session/cancel", { sessionId: this.id });
    for (const [id, { kind }] of this.#tasks.ofThisTurn) {
      const method = kind === "subagent" ? "_x.ai/subagent/cancel" : "_x.ai/task/kill";
      const params = { sessionId: this.id, subagentId: id, taskId: id, source: "teardown" };
      this.#rpc.call(method, params, undefined, () => {});
    }
    this.#settleStop();
  }

  notification(method: string, params: Json): void {
    if (this.#held) this.#held.push([method, params]);
    else if (params.sessionId !== this.id) this.#otherSession(obj(params.update));
    else if (this.#isLate(params)) this.#report({ type: "keepalive" });
    else if (method === "_x.ai/queue/changed") this.#turnRuns(str(params.runningPromptId));
    else this.#update(obj(params.update), placeOf(params._meta));
  }

  /**
   * Whether this tells of the start, words or end of a turn that has had its reply. A reply can
   * overtake those, so they may come even after the next prompt.
   */
  #isLate({ runningPromptId, update, _meta }: Json): boolean {
    const { sessionUpdate, prompt_id } = obj(update);
    if (sessionUpdate === "turn_completed") return this.#answered.has(prompt_id);
    return this.#answered.has(WORDS.has(sessionUpdate) ? obj(_meta).promptId : runningPromptId);
  }

  /** A subagent's words are its own, but its requests count. */
  #otherSession(update: Json): void {
    if (update.sessionUpdate === "response_completed") this.#count(statedUsage(update));
    else if (!update.sessionUpdate) this.#report({ type: "keepalive" });
  }

  #update(update: Json, place: number): void {
    if (this.#tasks.take(update)) return this.#tasksChanged();
    if (update.sessionUpdate === "retry_state" && update.type === "retrying") {
      this.#retryPlace = place;
    }
    const text = place < this.#retryPlace ? "" : str(obj(update.content).text) ?? "";
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        return this.#report({ type: "text", text });
      case "agent_thought_chunk":
        return this.#report({ type: "reasoning", text });
      case "tool_call": {
        const name = obj(obj(update._meta)["x.ai/tool"]).name ?? update.title;
        return this.#report(reports.toolCall(update.toolCallId, name, update.rawInput));
      }
      case "response_completed":
        this.#flaw = reports.cutOffError(update, this.#host);
        this.#report({ type: "message" });
        return this.#count(statedUsage(update));
      case "turn_completed":
        return this.#turnEnded(update);
      case "tool_call_update":
      case "tool_call_delta_chunk": {
        const result = reports.toolResult(update);
        if (result) this.#report(result);
        return;
      }
      default:
        this.#blocked ??= reports.blockedError(update);
        return this.#report(reports.mishap(update) ?? { type: "keepalive" });
    }
  }

  #count(usage: Usage): void {
    this.#usage = addUsage(this.#usage, usage);
    this.#report({ type: "usage", usage: this.#usage });
  }

  #countCost(usage: unknown): void {
    const ticks = num(obj(usage).costUsdTicks);
    if (ticks) this.#count({ costUsd: ticks / TICKS_PER_USD });
  }

  #turnRuns(id: string | undefined): void {
    if (!id || id === this.#runningId) return this.#report({ type: "keepalive" });
    this.#runningId = id;
    this.#flaw = undefined;
    if (this.#isStopping) return this.#rpc.notify("session/cancel", { sessionId: this.id });
    if (isOurs(id)) {
      this.#usage = {};
      return this.#report({ type: "prompted" });
    }
    this.#report({ type: "unprompted" });
    // Such a turn is named after the task that it tells of.
    this.#tasks.forget(this.#tasks.due.filter((task) => id.endsWith(task)));
    this.#tasksChanged();
  }

  #turnEnded({ prompt_id, stop_reason, agent_result, error_kind, usage }: Json): void {
    this.#countCost(usage);
    if (this.#awaitedId && isOurs(prompt_id)) {
      this.#held = [];
    } else if (this.#runningId && prompt_id === this.#runningId) {
      const message = agent_result ?? stop_reason;
      const isError = stop_reason === "error" || stop_reason === "rate_limit";
      this.#done(isError ? reports.errorOf({ message, error_kind }) : this.#errorFor(stop_reason));
    }
  }

  #errorFor(stopReason: unknown): RunError | undefined {
    return this.#blocked ?? stopError(stopReason) ?? this.#flaw;
  }

  #replied(error: RunError | undefined, { usage, structuredOutput }: Json): void {
    const held = this.#held;
    this.#held = undefined;
    // A prompt that was turned away at once may have found Grok in a turn of its own.
    if (!isOurs(this.#runningId)) this.#report({ type: "prompted" });
    // The reply has overtaken the turn's end, which states the same cost.
    if (!held) this.#countCost(usage);
    this.#answered.add(this.#awaitedId);
    this.#awaitedId = undefined;
    this.#done(error, structuredOutput ?? undefined);
    for (const [method, params] of held ?? []) this.notification(method, params);
  }

  #done(error: RunError | undefined, output?: unknown): void {
    this.#runningId = undefined;
    this.#blocked = undefined;
    if (this.#isStopping) return this.#settleStop();
    this.#report({ type: "done", error, output });
    this.#awaitWake();
  }

  #settleStop(): void {
    const hasSubagent = this.#tasks.ofThisTurn.some(([, { kind }]) => kind === "subagent");
    if (this.#awaitedId || this.#runningId || hasSubagent) return;
    this.#isStopping = false;
    this.#tasks.forget(this.#tasks.due);
    this.#report({ type: "background", tasks: this.#tasks.all });
    this.#report({ type: "done", error: stopError("cancelled") });
  }

  #tasksChanged(): void {
    if (this.#isStopping) return this.#settleStop();
    this.#report({ type: "background", tasks: this.#tasks.all });
    this.#awaitWake();
  }

  /**
   * Grok drops a promised turn when the model has heard the news another way, and does not say so.
   * A session takes its commands in order, so a turn that has not begun after two more never will.
   */
  #awaitWake(questions = 2, due = this.#tasks.due): void {
    if (this.#runningId || this.#awaitedId || due.length === 0) return;
    if (questions === 0) {
      this.#tasks.forget(due);
      return this.#report({ type: "background", tasks: this.#tasks.all });
    }
    const next = () => this.#awaitWake(questions - 1, due);
    this.#rpc.call("_x.ai/session/info", { sessionId: this.id }, next, next);
  }
}
