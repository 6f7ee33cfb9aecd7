// Copilot over ACP, which on request also passes on the events that a one-off run prints. ACP's own
// updates hide errors, retries and finish reasons, but unlike those events are never cut or dropped.
import type { Host, Json, LiveParser, Message, Report, Request } from "../definition.ts";
import { choosePermission, contentBlocks, stopError, toolOutput } from "../protocols/acp.ts";
import { JsonRpc } from "../protocols/json_rpc.ts";
import { failure } from "../shared/failure.ts";
import { obj, str } from "../shared/json.ts";
import type { RunError } from "../types.ts";
import { CopilotParser } from "./events.ts";
import { serves } from "./live.ts";

const VENDOR = "github.com/copilot";
const NOTICES = ["session.info", "session.warning", "session.error"];
const EVENTS = [
  ...NOTICES,
  ...["model.call_start", "model.call_finished", "model.call_failure"],
  ...["assistant.message", "assistant.usage", "assistant.turn_retry", "assistant.turn_end"],
  ...["tool.execution_start", "tool.execution_complete"],
];
/** How a notice begins that Copilot passes off as the model's text. */
const LABEL = /^\s*(Info|Warning|Error): /;
/** Over ACP a denial ends the turn, where a one-off run lets the model go on. */
const GO_ON: Message = { prompt: "That call is not permitted. Go on without it.", images: [] };

export class AcpParser implements LiveParser {
  readonly #report: (report: Report) => void;
  readonly #request: Request;
  readonly #host: Host;
  readonly #rpc: JsonRpc;
  #sessionId: string | undefined;
  #turn: CopilotParser | undefined;
  #isModelWriting = false;
  #endsAtDenial = false;
  #isInterrupted = false;
  #notice: string | undefined;
  /** The type of an event that came without its data, as one of over 32 KiB does. */
  #omitted: unknown;

  constructor(report: (report: Report) => void, request: Request, host: Host) {
    this.#report = report;
    this.#request = request;
    this.#host = host;
    this.#rpc = new JsonRpc(report, {
      notification: (method, params) => this.#notification(method, params),
      request: (method, params) => {
        if (method !== "session/request_permission") return;
        this.#endsAtDenial = true;
        return choosePermission(params, "reject_once");
      },
    });
  }

  start(): void {
    const clientCapabilities = { _meta: { [VENDOR]: { events: EVENTS } } };
    this.#rpc.call("initialize", { protocolVersion: 1, clientCapabilities }, () => this.#open());
  }

  prompt(message: Message): void {
    this.#turn = new CopilotParser(this.#report, this.#request, this.#host);
    this.#isInterrupted = false;
    this.#report({ type: "session", id: this.#sessionId });
    this.#ask(message);
  }

  interrupt(): void {
    this.#isInterrupted = true;
    this.#rpc.notify("session/cancel", { sessionId: this.#sessionId });
  }

  reset(): void {
    // A new session would load the hooks that the project has gained since the last.
    if (!serves(this.#request, this.#host)) {
      return this.#report({ type: "fatal", error: failure("The project's settings have changed") });
    }
    this.#rpc.call("session/close", { sessionId: this.#sessionId }, () => this.#open());
  }

  event(event: Json): false | void {
    return this.#rpc.receive(event);
  }

  #ask(message: Message): void {
    this.#isModelWriting = this.#endsAtDenial = false;
    this.#rpc.call(
      "session/prompt",
      { sessionId: this.#sessionId, prompt: contentBlocks(message) },
      ({ stopReason }) => {
        if (this.#endsAtDenial && !this.#isInterrupted) this.#ask(GO_ON);
        else this.#finish(stopError(stopReason));
      },
      (error) => this.#finish(failure(str(error.message))),
    );
  }

  #finish(error: RunError | undefined): void {
    const turn = this.#turn;
    this.#turn = undefined;
    turn?.finish(error);
  }

  #open(): void {
    const { cwd, resume } = this.#request;
    const params = { cwd, mcpServers: [], sessionId: resume };
    this.#rpc.call(resume ? "session/load" : "session/new", params, ({ sessionId }) => {
      this.#sessionId = resume ?? str(sessionId);
      this.#report({ type: "ready" });
    });
  }

  #notification(method: string, params: Json): void {
    const turn = this.#turn;
    // A session that is loaded repeats its history first.
    if (!turn || params.sessionId !== this.#sessionId) this.#report({ type: "keepalive" });
    else if (method === `${VENDOR}/sessionEvent`) this.#sessionEvent(turn, params);
    else this.#update(turn, obj(params.update));
  }

  #sessionEvent(turn: CopilotParser, event: Json): void {
    const type = str(event.type) ?? "";
    if (type.startsWith("model.call_")) this.#isModelWriting = type === "model.call_start";
    if (type === "model.call_start") this.#endsAtDenial = false;
    if (NOTICES.includes(type)) this.#notice = str(obj(event.data).message);
    if (event.dataOmitted && type.startsWith("tool.")) this.#omitted = type;
    else turn.event(event);
  }

  #update(turn: CopilotParser, update: Json): void {
    const { sessionUpdate: kind, toolCallId, status } = update;
    const deltaContent = str(obj(update.content).text) ?? "";
    if (kind === "agent_message_chunk" && !this.#isNotice(deltaContent)) {
      turn.event({ type: "assistant.message_delta", data: { deltaContent } });
    } else if (kind === "agent_thought_chunk") {
      turn.event({ type: "assistant.reasoning_delta", data: { deltaContent } });
    } else if (kind === "tool_call" && this.#omitted === "tool.execution_start") {
      this.#fillIn(turn, { toolCallId, toolName: update.title, arguments: update.rawInput });
    } else if (
      (status === "completed" || status === "failed") && this.#omitted === "tool.execution_complete"
    ) {
      const output = obj(update.rawOutput);
      const result = { content: output.content ?? toolOutput(update) };
      const success = status === "completed";
      this.#fillIn(turn, { toolCallId, success, result, error: success ? undefined : output });
    } else this.#report({ type: "keepalive" });
  }

  #fillIn(turn: CopilotParser, data: Json): void {
    turn.event({ type: this.#omitted, data });
    this.#omitted = undefined;
  }

  #isNotice(text: string): boolean {
    const notice = this.#notice;
    this.#notice = undefined;
    if (!LABEL.test(text)) return false;
    return !this.#isModelWriting || notice !== undefined && text.includes(notice);
  }
}
