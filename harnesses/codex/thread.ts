// The turns of one app-server thread. An answer takes more than one of them when the model stops
// before its subagents have.
import type { Json, Message, Report, Request } from "../definition.ts";
import type { JsonRpc } from "../protocols/json_rpc.ts";
import { obj, objects, str } from "../shared/json.ts";
import type { RunError } from "../types.ts";
import { Background } from "./background.ts";
import { errorOf, retryOf } from "./errors.ts";
import { Items } from "./items.ts";
import { Meter } from "./usage.ts";

/** What a thread needs from its process. */
export interface ThreadContext {
  report(report: Report): void;
  rpc: JsonRpc;
  request: Request;
}

/**
 * `waiting`: the model has stopped, and its subagents have not. `waking`: we have asked for a turn
 * in which it reads their results. `own`: Codex began this turn by itself, as it does for a goal.
 * `stopping`: we have asked every turn to stop.
 */
type Phase = "idle" | "answering" | "waiting" | "waking" | "own" | "stopping";

type Notification = [method: string, params: Json];

const INTERRUPTED: RunError = { kind: "incomplete", message: "The turn was interrupted" };

function hookError(run: Json): RunError | undefined {
  const stops = run.status === "blocked" || run.status === "stopped";
  if (!stops || run.eventName !== "userPromptSubmit" && run.eventName !== "sessionStart") return;
  const reason = objects(run.entries).flatMap(({ text }) => str(text) ?? []).join("\n");
  return { kind: "failed", message: `A hook blocked the prompt: ${reason || "it gave no reason"}` };
}

export class Thread {
  readonly id: string | undefined;
  readonly #context: ThreadContext;
  readonly #items: Items;
  readonly #meter = new Meter();
  readonly #background = new Background();
  #phase: Phase = "idle";
  /** The turn that our last `turn/start` began or joined. */
  #ourTurn: unknown;
  /** Notifications that came ahead of that call's reply, which alone says whose they are. */
  #early: Notification[] | undefined;
  /** Whether we have asked for a turn that has not been announced. */
  #expectsTurn = false;
  #blocked: RunError | undefined;
  /** How many requests have ended since the turn's last message, if it has one. */
  #requestsSinceMessage: number | undefined;

  constructor(id: string | undefined, context: ThreadContext) {
    this.id = id;
    this.#context = context;
    this.#items = new Items(context.report);
  }

  prompt({ prompt, images }: Message): void {
    const attached = images.map(({ path }) => ({ type: "localImage", path }));
    const input = [...attached, { type: "text", text: prompt }];
    this.#start(input, (error) => this.#context.report({ type: "fatal", error }));
  }

  interrupt(): void {
    this.#phase = "stopping";
    for (const [thread, turn] of this.#background.turns) {
      if (turn !== null) this.#stop(thread, turn);
    }
    this.#finishStopping();
  }

  stderr(line: string): void {
    this.#items.stderr(line);
  }

