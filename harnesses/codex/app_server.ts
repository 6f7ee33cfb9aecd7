// The handshake of `codex app-server`, which opens one thread before the first prompt.
import type { Host, Json, LiveParser, Message, Report, Request } from "../definition.ts";
import { JsonRpc } from "../protocols/json_rpc.ts";
import { obj, objects, str } from "../shared/json.ts";
import { wrongSandbox } from "./errors.ts";
import { hooksDir } from "./git.ts";
import { profileName } from "./permissions.ts";
import { Thread } from "./thread.ts";

/** exec reads a key from this variable, and app-server has to be handed it. */
export const KEY_VARIABLE = "CODEX_API_KEY";
/** The setting that says where a login is kept, and its value for nowhere. */
export const LOGIN_STORE = ["cli_auth_credentials_store", "ephemeral"] as const;

/** Notifications that say nothing about the turn, and that Codex is asked not to send. */
const UNWANTED = [
  "account/rateLimits/updated",
  "rawResponseItem/completed",
  "remoteControl/status/changed",
  "thread/readState/changed",
  "thread/started",
  "thread/status/changed",
  "turn/diff/updated",
];

/** Advice that Codex gives at every start, about something that works as it is. */
const HARMLESS = /will use the bundled bubblewrap/;

export class AppServer implements LiveParser {
  readonly #report: (report: Report) => void;
  readonly #request: Request;
  readonly #host: Host;
  readonly #rpc: JsonRpc;
  /** The MCP servers that are starting, by name. */
  readonly #starting = new Set<unknown>();
  #thread: Thread | undefined;
  /** Whether all that keeps `ready` back is those servers. */
  #awaitsServers = false;

