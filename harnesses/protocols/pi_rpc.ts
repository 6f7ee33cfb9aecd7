// Pi's RPC mode: the same events, with commands on stdin.
import type { Json, LiveParser, Message } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { obj, str } from "../shared/json.ts";
import { PiParser } from "./pi_events.ts";

/** The requests that hold an extension until they are answered. */
const DIALOGS = new Set<unknown>(["select", "confirm", "input", "editor"]);

export class RpcParser extends PiParser implements LiveParser {
  start(): void {
    this.send({ type: "get_session_stats" });
  }

  prompt({ prompt, images }: Message): void {
    this.reset();
    this.send({
      type: "prompt",
      message: prompt,
      images: images.map(({ mediaType, base64 }) => ({
        type: "image",
        mimeType: mediaType,
        data: base64,
      })),
    });
  }

  override event(event: Json): false | void {
    if (event.type === "response") return this.#response(event);
    if (event.type !== "extension_ui_request") return super.event(event);
    if (!DIALOGS.has(event.method)) return this.report({ type: "keepalive" });
    this.send({ type: "extension_ui_response", id: event.id, cancelled: true });
    const message = `A question was declined, as nobody is there to answer: ${str(event.title)}`;
    this.report({ type: "warning", message });
  }

  protected send(value: Json): void {
    this.report({ type: "send", value });
  }

  /** Ends the process too, since the hook that took the prompt may yet start a run of its own. */
  protected swallowed(): void {
    const message = "An extension handled the prompt, and the model never saw it";
    this.report({ type: "fatal", error: { kind: "incomplete", message } });
  }

  #response({ command, success, error, data }: Json): void {
    if (success !== true) this.report({ type: "fatal", error: failure(str(error)) });
    else if (obj(data).disposition === "handled") this.swallowed();
    else if (command === "get_session_stats" && this.session(str(obj(data).sessionId))) {
      this.report({ type: "ready" });
    }
  }
}
