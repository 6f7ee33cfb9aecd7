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
