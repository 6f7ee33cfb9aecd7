import type { Parser, Report } from "../../harnesses/definition.ts";
import { isObject, parseJson } from "../../harnesses/shared/json.ts";
import { Lines } from "./lines.ts";
import type { Turn } from "../turn/turn.ts";

const MAX_LINE_BYTES = 64 * 1024 * 1024;
const MAX_STDERR_LINE_BYTES = 64 * 1024;

/** Turns a process's output into reports for its current turn, and winds that turn's clocks. */
export class Reader<P extends Parser = Parser> {
  turn: Turn;
  readonly parser: P | undefined;
  readonly #stdout = new Lines(MAX_LINE_BYTES, (line) => this.#line(line), () => {
    this.turn.stop({ kind: "output_limit", message: "The CLI printed a line of over 64 MiB" });
  });
  readonly #stderr = new Lines(MAX_STDERR_LINE_BYTES, (line) => this.#errorLine(line));
  readonly #plainText = new TextDecoder();
  readonly #errorText = new TextDecoder();
  /** What the line in hand showed, and the most that any line of this chunk did. */
  #weight = 0;
  #chunkWeight = 0;
  #final = false;
  #flushing = false;

  /** `control` sees each report first. */
  constructor(
    turn: Turn,
    makeParser: (report: (report: Report) => void) => P | undefined,
    control: (report: Report) => void = () => {},
  ) {
    this.turn = turn;
    this.parser = makeParser((report) => {
      if (report.type === "keepalive") this.#weight = SILENCE;
      else if (report.type === "retry") this.#weight = OUTPUT;
      else if (report.type === "done") this.#final = true;
      control(report);
      this.turn.report(report);
    });
  }

  stdout(bytes: Uint8Array): void {
    if (this.parser) return this.#feed(this.#stdout, bytes);
    this.turn.report({ type: "text", text: this.#plainText.decode(bytes, { stream: true }) });
    this.turn.limits.heard(true);
    this.turn.checkSize();
  }

  stderr(bytes: Uint8Array): void {
    this.turn.stderr.add(this.#errorText.decode(bytes, { stream: true }));
    this.#feed(this.#stderr, bytes);
  }

  /** Called when both pipes have ended. */
  end(): void {
    this.#flushing = true;
    this.turn.stderr.add(this.#errorText.decode());
    if (!this.parser) this.turn.report({ type: "text", text: this.#plainText.decode() });
    this.#stdout.flush();
    this.#stderr.flush();
    this.parser?.end?.();
    this.turn.checkSize();
  }

  #feed(lines: Lines, bytes: Uint8Array): void {
    this.#chunkWeight = SILENCE;
    lines.add(bytes);
    const weight = lines.partial ? PROGRESS : this.#chunkWeight;
    if (weight > SILENCE) this.turn.limits.heard(weight === PROGRESS);
    this.turn.checkSize();
  }

  #line(line: string): void {
    const { turn } = this;
    if (turn.stopped?.kind === "output_limit" || !/\S/.test(line)) return;
    this.#weight = PROGRESS;
    this.#final = false;
    const event = parseJson(line);
    if (isObject(event)) {
      let known: false | void = false;
      try {
        known = this.parser!.event(event);
      } catch { /* A parser's fault on one line must not end the host: the line goes on as raw. */ }
      if (known === false) turn.raw(line, true, false);
      turn.fold.line(line, this.#final);
    } else turn.raw(line, false, this.#flushing && line.startsWith("{"));
    if (this.#weight > this.#chunkWeight) this.#chunkWeight = this.#weight;
  }

  #errorLine(line: string): void {
    this.#weight = PROGRESS;
    try {
      this.parser?.stderr?.(line);
    } catch { /* The line is in the result's stderr all the same. */ }
    if (this.#weight > this.#chunkWeight) this.#chunkWeight = this.#weight;
  }
}

const [SILENCE, OUTPUT, PROGRESS] = [0, 1, 2];
