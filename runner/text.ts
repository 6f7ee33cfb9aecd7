// Linear, bounded ways to keep text that arrives in pieces.

/** Text that grows by many small pieces, without a rope node for each. */
export class TextBuffer {
  #joined = "";
  #pieces: string[] = [];
  bytes = 0;

  add(text: string): void {
    this.bytes += Buffer.byteLength(text);
    if (this.#pieces.push(text) >= 1024) this.toString();
  }

  toString(): string {
    this.#joined += this.#pieces.join("");
    this.#pieces = [];
    return this.#joined;
  }
}

/** The last `limit` characters of what was added. */
export class Tail {
  readonly #limit: number;
  #text = "";

  constructor(limit: number) {
    this.#limit = limit;
  }

  add(text: string): void {
    this.#text += text;
    if (this.#text.length > 2 * this.#limit) this.#text = this.toString();
  }

  toString(): string {
    return this.#text.slice(-this.#limit);
  }
}

/** Splits text into lines. A line of over `limit` bytes is dropped and reported. */
export class Lines {
  readonly #limit: number;
  readonly #onLine: (line: string) => void;
  readonly #onOverflow: () => void;
  #pending: TextBuffer | undefined;

  constructor(limit: number, onLine: (line: string) => void, onOverflow: () => void = () => {}) {
    this.#limit = limit;
    this.#onLine = onLine;
    this.#onOverflow = onOverflow;
  }

  /** Whether a line has begun and not ended. */
  get partial(): boolean {
    return this.#pending !== undefined;
  }

  add(text: string): void {
    let from = 0;
    for (let end: number; (end = text.indexOf("\n", from)) >= 0; from = end + 1) {
      if (this.#pending) {
        this.#keep(text.slice(from, end));
        this.flush();
      } else this.#deliver(text.slice(from, end));
    }
    if (from < text.length) this.#keep(text.slice(from));
  }

  /** Delivers the line that has begun, if any. */
  flush(): void {
    const pending = this.#pending;
    this.#pending = undefined;
    if (pending && pending.bytes <= this.#limit) this.#deliver(pending.toString());
  }

  #keep(text: string): void {
    const pending = this.#pending ??= new TextBuffer();
    if (pending.bytes > this.#limit) return;
    pending.add(text);
    if (pending.bytes > this.#limit) this.#onOverflow();
  }

  #deliver(line: string): void {
    this.#onLine(line.endsWith("\r") ? line.slice(0, -1) : line);
  }
}
