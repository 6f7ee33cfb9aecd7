// Opens a session over ACP, as Grok's headless command does.
import type { Json, Request } from "../definition.ts";
import type { JsonRpc, ReplyHandler } from "../protocols/json_rpc.ts";
import { obj, objects, str } from "../shared/json.ts";
import type { RunError } from "../types.ts";
import { rpcError } from "./reports.ts";

/** The ways to sign in that open no browser. */
const SILENT_LOGINS = ["cached_token", "xai.api_key"];
const STARTUP_HINTS = { nonInteractive: true, skipGitStatus: true, skipProjectLayout: true };

export interface HandshakeOptions {
  request: Request;
  /** Grok's own settings for the session. */
  meta: Json;
  /** Takes the session's id as soon as there is one. */
  opened(id: string): void;
  /** `switched` says that the model was changed, which resets the system prompt. */
  ready(switched: boolean): void;
  failed(error: RunError): void;
}

export class Handshake {
  readonly #rpc: JsonRpc;
  readonly #options: HandshakeOptions;
  #sessionId = "";
  #switched = false;

  constructor(rpc: JsonRpc, options: HandshakeOptions) {
    this.#rpc = rpc;
    this.#options = options;
  }

  start(): void {
    const _meta = { startupHints: STARTUP_HINTS };
    const params = { protocolVersion: 1, clientCapabilities: {}, _meta };
    this.#call("initialize", params, (reply) => this.#signIn(reply));
  }

  #signIn({ authMethods, _meta }: Json): void {
    const offered = objects(authMethods).map(({ id }) => id);
    const methodId = [str(obj(_meta).defaultAuthMethodId) ?? "", ...SILENT_LOGINS]
      .find((id) => SILENT_LOGINS.includes(id) && offered.includes(id));
    if (!methodId) return this.#options.failed({ kind: "auth", message: "Not signed in" });
    this.#call("authenticate", { methodId, _meta: { headless: true } }, () => this.open());
  }

  /** The part that each session needs again. */
  open(): void {
    const { request: { cwd, resume }, meta } = this.#options;
    const sessionId = resume?.toLowerCase();
    const _meta = { ...meta, ...resume ? { noReplay: true } : { sessionKind: "headless" } };
    const params = { sessionId, cwd, mcpServers: [], _meta };
    this.#call(resume ? "session/load" : "session/new", params, (reply) => {
      this.#sessionId = sessionId ?? str(reply.sessionId) ?? "";
      this.#options.opened(this.#sessionId);
      this.#chooseModel(reply);
    });
  }

  /** Grok falls back on its default for a --model that it does not know. */
  #chooseModel(session: Json): void {
    const { model } = this.#options.request;
    const { currentModelId, availableModels } = obj(session.models);
    const isMeant = (name: unknown) => str(name)?.toLowerCase() === model?.toLowerCase();
    const models = objects(availableModels);
    const listed = models.find(({ modelId }) => isMeant(modelId)) ??
      models.find(({ name }) => isMeant(name));
    const id = str(listed?.modelId) ?? model;
    if (!model || id === currentModelId) return this.#chooseEffort(session);
    this.#switched = true;
    this.#set("model", id!, (reply) => this.#chooseEffort(reply));
  }

  #chooseEffort({ configOptions }: Json): void {
    const { request: { effort }, ready } = this.#options;
    const isOffered = objects(configOptions).some(({ id }) => id === "reasoning_effort");
    if (!effort || !isOffered) return ready(this.#switched);
    this.#set("reasoning_effort", effort, () => ready(this.#switched));
  }

  #set(configId: "model" | "reasoning_effort", value: string, then: ReplyHandler): void {
    const params = { sessionId: this.#sessionId, configId, value };
    this.#rpc.call("session/set_config_option", params, then, (error) => {
      const message = `Cannot set ${configId} to "${value}": ${rpcError(error).message}`;
      this.#options.failed({ kind: configId === "model" ? "model" : "arguments", message });
    });
  }

  #call(method: string, params: Json, then: ReplyHandler): void {
    this.#rpc.call(method, params, then, (error) => this.#options.failed(rpcError(error)));
  }
}
