import type { Host, Json, LiveParser, Message, Report, Request } from "../definition.ts";
import { objects, str, strings } from "../shared/json.ts";
import { Control } from "./control.ts";
import { ClaudeParser } from "./events.ts";
import { CLEAR, initialize, userMessage } from "./input.ts";
import { Interruption } from "./interruption.ts";
import { Meter } from "./meter.ts";
import { blankTranscripts } from "./sessions.ts";

/** The states in which a prompt has left the CLI's queue without a turn. */
const DROPPED: readonly unknown[] = ["cancelled", "discarded", "refused"];

/**
 * Speaks to a process that serves many prompts. The CLI also begins turns by itself, when a
 * background task ends, so a turn is a prompt's only once the CLI has quoted that prompt's id.
 */
export class ClaudeLiveParser extends ClaudeParser implements LiveParser {
  readonly #request: Request;
  readonly #host: Host;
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
  /** Whether the CLI says that it has work in hand. */
  #busy = false;
  /** The background tasks that ran before the last prompt. */
  #earlierTasks: readonly string[] = [];
  #interruption?: Interruption;
  #session?: string;
  #clearIsTaken = false;
  #clearing = false;
  /** The session that /clear began, until it gets a prompt. */
  #blank?: string;

  constructor(report: (report: Report) => void, request: Request, host: Host) {
    super(report, request.resume !== undefined);
    this.#request = request;
    this.#host = host;
  }

  start(): void {
    this.#control.call(initialize(this.#request), (response) => {
      this.#noteCommands(response);
      this.report({ type: "ready" });
    });
  }

  prompt(message: Message): void {
    this.#prompts++;
    this.#blank = undefined;
    this.#earlierTasks = this.tasks.ids;
    this.meter = new Meter();
    // The CLI ignores an id that its session has seen, hence the random start. Only the count at
    // the end is compared, and so a recording can be replayed.
    this.#waiting = String(this.#prompts).padStart(12, "0");
    const uuid = crypto.randomUUID().slice(0, -12) + this.#waiting;
    this.report({ type: "send", value: { ...userMessage(message), uuid } });
  }

  interrupt(): void {
    this.#interruption = new Interruption(this.#control, this.tasks, this.#earlierTasks);
    this.#interruption.stopTurn();
    this.#interruption.stopTasks();
  }

  /** A command of the user's that is named clear would go to the model in place of the CLI's. */
  get reset(): (() => void) | undefined {
    if (this.#clearIsTaken) return undefined;
    return () => {
      this.#clearing = true;
      this.report({ type: "send", value: CLEAR });
    };
  }

  leftovers(): string[] {
    if (this.#blank === undefined || this.#request.ephemeral) return [];
    return blankTranscripts(this.#blank, this.#request.cwd, this.#host);
  }

  override event(event: Json): false | void {
    const known = this.#read(event);
    if (this.#interruption) this.#settle(this.#interruption);
    return known;
  }

  #read(event: Json): false | void {
    switch (event.type) {
      case "control_request":
        return this.#control.takeRequest(event);
      case "control_response":
        return this.#control.takeResponse(event);
      case "command_lifecycle":
        return this.#lifecycle(event);
    }
    if (event.subtype === "session_state_changed") this.#busy = event.state !== "idle";
    if (event.subtype === "commands_changed") this.#noteCommands(event);
    if (this.#clearing) return event.type === "result" ? this.#cleared(event) : undefined;
    if (event.type === "result") this.#session = str(event.session_id);
    if (this.#waiting) {
      const ids = [event.user_message_uuid, ...strings(event.user_message_uuids)];
      if (ids.some((id) => this.#isWaiting(id))) this.#takeUp();
    }
    // A resumed session tells itself of the tasks that it lost, in a turn ahead of our first.
    if (event.user_message_uuid || event.reason === "unfinished_at_resume") this.#quotesIds = true;
    return super.event(event);
  }

  protected beginTurn(): void {
    if (this.#turn !== "none") return;
    if (this.#waiting && !this.#quotesIds) return this.#takeUp();
    this.#turn = "unprompted";
    // A task that ended just before it was stopped can still wake the model.
    if (this.#interruption) this.#interruption.stopTurn();
    else this.report({ type: "unprompted" });
  }

  protected endTurn(done: Extract<Report, { type: "done" }>): void {
    // A turn that fails in its set-up has a result and no beginning.
    if (this.#turn === "none") this.#waiting = undefined;
    this.#turn = "none";
    this.answer.close();
    if (!this.tellsIdle) this.tasks.settle();
    if (!this.#interruption) this.report(done);
  }

  /** Ends an interruption once the CLI has nothing left of the stopped turn. */
  #settle(interruption: Interruption): void {
    interruption.stopTasks();
    if (!interruption.isSettled || this.#turn !== "none" || this.#waiting || this.#busy) return;
    this.#interruption = undefined;
    this.tableIsMixed = interruption.hadSubagents;
    this.tasks.settle();
    this.report({ type: "done", error: { kind: "incomplete", message: "The turn was stopped" } });
  }

  #noteCommands({ commands }: Json): void {
    this.#clearIsTaken = objects(commands).some(({ name, builtin }) =>
      name === "clear" && !builtin
    );
  }

  /** Only a new id shows that the command ran. */
  #cleared({ session_id, is_error }: Json): void {
    const id = str(session_id);
    if (is_error === true || id === undefined || id === this.#session) {
      const message = "The CLI did not begin a new session";
      return this.report({ type: "fatal", error: { kind: "failed", message } });
    }
    this.#clearing = false;
    this.#blank = id;
    this.report({ type: "ready" });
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
    this.#quotesIds = true;
    if (state === "started" && this.#turn === "none") this.#takeUp();
    if (!DROPPED.includes(state)) return;
    this.#waiting = undefined;
    if (this.#interruption) return;
    const message = `The CLI did not take the prompt: it was ${str(state)}`;
    this.report({ type: "fatal", error: { kind: "failed", message } });
  }
}
