// What OMP adds to Pi's events and RPC mode.
import type { Host, Json, Message, Report, Request } from "../definition.ts";
import { PiParser, type Variant } from "../protocols/pi_events.ts";
import { CANCELLED } from "../protocols/pi_message.ts";
import { RpcParser } from "../protocols/pi_rpc.ts";
import { failure } from "../shared/failure.ts";
import { num, obj, str } from "../shared/json.ts";
import { Background, endsRun } from "./background.ts";
import { CANCEL_COMMAND } from "./extension.ts";
import { CHUNKED_PROTOCOL, Frames } from "./frames.ts";
import { restate, yields } from "./prepare.ts";

type Reporter = (report: Report) => void;

const DENIED =
  /^Tool (?:"[^"]*" (?:is blocked by|requires approval)|call denied by|execution was blocked|\S+ not found)/;

/** Frames for a user interface, which say nothing about the turn. */
const CHATTER = new Set<unknown>(["ready", "available_commands_update", "advisor_cost_changed"]);

const variant: Variant = {
  settles: () => false,
  denied: (output) => DENIED.test(output),
  continues: true,
};

export class OmpParser extends PiParser {
  readonly #background: Background;
  /** With a schema, the model is reminded until it yields, and each reminder is a run of its own. */
  readonly #yields: boolean;
  #yielded = false;
  #ranToEnd = false;
  #complaint: string | undefined;

  constructor(report: Reporter, request: Request, host: Host) {
    super(report, request, variant);
    this.#background = new Background(this, { report, request, host });
    this.#yields = yields(request);
  }

  override event(event: Json): false | void {
    if (CHATTER.has(event.type)) return this.report({ type: "keepalive" });
    if (event.type === "agent_start" || event.type === "agent_end") this.#ranToEnd = endsRun(event);
    if (event.type === "output_schema_result") {
      this.#yielded = true;
      return this.report({ type: "done", text: JSON.stringify(event.data), output: event.data });
    }
    const known = super.event(event);
    if (this.#background.rests(event) && !this.#yields) this.settle();
    return known;
  }

  override stderr(line: string): void {
    this.#complaint = /^Error: (.+)/.exec(line)?.[1] ?? this.#complaint;
    super.stderr(line);
  }

  end(): void {
    if (!this.#yields || this.#yielded || !this.#ranToEnd) return;
    // The model may have written the value in its answer, where the runner looks for it.
    if (this.answer) return this.report({ type: "done", text: this.answer, recovered: true });
    const message = `The model gave no value that fits the schema: ${this.#complaint ?? "none"}`;
    this.settle({ kind: "schema", message });
  }
}

export class OmpRpcParser extends RpcParser {
  protected override readonly stoppers: readonly Json[] = [
    { type: "abort_and_restore_queue" },
    { type: "prompt", message: `/${CANCEL_COMMAND}` },
  ];
  readonly #background: Background;
  readonly #frames = new Frames();
  /** What the first prompt must add, until it has. */
  #restate: ((prompt: string) => string) | undefined;

  constructor(report: Reporter, request: Request, host: Host) {
    super(report, request, variant);
    this.#background = new Background(this, { report, request, host });
    this.#restate = (prompt) => restate(prompt, request, host);
  }

  override start(): void {
    // Without this, every delta comes with the whole message so far, twice.
    this.send({ type: "set_event_filter", events: null, messageUpdates: "delta" });
    super.start();
  }

  override prompt(message: Message): void {
    const prompt = this.#restate?.(message.prompt) ?? message.prompt;
    this.#restate = undefined;
    super.prompt({ ...message, prompt });
  }

  override event(event: Json): false | void {
    if (event.type === "ready") this.#negotiate(event.supportedProtocolVersions);
    if (CHATTER.has(event.type)) return this.report({ type: "keepalive" });
    switch (event.type) {
      case "rpc_chunk": {
        const frame = this.#frames.add(event);
        return frame && this.event(frame);
      }
      case "rpc_frame_error": {
        const message = "The CLI left out an event that was too large for it to send";
        return this.report({ type: "fatal", error: { kind: "incomplete", message } });
      }
      case "prompt_result":
        return Number(event.id ?? this.prompts) === this.prompts
          ? this.#result(event)
          : super.event(event);
      case "session_settled":
        return this.queued ? undefined : this.settle();
    }
    const known = super.event(event);
    const rests = this.#background.rests(event);
    // The end of a prompt's run is followed by its result, which may hold an error.
    const hasResult = this.turn !== "own" && endsRun(event);
    if (rests && this.turn && !hasResult) this.settle();
    return known;
  }

  protected override stopped(): void {
    this.#background.stopped();
  }

  #negotiate(versions: unknown): void {
    if (!Array.isArray(versions) || !versions.includes(CHUNKED_PROTOCOL)) return;
    this.send({ type: "negotiate_protocol", protocolVersion: CHUNKED_PROTOCOL });
  }

  #result({ status, error, agentInvoked, sessionSettled }: Json): void {
    // A turn that awaits background work has ended before its result comes.
    if (!this.queued && this.turn !== "ours") return;
    this.takeUp();
    const { message, httpStatus } = obj(error);
    if (status === "error") this.settle(failure(str(message), num(httpStatus)));
    else if (agentInvoked === false) this.swallowed();
    else if (status === "aborted") this.settle(CANCELLED);
    else if (sessionSettled !== false) this.settle();
  }
}
