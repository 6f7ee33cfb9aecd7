import type { Json, LiveParser, Message, Report, Request } from "../definition.ts";
import { str, strings } from "../shared/json.ts";
import { Control } from "./control.ts";
import { ClaudeParser } from "./events.ts";
import { initialize, userMessage } from "./input.ts";
import { Meter } from "./meter.ts";

/** The states in which a prompt has left the CLI's queue without a turn. */
const DROPPED: readonly unknown[] = ["cancelled", "discarded", "refused"];

/**
 * Speaks to a process that serves many prompts. The CLI also begins turns by itself, when a
 * background task ends, so a turn is a prompt's only once the CLI has quoted that prompt's id.
 */
export class ClaudeLiveParser extends ClaudeParser implements LiveParser {
  readonly #request: Request;
  readonly #control = new Control(this.report, {
    elicitation: ({ mcp_server_name, message }, reply) => {
      reply({ action: "decline" });
      const what = `a question from the MCP server "${str(mcp_server_name)}"`;
      this.report({ type: "warning", message: `Declined ${what}: ${str(message)}` });
    },
  });
  #turn: "none" | "prompted" | "unprompted" = "none";
  #prompts = 0;
  /** How the id ends of a prompt that is written and not yet taken up. */
  #waiting?: string;
  /** Whether the CLI quotes ids. With an older one, the next turn has to pass for the prompt's. */
  #quotesIds = false;

  constructor(report: (report: Report) => void, request: Request) {
    super(report, request.resume !== undefined);
    this.#request = request;
  }

  start(): void {
    this.#control.call(initialize(this.#request), () => this.report({ type: "ready" }));
  }

  prompt(message: Message): void {
    this.#prompts++;
    this.meter = new Meter();
    // The CLI ignores an id that its session has seen, hence the random start. Only the count at
    // the end is compared, and so a recording can be replayed.
    this.#waiting = String(this.#prompts).padStart(12, "0");
    const uuid = crypto.randomUUID().slice(0, -12) + this.#waiting;
    this.report({ type: "send", value: { ...userMessage(message), uuid } });
  }

  override event(event: Json): false | void {
    switch (event.type) {
      case "control_request":
        return this.#control.takeRequest(event);
      case "control_response":
        return this.#control.takeResponse(event);
      case "command_lifecycle":
        return this.#lifecycle(event);
    }
    if (this.#waiting) {
      const ids = [event.user_message_uuid, ...strings(event.user_message_uuids)];
      if (ids.some((id) => this.#isWaiting(id))) this.#takeUp();
    }
    if (event.user_message_uuid) this.#quotesIds = true;
    return super.event(event);
  }

  protected beginTurn(): void {
    if (this.#turn !== "none") return;
    if (this.#waiting && !this.#quotesIds) return this.#takeUp();
    this.#turn = "unprompted";
    this.report({ type: "unprompted" });
  }

  protected endTurn(done: Extract<Report, { type: "done" }>): void {
    // A turn that fails in its set-up has a result and no beginning.
    if (this.#turn === "none") this.#waiting = undefined;
    this.#turn = "none";
    this.answer.close();
    if (!this.tellsIdle) this.tasks.settle();
    this.report(done);
  }

  #isWaiting(id: unknown): boolean {
    return this.#waiting !== undefined && str(id)?.endsWith(`-${this.#waiting}`) === true;
  }

  #takeUp(): void {
    if (this.#turn === "unprompted") {
      this.answer.close();
      this.report({ type: "prompted" });
    }
    // A turn of the CLI's own may have come between the prompt and this.
    this.meter = new Meter();
    this.#turn = "prompted";
    this.#waiting = undefined;
  }

  #lifecycle({ command_uuid, state }: Json): void {
    this.report({ type: "keepalive" });
    if (!this.#isWaiting(command_uuid)) return;
    if (state === "started" && this.#turn === "none") this.#takeUp();
    if (!DROPPED.includes(state)) return;
    const message = `The CLI did not take the prompt: it was ${str(state)}`;
    this.report({ type: "fatal", error: { kind: "failed", message } });
  }
}
