// Speaks plain ACP to an agent that we know nothing else about.
import type { Json, LiveParser, Message, Report, Request } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { num, obj, objects, str } from "../shared/json.ts";
import type { RunError } from "../types.ts";
import { choosePermission, contentBlocks, stopError } from "./acp.ts";
import { AcpUpdates } from "./acp_updates.ts";
import { JsonRpc, type ReplyHandler } from "./json_rpc.ts";

const PROTOCOL_VERSION = 1;
const AUTH_REQUIRED = -32000;

interface Setting {
  option: "model" | "effort";
  /** The protocol's name for this kind of setting. */
  category: string;
  kind: RunError["kind"];
}

/** The model goes first, since it decides which efforts there are. */
const SETTINGS: readonly Setting[] = [
  { option: "model", category: "model", kind: "model" },
  { option: "effort", category: "thought_level", kind: "arguments" },
];

function errorOf({ code, message, data }: Json): RunError {
  const detail = str(data) ?? str(obj(data).message) ?? str(obj(data).details);
  const error = failure([str(message), detail].filter(Boolean).join(": "));
  return code === AUTH_REQUIRED ? { ...error, kind: "auth" } : error;
}

/** A setting's choices may stand in groups. */
function choicesOf({ options }: Json): Json[] {
  return objects(options).flatMap((choice) => choice.options ? choicesOf(choice) : [choice]);
}

export class AcpAgentParser implements LiveParser {
  readonly #report: (report: Report) => void;
  readonly #request: Request;
  readonly #rpc: JsonRpc;
  #capabilities: Json = {};
  #sessionId: string | undefined;
  /** The turn in hand. What comes outside one, such as a loaded session's history, is dropped. */
  #turn: AcpUpdates | undefined;
  #isCancelled = false;
  #isFirstTurn: boolean;

  constructor(report: (report: Report) => void, request: Request) {
    this.#report = report;
    this.#request = request;
    this.#isFirstTurn = !request.resume;
    this.#rpc = new JsonRpc(report, {
      notification: (method, params) => this.#notification(method, params),
      request: (method, params) => this.#answer(method, params),
    });
  }

  start(): void {
    const params = { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} };
    this.#call("initialize", params, ({ protocolVersion, agentCapabilities }) => {
      this.#capabilities = obj(agentCapabilities);
      if (protocolVersion === PROTOCOL_VERSION) return this.#open();
      this.#fail("failed", `The agent speaks ACP ${protocolVersion}, not ${PROTOCOL_VERSION}`);
    });
  }

  prompt(message: Message): void {
    if (message.images.length > 0 && obj(this.#capabilities.promptCapabilities).image !== true) {
      const error: RunError = { kind: "arguments", message: "The agent takes no images" };
      return this.#report({ type: "done", error });
    }
    this.#turn = new AcpUpdates(this.#report);
    this.#isCancelled = false;
    this.#rpc.call(
      "session/prompt",
      { sessionId: this.#sessionId, prompt: contentBlocks(message) },
      ({ stopReason, usage }) => this.#finish(stopError(stopReason), obj(usage)),
      (error) => this.#finish(errorOf(error), {}),
    );
  }

  interrupt(): void {
    if (!this.#turn) return this.#report({ type: "done", error: stopError("cancelled") });
    this.#isCancelled = true;
    this.#rpc.notify("session/cancel", { sessionId: this.#sessionId });
  }

  discard(done: () => void): void {
    const canDelete = obj(this.#capabilities.sessionCapabilities).delete;
    if (this.#request.resume || !canDelete) return done();
    this.#rpc.call("session/delete", { sessionId: this.#sessionId }, done, done);
  }

  event(event: Json): false | void {
    return this.#rpc.receive(event);
  }

  #open(): void {
    const { cwd, resume } = this.#request;
    const { loadSession, sessionCapabilities } = this.#capabilities;
    let method = "session/new";
    if (resume && obj(sessionCapabilities).resume) method = "session/resume";
    else if (resume && loadSession) method = "session/load";
    else if (resume) return this.#fail("arguments", "The agent cannot resume a session");
    this.#call(method, { sessionId: resume, cwd, mcpServers: [] }, (session) => {
      this.#sessionId = resume ?? str(session.sessionId);
      this.#report({ type: "session", id: this.#sessionId });
      this.#configure(SETTINGS.filter(({ option }) => this.#request[option]), session);
    });
  }

  #configure([setting, ...rest]: readonly Setting[], { configOptions }: Json): void {
    if (!setting) return this.#report({ type: "ready" });
    const { option, category, kind } = setting;
    const wanted = this.#request[option];
    const config = objects(configOptions).find((config) => config.category === category);
    if (!config) return this.#fail("arguments", `The agent has no setting for the ${option}`);
    const choices = choicesOf(config);
    const choice = choices.find(({ value }) => value === wanted) ??
      choices.find(({ name }) => name === wanted);
    if (!choice) {
      const known = choices.map(({ value }) => value).join(", ");
      return this.#fail(kind, `The agent has no ${option} "${wanted}": use one of ${known}`);
    }
    const params = { sessionId: this.#sessionId, configId: config.id, value: choice.value };
    this.#call("session/set_config_option", params, (reply) => this.#configure(rest, reply));
  }

  #notification(method: string, { sessionId, update }: Json): false | void {
    if (method !== "session/update") return false;
    if (this.#turn && sessionId === this.#sessionId) return this.#turn.take(obj(update));
    this.#report({ type: "keepalive" });
  }

  #answer(method: string, params: Json): Json | undefined {
    if (method !== "session/request_permission") return;
    if (!this.#turn || this.#isCancelled) return { outcome: { outcome: "cancelled" } };
    return choosePermission(params, "allow_once");
  }

  #finish(error: RunError | undefined, counts: Json): void {
    this.#turn?.end();
    this.#turn = undefined;
    // Some agents count by the turn and some by the session, which agree only on the first.
    if (this.#isFirstTurn) {
      const usage = {
        inputTokens: num(counts.inputTokens),
        cachedInputTokens: num(counts.cachedReadTokens),
        outputTokens: num(counts.outputTokens),
      };
      this.#report({ type: "usage", usage });
    }
    this.#isFirstTurn = false;
    this.#report({ type: "done", error });
  }

  #call(method: string, params: Json, then: ReplyHandler): void {
    const failed = (error: Json) => this.#report({ type: "fatal", error: errorOf(error) });
    this.#rpc.call(method, params, then, failed);
  }

  #fail(kind: RunError["kind"], message: string): void {
    this.#report({ type: "fatal", error: { kind, message } });
  }
}
