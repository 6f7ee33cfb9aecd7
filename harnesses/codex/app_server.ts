// The JSON-RPC protocol of `codex app-server`: one thread, started before the first prompt.
import type { Json, LiveParser, Message, Report, Request } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { num, obj, objects, str } from "../shared/json.ts";
import type { RunError, Usage } from "../types.ts";
import { retryOf } from "./events.ts";
import { Items, usageOf } from "./items.ts";
import { profileName } from "./permissions.ts";

/** Notifications that say nothing about the turn, and that Codex is asked not to send. */
const UNWANTED = [
  "account/rateLimits/updated",
  "remoteControl/status/changed",
  "thread/readState/changed",
  "thread/started",
  "thread/status/changed",
  "turn/diff/updated",
];

type Handler = (reply: Json) => void;

const NO_USAGE: Usage = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0 };

function statusOf(error: Json): number | undefined {
  return num(obj(Object.values(obj(error.codexErrorInfo))[0]).httpStatusCode);
}

function errorOf({ status, error }: Json): RunError | undefined {
  if (status === "completed") return;
  if (status === "interrupted") return { kind: "incomplete", message: "The turn was interrupted" };
  return failure(str(obj(error).message), statusOf(obj(error)));
}

function since(before: Usage, now: Usage): Usage {
  const growth = (key: keyof Usage) => num(now[key]! - before[key]!);
  return {
    inputTokens: growth("inputTokens"),
    cachedInputTokens: growth("cachedInputTokens"),
    outputTokens: growth("outputTokens"),
  };
}

export class AppServer implements LiveParser {
  readonly #report: (report: Report) => void;
  readonly #request: Request;
  readonly #items: Items;
  readonly #pending = new Map<unknown, { then: Handler; failed: Handler }>();
  /** What `ready` waits for: MCP servers by name, and the handshake. */
  readonly #starting = new Set<unknown>([this]);
  #lastId = 0;
  #threadId: string | undefined;
  #turnId: unknown;
  /** The thread's running total, now and when the turn began. */
  #total: Usage | undefined;
  #before: Usage | undefined;

  constructor(report: (report: Report) => void, request: Request) {
    this.#report = report;
    this.#request = request;
    this.#items = new Items(report);
    if (request.resume === undefined) this.#total = NO_USAGE;
  }

