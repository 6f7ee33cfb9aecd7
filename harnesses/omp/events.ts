// What OMP adds to Pi's events and RPC mode.
import type { Json, Message, Report, Request } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { num, obj, str } from "../shared/json.ts";
import { CANCELLED, PiParser, type Variant } from "../protocols/pi_events.ts";
import { RpcParser } from "../protocols/pi_rpc.ts";
import { restate, yields } from "./prepare.ts";

const DENIED =
  /^Tool (?:"[^"]*" (?:is blocked by|requires approval)|call denied by|execution was blocked|\S+ not found)/;

/** Frames for a user interface, which say nothing about the turn. */
const CHATTER = new Set<unknown>(["ready", "available_commands_update", "advisor_cost_changed"]);

const denied: Variant["denied"] = (output) => DENIED.test(output);
const endsRun = ({ type, isTerminal }: Json) => type === "agent_end" && isTerminal !== false;

export class OmpParser extends PiParser {
  /** With a schema, the model is reminded until it yields, and each reminder is a run of its own. */
  #owesResult: boolean;
  #ranToEnd = false;
  #complaint: string | undefined;

  constructor(report: (report: Report) => void, request: Request) {
    super(report, request, { denied, settles: (event) => !yields(request) && endsRun(event) });
    this.#owesResult = yields(request);
  }

  override event(event: Json): false | void {
    if (CHATTER.has(event.type)) return this.report({ type: "keepalive" });
    if (event.type === "agent_start" || event.type === "agent_end") this.#ranToEnd = endsRun(event);
    if (event.type !== "output_schema_result") return super.event(event);
    this.#owesResult = false;
    this.report({ type: "done", text: JSON.stringify(event.data), output: event.data });
  }

  override stderr(line: string): void {
    this.#complaint = /^Error: (.+)/.exec(line)?.[1] ?? this.#complaint;
    super.stderr(line);
  }

  end(): void {
    if (!this.#owesResult || !this.#ranToEnd) return;
    const message = `The model gave no value that fits the schema: ${this.#complaint ?? "none"}`;
    this.settle({ kind: "schema", message });
  }
}

export class OmpRpcParser extends RpcParser {
  /** The prompt has its result, but a background job will yet wake the model. */
  #waiting = false;
  /** The request, until the first prompt has carried its options. */
  #unsaid: Request | undefined;

  constructor(report: (report: Report) => void, request: Request) {
    super(report, request, { denied, settles: () => false });
    this.#unsaid = request;
  }

  override start(): void {
    // Without this, every delta comes with the whole message so far, twice.
    this.send({ type: "set_event_filter", events: null, messageUpdates: "delta" });
    super.start();
  }

  override prompt(message: Message): void {
    this.#waiting = false;
    const prompt = this.#unsaid ? restate(message.prompt, this.#unsaid) : message.prompt;
    this.#unsaid = undefined;
    super.prompt({ ...message, prompt });
  }

  override event(event: Json): false | void {
    if (CHATTER.has(event.type)) return this.report({ type: "keepalive" });
    if (event.type === "prompt_result") return this.#result(event);
    if (obj(event.data).agentInvoked === false) return this.swallowed();
    if (event.type !== "session_settled") return super.event(event);
    if (this.#waiting) this.settle();
    this.#waiting = false;
  }

  #result({ status, error, agentInvoked, sessionSettled }: Json): void {
    const { message, httpStatus } = obj(error);
    if (status === "error") this.settle(failure(str(message), num(httpStatus)));
    else if (agentInvoked === false) this.swallowed();
    else if (status === "aborted") this.settle(CANCELLED);
    else if (sessionSettled === false) this.#waiting = true;
    else this.settle();
  }
}