  constructor(report: (report: Report) => void, request: Request, host: Host) {
    this.#report = report;
    this.#request = request;
    this.#host = host;
    this.#rpc = new JsonRpc(report, {
      notification: (method, params) => this.#notification(method, params),
      request: (method, params) => this.#decline(method, params),
    });
  }

  start(): void {
    const clientInfo = { name: "agntn_harnesses", version: "1" };
    const capabilities = { experimentalApi: true, optOutNotificationMethods: UNWANTED };
    this.#rpc.call("initialize", { clientInfo, capabilities }, () => {
      this.#rpc.notify("initialized");
      const { mode, cwd } = this.#request;
      const path = mode === "agent" && hooksDir(cwd, this.#host);
      const goOn = () => this.#logIn();
      if (path) this.#rpc.call("fs/createDirectory", { path }, goOn, goOn);
      else goOn();
    });
  }

  prompt(message: Message): void {
    this.#thread?.prompt(message);
  }

  interrupt(): void {
    this.#thread?.interrupt();
  }

  reset(): void {
    this.#rpc.call("thread/unsubscribe", { threadId: this.#thread?.id });
    this.#thread = undefined;
    this.#starting.clear();
    this.#open();
  }

  discard(done: () => void): void {
    if (this.#request.resume !== undefined || this.#request.ephemeral) return done();
    this.#rpc.call("thread/delete", { threadId: this.#thread?.id }, done, done);
  }

  stderr(line: string): void {
    this.#thread?.stderr(line);
  }

  event(message: Json): false | void {
    return this.#rpc.receive(message);
  }

  /** Managed settings outrank ours, and a key that was saved would replace the user's login. */
  #logIn(): void {
    const apiKey = this.#host.env(KEY_VARIABLE)?.trim();
    if (!apiKey) return this.#open();
    const [setting, nowhere] = LOGIN_STORE;
    this.#rpc.call("config/read", {}, ({ config }) => {
      if (obj(config)[setting] === nowhere) {
        return this.#rpc.call(
          "account/login/start",
          { type: "apiKey", apiKey },
          () => this.#open(),
        );
      }
      const message =
        `Codex would save ${KEY_VARIABLE}, since ${setting} is fixed; unset the variable`;
      this.#report({ type: "fatal", error: { kind: "auth", message } });
    });
  }

  #open(): void {
    const { resume, model, system, ephemeral } = this.#request;
    const thread = { model, developerInstructions: system, approvalPolicy: "never" };
    if (resume !== undefined) return this.#resume({ ...thread, threadId: resume });
    // Given a `cwd`, Codex would save the project as trusted. It is the process's own already.
    // Raw events give a request's usage before its tool calls have ended.
    const params = { ...thread, ephemeral, experimentalRawEvents: true };
    this.#rpc.call("thread/start", params, (result) => this.#opened(result));
  }

  /** A thread's saved folder and permissions outrank the command line's, so these are named again. */
  #resume(thread: Json): void {
    const { mode, cwd } = this.#request;
    const permissions = profileName(this.#request);
    this.#rpc.call("permissionProfile/list", {}, ({ data }) => {
      const access = objects(data).some(({ id }) => id === permissions)
        ? { permissions }
        : { sandbox: mode === "readOnly" ? "read-only" : "workspace-write" };
      const params = { ...thread, ...access, cwd, excludeTurns: true };
      this.#rpc.call("thread/resume", params, (result) => this.#opened(result));
    });
  }

  #opened({ thread, sandbox }: Json): void {
    const request = this.#request;
    const kind = str(obj(sandbox).type);
    if ((request.mode === "readOnly") !== (kind === "readOnly")) {
      return this.#report({ type: "fatal", error: wrongSandbox(request, kind) });
    }
    const id = str(obj(thread).id);
    const report = (report: Report) => this.#pass(report);
    this.#thread = new Thread(id, { report, rpc: this.#rpc, request });
    this.#report({ type: "session", id });

    const ready = () => this.#becomeReady();
    if (request.resume !== undefined && request.system !== undefined) {
      // A resumed thread keeps the instructions that it began with, so new ones go in as a message.
      const content = [{ type: "input_text", text: request.system }];
      const items = [{ type: "message", role: "developer", content }];
      this.#rpc.call("thread/inject_items", { threadId: id, items }, ready);
    } else if (request.use === "oneOff") {
      ready();
    } else {
      // An item of no known type never reaches the model, but makes Codex build and save the
      // thread's context now, which is a fifth of a first turn.
      const items = [{ type: "other" }];
      this.#rpc.call("thread/inject_items", { threadId: id, items }, ready, ready);
    }
  }

  /** A one-off run leaves the wait for MCP servers to Codex, as exec does. */
  #becomeReady(): void {
    this.#awaitsServers = this.#request.use !== "oneOff" && this.#starting.size > 0;
    if (!this.#awaitsServers) this.#report({ type: "ready" });
  }

  #pass(report: Report): void {
    for (const name of report.type === "done" ? this.#starting : []) {
      this.#warn(`The MCP server ${name} had not started, so the model was without its tools`);
    }
    this.#report(report);
  }

  #warn(message: string): void {
    this.#report({ type: "warning", message });
  }

  #decline(method: string, { serverName }: Json): Json | undefined {
    if (method !== "mcpServer/elicitation/request") return;
    this.#warn(`The MCP server ${str(serverName)} asked for input, which was declined`);
    return { action: "decline", content: null };
  }

  #serverStatus({ name, status, error }: Json): void {
    if (status === "starting") return void this.#starting.add(name);
    this.#starting.delete(name);
    if (status === "failed") this.#warn(str(error) ?? `The MCP server ${name} failed to start`);
    if (this.#awaitsServers) this.#becomeReady();
  }

  #notification(method: string, params: Json): false | void {
    const own = this.#thread?.id;
    const isSubagents = own !== undefined && (params.threadId ?? own) !== own;
    switch (method) {
      case "mcpServer/startupStatus/updated":
        return !isSubagents && this.#serverStatus(params);
      case "warning":
      case "configWarning":
      case "deprecationNotice": {
        const message = str(params.message ?? params.summary) ?? method;
        return HARMLESS.test(message) ? false : this.#warn(message);
      }
      default:
        return this.#thread !== undefined && this.#thread.notification(method, params);
    }
  }
}
