// One Grok process over ACP: its handshake, the session in hand and its requests to us.
import type { Host, Json, LiveParser, Message, Report, Request } from "../definition.ts";
import { choosePermission, contentBlocks } from "../protocols/acp.ts";
import { JsonRpc } from "../protocols/json_rpc.ts";
import { obj } from "../shared/json.ts";
import { AcpSession } from "./acp_session.ts";
import { Handshake } from "./handshake.ts";
import { instructionsFor } from "./instructions.ts";
import { hookVerdict, sessionLimits } from "./modes.ts";
import { shield } from "./prompt.ts";
import { mcpWarning, offered } from "./reports.ts";
import { additions, lacking, withReminder } from "./system.ts";

export class AcpParser implements LiveParser {
  readonly #report: (report: Report) => void;
  readonly #request: Request;
  readonly #host: Host;
  readonly #rpc: JsonRpc;
  readonly #failedServers = new Set<unknown>();
  #session: AcpSession | undefined;
  /** What the system prompt could not take, for the first prompt to bring. */
  #reminder: string[] = [];
  #prompts = 0;

  constructor(report: (report: Report) => void, request: Request, host: Host) {
    this.#report = report;
    this.#request = request;
    this.#host = host;
    this.#rpc = new JsonRpc(report, {
      notification: (method, params) => this.#notification(method, params),
      request: (method, params) => this.#answer(method, params),
    });
  }

  start(): void {
    this.#handshake().start();
  }

  reset(): void {
    this.#rpc.call("session/close", { sessionId: this.#session?.id });
    this.#session = undefined;
    this.#handshake().open();
  }

  prompt({ prompt, images }: Message): void {
    const request = this.#request;
    const text = shield(withReminder(prompt, this.#reminder.splice(0)), request, this.#host);
    this.#prompts += 1;
    const blocks = contentBlocks({ prompt: text, images });
    this.#session?.prompt(`${request.nonce}-${this.#prompts}`, blocks, request.schema);
  }

  interrupt(): void {
    this.#session?.interrupt();
  }

  discard(done: () => void): void {
    if (this.#request.resume) return done();
    const params = { sessionId: this.#session?.id, cwd: this.#request.cwd };
    this.#rpc.call("_x.ai/session/delete", params, done, done);
  }

  event(event: Json): false | void {
    return this.#rpc.receive(event);
  }

  #handshake(): Handshake {
    const [request, host, report] = [this.#request, this.#host, this.#report];
    const texts = additions(instructionsFor(request, host), request);
    const lacked = lacking(texts, request, host);
    const rules = request.resume ? undefined : texts.join("\n\n") || undefined;
    return new Handshake(this.#rpc, {
      request,
      meta: { ...sessionLimits(request.mode), rules },
      opened: (id) => {
        this.#session = new AcpSession(id, { rpc: this.#rpc, report, host });
        report({ type: "session", id });
      },
      ready: (switched) => {
        this.#reminder = switched || request.resume ? lacked : [];
        report({ type: "ready" });
      },
      failed: (error) => report({ type: "fatal", error }),
    });
  }

  /** Answers as the headless command does, where nobody is there to ask. */
  #answer(method: string, params: Json): Json | undefined {
    const { mode } = this.#request;
    switch (method) {
      case "session/request_permission":
        return choosePermission(params, mode === "agent" ? "allow_once" : "reject_once");
      case "_x.ai/hooks/run":
        return hookVerdict(mode, params);
      case "_x.ai/ask_user_question":
        return { outcome: "cancelled" };
      case "_x.ai/exit_plan_mode":
        return { outcome: "approved" };
    }
  }

  #notification(method: string, params: Json): void {
    const { sessionUpdate, _meta } = obj(params.update);
    if (sessionUpdate === "available_commands_update") this.#report(offered(obj(_meta).tools));
    if (method === "_x.ai/mcp/server_status") this.#serverStatus(params);
    if (this.#session) this.#session.notification(method, params);
    else this.#report({ type: "keepalive" });
  }

  #serverStatus({ name, status }: Json): void {
    const isNews = status === "unavailable" && !this.#failedServers.has(name);
    // A restricted mode uses no server.
    if (!isNews || this.#request.mode !== "agent") return;
    this.#failedServers.add(name);
    this.#report(mcpWarning(name));
  }
}
