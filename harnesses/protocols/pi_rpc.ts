// Pi's RPC mode: the same events, with commands on stdin.
import type { Json, LiveParser, Message } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { obj, str } from "../shared/json.ts";
import { PiParser } from "./pi_events.ts";
import { swallowedError } from "./pi_message.ts";

/** The requests that hold an extension until they are answered. */
const DIALOGS = new Set<unknown>(["select", "confirm", "input", "editor"]);

export class RpcParser extends PiParser implements LiveParser {
  protected override turn: PiParser["turn"] = undefined;
  /** The number of the latest prompt, which is its id. */
  protected prompts = 0;
  /** What an extension last showed the user since the prompt. */
  #notice: string | undefined;

  start(): void {
    this.send({ type: "get_session_stats" });
  }

  prompt({ prompt, images }: Message): void {
    this.queued = true;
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

  override event(event: Json): false | void {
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

  #response({ command, success, error, data }: Json): void {
    if (success !== true) this.report({ type: "fatal", error: failure(str(error)) });
    else if (obj(data).disposition === "handled") this.swallowed();
    else if (command === "get_session_stats" && this.session(str(obj(data).sessionId))) {
      this.report({ type: "ready" });
    }
  }
}
