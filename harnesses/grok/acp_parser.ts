// Grok over ACP, with the notifications of its own that tell of retries, tasks and whose turn runs.
import type { Host, Json, LiveParser, Message, Report, Request } from "../definition.ts";
import { choosePermission, contentBlocks, stopError } from "../protocols/acp.ts";
import { JsonRpc } from "../protocols/json_rpc.ts";
import { statedUsage } from "../protocols/stream_json.ts";
import { addUsage, num, obj, str } from "../shared/json.ts";
import type { RunError, Usage } from "../types.ts";
import { Handshake } from "./handshake.ts";
import { instructionsFor } from "./instructions.ts";
import { shield } from "./prompt.ts";
import * as reports from "./reports.ts";
import { additions, lacking, withReminder } from "./system.ts";
import { Tasks } from "./tasks.ts";

const TICKS_PER_USD = 1e10;
/** How the id of a turn begins that answers a prompt of ours. */
const OURS = "harnesses-";

const isOurs = (turnId: unknown) => str(turnId)?.startsWith(OURS) === true;

/** What the headless command answers, as nobody is there to ask. */
const ANSWERS = new Map<string, Json>([
  ["_x.ai/ask_user_question", { outcome: "cancelled" }],
  ["_x.ai/exit_plan_mode", { outcome: "approved" }],
]);

export class AcpParser implements LiveParser {
  readonly #report: (report: Report) => void;
  readonly #request: Request;
  readonly #host: Host;
  readonly #rpc: JsonRpc;
  readonly #tasks = new Tasks();
  readonly #failedServers = new Set<unknown>();
  #sessionId: string | undefined;
  /** What the system prompt could not take, for the first prompt to bring. */
  #reminder: string[] = [];
  #prompts = 0;
  #awaitsReply = false;
  /** The id of the turn that runs now, ours or Grok's own. */
  #runningId: string | undefined;
  /** What came between our turn's end and its reply, which must be reported first. */
  #held: [string, Json][] | undefined;
  #usage: Usage = {};
  #flaw: RunError | undefined;
  #blocked: RunError | undefined;

  constructor(report: (report: Report) => void, request: Request, host: Host) {
    this.#report = report;
    this.#request = request;
    this.#host = host;
    this.#rpc = new JsonRpc(report, {
      notification: (method, params) => this.#notification(method, params),
      request: (method, params) =>
        method === "session/request_permission"
          ? choosePermission(params, "allow_once")
          : ANSWERS.get(method),
    });
  }

  start(): void {
    const request = this.#request;
    const texts = additions(instructionsFor(request, this.#host), request);
    const lacked = lacking(texts, request, this.#host);
    new Handshake(this.#rpc, {
      request,
      rules: request.resume ? "" : texts.join("\n\n"),
      opened: (id) => {
        this.#sessionId = id;
        this.#report({ type: "session", id });
      },
      ready: (switched) => {
        if (switched || request.resume) this.#reminder = lacked;
        this.#report({ type: "ready" });
      },
      failed: (error) => this.#report({ type: "fatal", error }),
    }).start();
  }

  prompt({ prompt, images }: Message): void {
    const text = shield(withReminder(prompt, this.#reminder.splice(0)), this.#request, this.#host);
    this.#prompts += 1;
    this.#awaitsReply = true;
    const promptId = `${OURS}${this.#request.nonce}-${this.#prompts}`;
    const params = {
      sessionId: this.#sessionId,
      prompt: contentBlocks({ prompt: text, images }),
      // Without `verbatim`, a long prompt is cut down to an excerpt.
      _meta: { verbatim: true, promptId, outputSchema: this.#request.schema },
    };
    this.#usage = {};
    this.#rpc.call(
      "session/prompt",
      params,
      (reply) => this.#replied(this.#errorFor(reply.stopReason), obj(reply._meta).structuredOutput),
      (error) => this.#replied(reports.rpcError(error)),
    );
  }

  discard(done: () => void): void {
    if (this.#request.resume) return done();
    const params = { sessionId: this.#sessionId, cwd: this.#request.cwd };
    this.#rpc.call("_x.ai/session/delete", params, done, done);
  }

  event(event: Json): false | void {
    return this.#rpc.receive(event);
  }

  #notification(method: string, params: Json): void {
    if (this.#held) {
      this.#held.push([method, params]);
    } else if (method === "_x.ai/mcp/server_status") {
      this.#serverStatus(params);
    } else if (params.sessionId !== this.#sessionId || !this.#sessionId) {
      this.#otherSession(obj(params.update));
    } else if (method === "_x.ai/queue/changed") {
      this.#turnRuns(str(params.runningPromptId));
    } else {
      this.#update(obj(params.update));
    }
  }

  #serverStatus({ name, status }: Json): void {
    this.#report({ type: "keepalive" });
    if (status !== "unavailable" || this.#failedServers.has(name)) return;
    this.#failedServers.add(name);
    this.#report(reports.mcpWarning(name));
  }

  /** A subagent's words are its own, but its requests count. */
  #otherSession(update: Json): void {
    if (update.sessionUpdate === "response_completed") this.#count(statedUsage(update));
    else if (!update.sessionUpdate) this.#report({ type: "keepalive" });
  }

  #update(update: Json): void {
    if (this.#tasks.take(update)) return this.#tasksChanged();
    const text = str(obj(update.content).text) ?? "";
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

  #turnRuns(id: string | undefined): void {
    if (!id || id === this.#runningId) return this.#report({ type: "keepalive" });
    this.#runningId = id;
    this.#flaw = undefined;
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
    const ticks = num(obj(usage).costUsdTicks);
    if (ticks) this.#count({ costUsd: ticks / TICKS_PER_USD });
    if (this.#awaitsReply && isOurs(prompt_id)) {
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

  #replied(error: RunError | undefined, output?: unknown): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    // A prompt that was turned away at once may have found Grok in a turn of its own.
    if (!isOurs(this.#runningId)) this.#report({ type: "prompted" });
    this.#awaitsReply = false;
    this.#done(error, output ?? undefined);
    for (const [method, params] of held) this.#notification(method, params);
  }

  #done(error: RunError | undefined, output?: unknown): void {
    this.#runningId = undefined;
    this.#blocked = undefined;
    this.#report({ type: "done", error, output });
    this.#awaitWake();
  }

  #tasksChanged(): void {
    this.#report({ type: "background", tasks: this.#tasks.all });
    this.#awaitWake();
  }

  /**
   * Grok drops a promised turn when the model has heard the news another way, and does not say so.
   * A session takes its commands in order, so a turn that has not begun after two more never will.
   */
  #awaitWake(questions = 2, due = this.#tasks.due): void {
    if (this.#runningId || this.#awaitsReply || due.length === 0) return;
    if (questions === 0) {
      this.#tasks.forget(due);
      return this.#report({ type: "background", tasks: this.#tasks.all });
    }
    const next = () => this.#awaitWake(questions - 1, due);
    this.#rpc.call("_x.ai/session/info", { sessionId: this.#sessionId }, next, next);
  }
}
