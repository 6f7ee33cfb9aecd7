// Requests and replies, in both directions, beside the events of a live process.
import type { Json, Report } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { obj, str } from "../shared/json.ts";
import { controlRequest } from "./input.ts";

/** Answers one kind of request from the CLI, now or later. */
export type Handler = (request: Json, reply: (response: Json) => void) => void;

export class Control {
  readonly #report: (report: Report) => void;
  readonly #handlers: ReadonlyMap<unknown, Handler>;
  /** The callbacks of our requests, by id. */
  readonly #waiting = new Map<unknown, { then(response: Json): void; otherwise?(): void }>();
  #sent = 0;

  /** `handlers` is keyed by a request's subtype. */
  constructor(report: (report: Report) => void, handlers: Readonly<Record<string, Handler>>) {
    this.#report = report;
    this.#handlers = new Map(Object.entries(handlers));
  }

  /** Sends a request. Without `otherwise`, its failure stops the run. */
  call(request: Json, then: (response: Json) => void, otherwise?: () => void): void {
    const id = this.#sent === 0 ? "start" : `request-${this.#sent}`;
    this.#sent++;
    this.#waiting.set(id, { then, otherwise });
    this.#report({ type: "send", value: controlRequest(id, request) });
  }

  takeResponse(event: Json): void {
    // A reply that names no request can only be to the handshake.
    const { subtype, error, response, request_id: id = "start" } = obj(event.response);
    const { then, otherwise } = this.#waiting.get(id) ?? {};
    if (!then) return;
    this.#waiting.delete(id);
    if (subtype === "success") then(obj(response));
    else if (otherwise) otherwise();
    else this.#report({ type: "fatal", error: failure(str(error)) });
  }

  /** The CLI waits for good on a request that gets no reply, so an unknown one gets an error. */
  takeRequest(event: Json): void {
    const request = obj(event.request);
    const send = (outcome: Json) => {
      const response = { ...outcome, request_id: event.request_id };
      this.#report({ type: "send", value: { type: "control_response", response } });
    };
    const handler = this.#handlers.get(request.subtype);
    if (handler) return handler(request, (response) => send({ subtype: "success", response }));
    send({ subtype: "error", error: "Nobody is there to answer this request" });
    const message = `Declined the CLI's "${str(request.subtype)}" request: nobody can answer it`;
    this.#report({ type: "warning", message });
  }
}
