import type { Json } from "../../harnesses/definition.ts";
import { isObject, parseJson } from "../../harnesses/shared/json.ts";
import type { RawKind } from "../turn/turn.ts";
import { Lines } from "./lines.ts";

const MAX_LINE_BYTES = 64 * 1024 * 1024;
const MAX_STDERR_LINE_BYTES = 64 * 1024;

/** What a line shows of the CLI, least first. */
const SIGNS = { alive: 0, output: 1, progress: 2 } as const;

export interface ReaderListener {
  event(event: Json, line: string): void;
  /** Takes a line that is not a JSON object. */
  raw(line: string, kind: RawKind): void;
  /** Takes stdout from a CLI that has no events. */
  text(text: string): void;
  stderr(text: string): void;
  stderrLine(line: string): void;
  /** Called after each chunk that held more than keep-alives. */
  heard(progress: boolean): void;
  overflow(): void;
}

/** Turns the bytes of a process's two pipes into events and lines. */
export class Reader {
  readonly #listener: ReaderListener;
  readonly #stdout: Lines | undefined;
  readonly #stderr: Lines;
  readonly #plainText = new TextDecoder();
  readonly #errorText = new TextDecoder();
  /** What the line in hand showed, and the most that any line of this chunk did. */
  #lineSign: number = SIGNS.alive;
  #chunkSign: number = SIGNS.alive;
  #ended = false;

  constructor(listener: ReaderListener, hasEvents: boolean) {
    this.#listener = listener;
    this.#stderr = new Lines(MAX_STDERR_LINE_BYTES, this.#weighed(listener.stderrLine));
    if (!hasEvents) return;
    const onLine = this.#weighed((line) => this.#line(line));
    this.#stdout = new Lines(MAX_LINE_BYTES, onLine, listener.overflow);
  }

  /** Says that the line in hand is less than progress. */
  discount(sign: "alive" | "output"): void {
    this.#lineSign = SIGNS[sign];
  }

  stdout(bytes: Uint8Array): void {
    if (this.#stdout) return this.#feed(this.#stdout, bytes);
    this.#listener.text(this.#plainText.decode(bytes, { stream: true }));
    this.#listener.heard(true);
  }

  stderr(bytes: Uint8Array): void {
    this.#listener.stderr(this.#errorText.decode(bytes, { stream: true }));
    this.#feed(this.#stderr, bytes);
  }

  /** Called when both pipes have ended. */
  end(): void {
    this.#ended = true;
    this.#listener.stderr(this.#errorText.decode());
    if (this.#stdout) this.#stdout.flush();
    else this.#listener.text(this.#plainText.decode());
    this.#stderr.flush();
  }

  #feed(lines: Lines, bytes: Uint8Array): void {
    this.#chunkSign = SIGNS.alive;
    lines.add(bytes);
    const sign = lines.partial ? SIGNS.progress : this.#chunkSign;
    if (sign > SIGNS.alive) this.#listener.heard(sign === SIGNS.progress);
  }

  #weighed(take: (line: string) => void): (line: string) => void {
    return (line) => {
      this.#lineSign = SIGNS.progress;
      take(line);
      this.#chunkSign = Math.max(this.#chunkSign, this.#lineSign);
    };
  }

  #line(line: string): void {
    if (!/\S/.test(line)) return this.discount("alive");
    const event = parseJson(line);
    if (isObject(event)) this.#listener.event(event, line);
    else this.#listener.raw(line, this.#ended && line.startsWith("{") ? "cutOff" : "text");
  }
}