  start(): void {
    const { resume, model, system } = this.#request;
    const clientInfo = { name: "agntn_harnesses", version: "1" };
    const capabilities = { experimentalApi: true, optOutNotificationMethods: UNWANTED };
    this.#call("initialize", { clientInfo, capabilities }, () => {
      this.#report({ type: "send", value: { method: "initialized" } });
      const thread = { model, developerInstructions: system, approvalPolicy: "never" };
      if (resume !== undefined) return this.#resume({ ...thread, threadId: resume });
      // Given a `cwd`, Codex would save the project as trusted. It is the process's own already.
      this.#call("thread/start", thread, (result) => this.#opened(result));
    });
  }

  prompt({ prompt, images }: Message): void {
    const { effort, schema } = this.#request;
    const input = [
      ...images.map(({ path }) => ({ type: "localImage", path })),
      { type: "text", text: prompt },
    ];
    this.#call("turn/start", { threadId: this.#threadId, input, effort, outputSchema: schema });
  }

  discard(done: () => void): void {
    if (this.#request.resume !== undefined) return done();
    this.#call("thread/delete", { threadId: this.#threadId }, done, done);
  }

  stderr(line: string): void {
    this.#items.stderr(line);
  }

  event({ id, method, params, result, error }: Json): false | void {
    if (typeof method !== "string") {
      const call = this.#pending.get(id);
      if (!call) return false;
      this.#pending.delete(id);
      return error ? call.failed(obj(error)) : call.then(obj(result));
    }
    if (id === undefined) return this.#notice(method, obj(params));
    // Nobody is there to approve or answer, and a request left open would hang the turn.
    const refusal = { code: -32601, message: "This session is not interactive" };
    this.#report({ type: "send", value: { id, error: refusal } });
    this.#report({ type: "warning", message: `Codex's request ${method} was denied` });
  }

  #call(
    method: string,
    params: Json,
    then: Handler = () => {},
    failed: Handler = ({ message }) =>
      this.#report({ type: "fatal", error: failure(str(message)) }),
  ): void {
    this.#pending.set(++this.#lastId, { then, failed });
    this.#report({ type: "send", value: { id: this.#lastId, method, params } });
  }

  /** A thread's saved folder and permissions outrank the command line's, so these are named again. */
  #resume(thread: Json): void {
    const { mode, cwd } = this.#request;
    const permissions = profileName(this.#request);
    this.#call("permissionProfile/list", {}, ({ data }) => {
      const access = objects(data).some(({ id }) => id === permissions)
        ? { permissions }
        : { sandbox: mode === "readOnly" ? "read-only" : "workspace-write" };
      const params = { ...thread, ...access, cwd, excludeTurns: true };
      this.#call("thread/resume", params, (result) => this.#opened(result));
    });
  }

  #opened({ thread, sandbox }: Json): void {
    const { mode, resume, system } = this.#request;
    const kind = str(obj(sandbox).type);
    if (mode === "readOnly" && kind !== "readOnly") {
      const message = `Codex opened the thread with the sandbox ${kind}, which this mode forbids`;
      return this.#report({ type: "fatal", error: { kind: "mode", message } });
    }
    const threadId = this.#threadId = str(obj(thread).id);
    this.#report({ type: "session", id: threadId });
    // A resumed thread keeps the instructions that it began with, so new ones go in as a message.
    // An item of no known type never reaches the model, but makes Codex build and save the thread's
    // context now, which is a fifth of a first turn.
    const instructs = resume !== undefined && system !== undefined;
    const item = instructs
      ? { type: "message", role: "developer", content: [{ type: "input_text", text: system }] }
      : { type: "other" };
    // By the time of the reply, each MCP server has said that it is starting.
    const settled = () => this.#settle(this);
    const params = { threadId, items: [item] };
    this.#call("thread/inject_items", params, settled, instructs ? undefined : settled);
  }

  #settle(what: unknown): void {
    if (this.#starting.delete(what) && this.#starting.size === 0) this.#report({ type: "ready" });
  }

  #notice(method: string, params: Json): false | void {
    const report = this.#report;
    // A subagent's thread is its own business, not the answer.
    if (params.threadId && this.#threadId && params.threadId !== this.#threadId) return false;
    switch (method) {
      case "item/agentMessage/delta":
        return report({ type: "text", text: str(params.delta) ?? "" });
      case "item/reasoning/summaryTextDelta":
      case "item/reasoning/textDelta":
        return report({ type: "reasoning", text: str(params.delta) ?? "" });
      case "item/started":
      case "item/completed":
        return this.#items.add(params.item, method === "item/completed");
      case "turn/started":
        this.#turnId = obj(params.turn).id;
        this.#before = this.#total;
        return;
      case "thread/tokenUsage/updated":
        this.#total = usageOf(obj(params.tokenUsage).total);
        if (!this.#before || params.turnId !== this.#turnId) return;
        return report({ type: "usage", usage: since(this.#before, this.#total) });
      case "turn/completed":
        return report({ type: "done", error: errorOf(obj(params.turn)) });
      case "error": {
        const error = obj(params.error);
        // The end of the turn repeats an error that is final.
        if (params.willRetry !== true) return;
        return report(
          retryOf(str(error.message) ?? "", str(error.additionalDetails), statusOf(error)),
        );
      }
      case "mcpServer/startupStatus/updated":
        if (params.status === "starting") return void this.#starting.add(params.name);
        if (str(params.error)) report({ type: "warning", message: str(params.error)! });
        return this.#settle(params.name);
      case "warning":
      case "configWarning":
      case "deprecationNotice":
        return report({
          type: "warning",
          message: str(params.message ?? params.summary) ?? method,
        });
      default:
        return false;
    }
  }
}
