// One end of a JSON-RPC 2.0 connection to a CLI, a message to a line.
import type { Json, Report } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { obj, str } from "../shared/json.ts";

const METHOD_NOT_FOUND = -32601;

/** Takes a call's `result`, or its `error`. */
export type ReplyHandler = (reply: Json) => void;

/** What a protocol does with the messages that the CLI begins. */
export interface RpcHandlers {
  /** Takes a notification. Returns `false` for one that it does not know. */
  notification(method: string, params: Json): false | void;
  /** The result for a request. A request that gets none is refused, with a warning. */
  request?(method: string, params: Json): Json | undefined;
}

export class JsonRpc {
  readonly #report: (report: Report) => void;
  readonly #handlers: RpcHandlers;
  readonly #pending = new Map<unknown, { then?: ReplyHandler; failed?: ReplyHandler }>();
  #lastId = 0;

  constructor(report: (report: Report) => void, handlers: RpcHandlers) {
    this.#report = report;
    this.#handlers = handlers;
  }

  /** Sends a request. Without `failed`, an error in reply is fatal. */
  call(method: string, params: Json, then?: ReplyHandler, failed?: ReplyHandler): void {
    this.#lastId += 1;
    this.#pending.set(this.#lastId, { then, failed });
    this.#send({ id: this.#lastId, method, params });
  }

  notify(method: string, params?: Json): void {
    this.#send({ method, params });
  }

  /** Takes one line from the CLI. Returns `false` for one that means nothing here. */
  receive(message: Json): false | void {
    const { id, method } = message;
    if (typeof method !== "string") return this.#settle(message);
    if (id === undefined) return this.#handlers.notification(method, obj(message.params));
    this.#answer(id, method, obj(message.params));
  }

  #settle({ id, result, error }: Json): false | void {
    const call = this.#pending.get(id);
    if (!call) return false;
    this.#pending.delete(id);
    if (!error) call.then?.(obj(result));
    else if (call.failed) call.failed(obj(error));
    else this.#report({ type: "fatal", error: failure(str(obj(error).message)) });
  }

  /** A request left open would hang the turn. */
  #answer(id: unknown, method: string, params: Json): void {
    const result = this.#handlers.request?.(method, params);
    if (result !== undefined) return this.#send({ id, result });
    const error = { code: METHOD_NOT_FOUND, message: "This session is not interactive" };
    this.#send({ id, error });
    this.#report({ type: "warning", message: `The CLI's request ${method} was denied` });
  }

  #send(message: Json): void {
    this.#report({ type: "send", value: { jsonrpc: "2.0", ...message } });
  }
}
