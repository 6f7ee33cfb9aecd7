// Pi's RPC mode: the same events, with commands on stdin.
import type { Json, LiveParser, Message } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { obj, str } from "../shared/json.ts";
import type { RunError } from "../types.ts";
import { PiParser } from "./pi_events.ts";
import { CANCELLED, swallowedError } from "./pi_message.ts";

/** The requests that hold an extension until they are answered. */
const DIALOGS = new Set<unknown>(["select", "confirm", "input", "editor"]);

/** How the ids of the commands that stop a turn begin. */
const STOP = "stop-";

export class RpcParser extends PiParser implements LiveParser {
  protected override turn: PiParser["turn"] = undefined;
  /** The number of the latest prompt, which is its id. */
  protected prompts = 0;
  /** What an extension last showed the user since the prompt. */
  #notice: string | undefined;
  /** Whether the CLI has yet to accept the latest prompt. Until then, an abort would miss it. */
  #unaccepted = false;
  #stopping = false;
  /** The commands that stop a turn, each sent when the one before has its response. */
  protected readonly stoppers: readonly Json[] = [{ type: "clear_queue" }, { type: "abort" }];

  start(): void {
    this.send({ type: "get_session_stats" });
  }

  prompt({ prompt, images }: Message): void {
    this.queued = true;
    this.#unaccepted = true;
    this.#notice = undefined;
    this.send({
      id: String(++this.prompts),
      type: "prompt",
      message: prompt,
      images: images.map(({ mediaType, base64 }) => ({
        type: "image",
        mimeType: mediaType,
        data: base64,
      })),
      // The CLI may have just begun a turn of its own, and would refuse a prompt without this.
      streamingBehavior: "followUp",
    });
  }

  interrupt(): void {
    this.#stopping = true;
    // Whatever runs until the CLI is idle is part of what is being stopped.
    this.turn = "ours";
    if (!this.#unaccepted) this.#stop(0);
  }

  override event(event: Json): false | void {
    if (str(event.id)?.startsWith(STOP) && event.success !== false) return this.#stepped(event);
    if (event.type === "response") return this.#response(event);
    if (event.type !== "extension_ui_request") return super.event(event);
    if (event.method === "notify") return this.#notify(event);
    if (!DIALOGS.has(event.method)) return this.report({ type: "keepalive" });
    this.send({ type: "extension_ui_response", id: event.id, cancelled: true });
    this.warn(`A question was declined, as nobody is there to answer: ${str(event.title)}`);
  }

  override stderr(line: string): void {
    this.#notice = line.trim() || this.#notice;
    super.stderr(line);
  }

  protected override settle(failed?: RunError): void {
    if (!this.#stopping) super.settle(failed);
  }

  /** Called when the turn has stopped, just before that is reported. */
  protected stopped(): void {}

  protected send(value: Json): void {
    this.report({ type: "send", value });
  }

  /** Ends the process too, since the hook that took the prompt may yet start a run of its own. */
  protected swallowed(): void {
    this.report({ type: "fatal", error: swallowedError(this.#notice) });
  }

  #notify({ message, notifyType }: Json): void {
    this.#notice = str(message);
    if (notifyType === "warning" || notifyType === "error") {
      this.warn(this.#notice?.replace(/\s*\n\s*/g, " "));
    } else this.report({ type: "keepalive" });
  }

  #stepped({ id, command }: Json): void {
    // The response to a prompt only accepts it, and its result follows.
    if (command !== "prompt") this.#stop(Number(String(id).slice(STOP.length)) + 1);
  }

  #stop(step: number): void {
    const command = this.stoppers[step];
    if (command) return this.send({ ...command, id: `${STOP}${step}` });
    this.#stopping = false;
    this.stopped();
    this.settle(CANCELLED);
  }

  #response({ command, success, error, data }: Json): void {
    const { disposition, agentInvoked } = obj(data);
    if (success !== true) this.report({ type: "fatal", error: failure(str(error)) });
    else if (disposition === "handled" || agentInvoked === false) this.swallowed();
    else if (command === "prompt") {
      this.#unaccepted = false;
      if (this.#stopping) this.#stop(0);
    } else if (command === "get_session_stats" && this.session(str(obj(data).sessionId))) {
      this.report({ type: "ready" });
    }
  }
}
