// The live protocol of Gemini CLI and Qwen Code. Our preload takes orders on stdin and runs each
// prompt as a one-off run would, so tools, hooks, rules and events are those of a one-off run.
// Gemini's ACP mode runs no tool hooks and calls a broken turn finished.
import type { Json, LiveParser, Message, Parser, Report } from "../definition.ts";
import { str } from "../shared/json.ts";
import { type Kit, NOTE } from "../shared/preload.ts";

const NO_INPUT = /^No input provided/;

/** What the host asks of the preload, with the signal by which it may take that back. */
export interface Order {
  prompt?: string;
  reset?: boolean;
  discard?: boolean;
  signal: AbortSignal;
}

/** Gives the next order, or nothing once stdin has ended. */
export type Orders = () => Promise<Order | undefined>;

/** Runs in the preload. Takes stdin for itself, and leaves the CLI a prompt that is never sent. */
export function takeOrders({ process }: Kit): Orders {
  const { Readable } = process.getBuiltinModule("node:stream");
  const { createInterface } = process.getBuiltinModule("node:readline");
  const stdin = Object.getOwnPropertyDescriptor(process, "stdin")!;
  const placeholder = Readable.from(["."], { objectMode: false });
  Object.defineProperty(process, "stdin", { value: placeholder });

  // Not before the first order is wanted, since the CLI may start another process in its place.
  function listen(): AsyncIterator<Order> {
    const orders = new Readable({ objectMode: true, read() {} });
    let latest = new AbortController();
    createInterface({ input: stdin.get!.call(process) })
      .on("close", () => orders.push(null))
      .on("line", (line) => {
        const order = JSON.parse(line);
        if (order.interrupt) return latest.abort();
        latest = new AbortController();
        orders.push({ ...order, signal: latest.signal });
      });
    return orders[Symbol.asyncIterator]();
  }

  let orders: AsyncIterator<Order> | undefined;
  return async () => {
    orders ??= listen();
    return (await orders.next()).value;
  };
}

/** Reads each turn with a new parser of the one-off format. */
export class PreloadedParser implements LiveParser {
  readonly #report: (report: Report) => void;
  readonly #makeParser: (report: (report: Report) => void) => Parser;
  #parser: Parser;
  /** The turn in hand, with its outcome, which is held until the CLI can take the next prompt. */
  #turn: { done?: Report } | undefined;
  #started = false;
  #onDiscarded = () => {};

  constructor(
    report: (report: Report) => void,
    makeParser: (report: (report: Report) => void) => Parser,
  ) {
    this.#report = report;
    this.#makeParser = makeParser;
    this.#parser = this.#newParser();
  }

  /** The preload speaks first. */
  start(): void {}

  prompt({ prompt }: Message): void {
    this.#turn = {};
    this.#parser = this.#newParser();
    this.#parser.event({ type: NOTE, note: "ready" });
    this.#report({ type: "send", value: { prompt } });
  }

  interrupt(): void {
    this.#report(this.#turn ? { type: "send", value: { interrupt: true } } : { type: "done" });
  }

  reset(): void {
    this.#report({ type: "send", value: { reset: true } });
  }

  discard(done: () => void): void {
    this.#onDiscarded = done;
    this.#report({ type: "send", value: { discard: true } });
  }

  event(event: Json): false | void {
    switch (event.type === NOTE && event.note) {
      case "waiting":
        this.#started = true;
        this.#report({ type: "session", id: str(event.session_id) });
        return this.#report({ type: "ready" });
      case "over":
        return this.#finish({
          type: "done",
          error: { kind: "failed", message: str(event.error) ?? "The turn gave no result" },
        });
      case "discarded":
        return this.#onDiscarded();
      default:
        return this.#parser.event(event);
    }
  }

  stderr(line: string): void {
    if (this.#started || !NO_INPUT.test(line)) return this.#parser.stderr?.(line);
    // The CLI ran without our preload, as a standalone binary does.
    this.#report({ type: "unsupported" });
  }

  end(): void {
    this.#finish();
  }

  #finish(otherwise?: Report): void {
    this.#parser.end?.();
    const done = this.#turn && (this.#turn.done ?? otherwise);
    this.#turn = undefined;
    if (done) this.#report(done);
  }

  #newParser(): Parser {
    return this.#makeParser((report) => {
      if (report.type !== "done") return this.#report(report);
      if (this.#turn) this.#turn.done = report;
      else if (report.error && !this.#started) this.#report({ type: "fatal", error: report.error });
    });
  }
}
