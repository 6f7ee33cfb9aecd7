// Conversations and pools, through the server in our plugin.
import { basename } from "node:path";
import type { Json, LiveParser, Message, Report, Request } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { str } from "../shared/json.ts";
import type { RunError } from "../types.ts";
import { elsewhere, OpenCodeParser } from "./events.ts";
import type { Command } from "./server.ts";

const UNFINISHED: RunError = { kind: "incomplete", message: "The turn ended without an answer" };

export class OpenCodeLiveParser implements LiveParser {
  readonly #report: (report: Report) => void;
  readonly #request: Request;
  /** Reads the turn in hand, or what the process says until its first. */
  #turn: OpenCodeParser;
  #isStarted = false;

  constructor(report: (report: Report) => void, request: Request) {
    this.#report = report;
    this.#request = request;
    this.#turn = new OpenCodeParser(report, request);
  }

  /** The plugin says when it is ready, unasked. */
  start(): void {}

  prompt({ prompt, images }: Message): void {
    const files = images.map(({ path, mediaType, base64 }) => ({
      type: "file",
      mime: mediaType,
      filename: basename(path),
      url: `data:${mediaType};base64,${base64}`,
    }));
    this.#turn = new OpenCodeParser(this.#report, this.#request);
    this.#send({ type: "prompt", text: prompt, files });
  }

  interrupt(): void {
    this.#send({ type: "interrupt" });
  }

  reset(): void {
    this.#send({ type: "reset" });
  }

  event(event: Json): false | void {
    if (event.type !== "harnesses") return this.#turn.event(event);
    if (typeof event.log === "string") return this.#turn.stderr(event.log);
    this.#turn.event(event);
    if (event.done) this.#report(this.#turn.outcome ?? { type: "done", error: { ...UNFINISHED } });
    else if (event.ready) {
      this.#isStarted = true;
      this.#report({ type: "ready" });
    } else if (event.elsewhere) this.#report(elsewhere(str(event.elsewhere)));
    else if (event.failure) this.#report({ type: "fatal", error: failure(str(event.failure)) });
  }

  /** Once the plugin is there, it repeats the log on stdout, in order with the events. */
  stderr(line: string): void {
    if (this.#isStarted || line.startsWith("timestamp=")) this.#report({ type: "keepalive" });
    else this.#turn.stderr(line);
  }

  end(): void {
    if (!this.#isStarted) this.#turn.end();
  }

  #send(value: Command): void {
    this.#report({ type: "send", value });
  }
}