  notification(method: string, params: Json): false | void {
    if (this.#early) return void this.#early.push([method, params]);
    const { threadId = this.id } = params;
    const isMain = threadId === this.id;
    switch (method) {
      case "rawResponse/completed":
        this.#meter.addRequest(threadId, params.usage);
        return this.#reportUsage();
      case "thread/tokenUsage/updated":
        return this.#usage(threadId, params);
      case "turn/started":
        this.#background.turnStarted(threadId, obj(params.turn).id);
        if (obj(params.turn).id === this.#ourTurn) this.#expectsTurn = false;
        if (this.#phase === "stopping") return this.#stop(threadId, obj(params.turn).id);
        return isMain ? this.#turnStarted(obj(params.turn)) : false;
      case "turn/completed":
        this.#background.turnEnded(threadId, obj(params.turn));
        if (this.#phase === "stopping") return this.#finishStopping();
        return isMain ? this.#turnEnded(obj(params.turn)) : this.#subagentEnded();
      case "item/started":
      case "item/completed":
        return this.#item(obj(params.item), { completed: method === "item/completed", isMain });
      default:
        // What a subagent writes is its own business, not the answer.
        return isMain && this.#progress(method, params);
    }
  }

  #start(input: Json[], failed: (error: RunError) => void): void {
    const { rpc, report, request: { effort, schema } } = this.#context;
    const params = { threadId: this.id, input, effort, outputSchema: schema };
    this.#early = [];
    this.#expectsTurn = true;
    rpc.call("turn/start", params, ({ turn }) => {
      this.#ourTurn = obj(turn).id;
      // Input that is sent during a turn joins it.
      this.#expectsTurn = this.#background.turnOf(this.id) !== this.#ourTurn;
      if (this.#phase === "own" && !this.#expectsTurn) {
        report({ type: "prompted" });
        this.#beginAnswer();
      }
      this.#catchUp();
    }, ({ message }) => {
      this.#expectsTurn = false;
      this.#catchUp();
      if (this.#phase === "stopping") this.#finishStopping();
      else failed(errorOf(str(message)));
    });
  }

  #catchUp(): void {
    const early = this.#early ?? [];
    this.#early = undefined;
    for (const [method, params] of early) this.notification(method, params);
  }

  #beginAnswer(): void {
    this.#phase = "answering";
    this.#blocked = undefined;
    this.#items.reset();
    this.#meter.reset();
  }

  #turnStarted({ id }: Json): void {
    this.#requestsSinceMessage = undefined;
    // A turn's first request holds all the news there is.
    this.#background.markRead();
    if (this.#phase === "waiting" || this.#phase === "waking") {
      this.#phase = "answering";
    } else if (id === this.#ourTurn) {
      this.#beginAnswer();
    } else {
      this.#phase = "own";
      this.#context.report({ type: "unprompted" });
    }
  }

  #turnEnded({ status, error }: Json): void {
    if (status === "interrupted") return this.#finish(INTERRUPTED);
    if (status !== "completed") {
      return this.#finish(errorOf(str(obj(error).message), obj(error).codexErrorInfo));
    }
    if (this.#phase !== "answering" || this.#blocked) return this.#finish(this.#blocked);
    // The message led to a call that left no item, and the reply to that call was empty.
    if ((this.#requestsSinceMessage ?? 0) > 1) this.#items.discountMessage();
    this.#phase = "waiting";
    this.#goOn();
  }

  #subagentEnded(): false {
    if (this.#phase === "waiting") this.#goOn();
    else this.#reportTasks();
    return false;
  }

  /** Once no subagent is running, has the model read their results, or ends the answer. */
  #goOn(): void {
    if (this.#background.hasSubagents) return this.#reportTasks();
    if (!this.#background.hasNews) return this.#finish(this.#items.shortfall);
    this.#phase = "waking";
    this.#start([], (error) => {
      // Codex can be set to wake the model itself, and then takes no turn without input.
      if (this.#phase === "waking") this.#finish(error);
    });
  }

  /** Codex can only stop a turn that it has announced, and fails for one that has just ended. */
  #stop(threadId: unknown, turnId: unknown): void {
    this.#context.rpc.call("turn/interrupt", { threadId, turnId }, undefined, () => {});
  }

  #finishStopping(): void {
    if (!this.#expectsTurn && this.#background.turns.length === 0) this.#finish(INTERRUPTED);
  }

  #finish(error: RunError | undefined): void {
    this.#phase = "idle";
    this.#reportTasks();
    this.#context.report({ type: "done", error });
  }

  #reportTasks(): void {
    this.#context.report({ type: "background", tasks: this.#background.tasks });
  }

  #reportUsage(): void {
    this.#context.report({ type: "usage", usage: this.#meter.usage });
  }

  #usage(thread: unknown, { turnId, tokenUsage }: Json): void {
    const replayed = turnId !== this.#background.turnOf(thread);
    if (!this.#meter.update(thread, obj(tokenUsage), { replayed })) return;
    this.#reportUsage();
    if (thread !== this.id) return;
    this.#background.requestEnded();
    if (this.#requestsSinceMessage !== undefined) this.#requestsSinceMessage += 1;
  }

  #item(item: Json, { completed, isMain }: { completed: boolean; isMain: boolean }): false | void {
    this.#background.item(item, { completed, isMain });
    const known = isMain && this.#items.add(item, completed);
    if (this.#phase === "idle") this.#reportTasks();
    if (isMain && item.type === "agentMessage" && item.text) this.#requestsSinceMessage = 0;
    // Both make a request that need not add to the answer.
    if (isMain && (item.type === "contextCompaction" || item.type === "hookPrompt")) {
      this.#requestsSinceMessage = undefined;
    }
    return known;
  }

  #progress(method: string, params: Json): false | void {
    const { report } = this.#context;
    switch (method) {
      case "item/agentMessage/delta":
        return report({ type: "text", text: str(params.delta) ?? "" });
      case "item/reasoning/summaryTextDelta":
      case "item/reasoning/textDelta":
        return report({ type: "reasoning", text: str(params.delta) ?? "" });
      case "hook/completed":
        this.#blocked ??= hookError(obj(params.run));
        return false;
      case "error":
        // The end of the turn repeats an error that is final.
        if (params.willRetry === true) this.#items.retry(retryOf(obj(params.error)));
        return;
      default:
        return false;
    }
  }
}
