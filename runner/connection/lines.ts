const NEWLINE = 10;
/** A buffer past this size is given back as soon as its line is out. */
const KEPT_BYTES = 64 * 1024;

function decode({ buffer, byteOffset }: Uint8Array, from: number, to: number): string {
  return Buffer.from(buffer, byteOffset + from, to - from).toString();
}

/**
 * Splits UTF-8 into lines, without a BOM or a carriage return. A line of over `limit` bytes is
 * dropped and reported. An unfinished line is held as bytes, which take half the room of its text.
 */
export class Lines {
  readonly #limit: number;
  readonly #onLine: (line: string) => void;
  readonly #onOverflow: () => void;
  #buffer = new Uint8Array();
  #length = 0;

  constructor(limit: number, onLine: (line: string) => void, onOverflow: () => void = () => {}) {
    this.#limit = limit;
    this.#onLine = onLine;
    this.#onOverflow = onOverflow;
  }

  /** Whether a line has begun and not ended. */
  get partial(): boolean {
    return this.#length > 0;
  }

  add(bytes: Uint8Array): void {
    const first = bytes.indexOf(NEWLINE);
    if (first < 0) return this.#keep(bytes);
    let from = 0;
    if (this.partial) {
      this.#keep(bytes.subarray(0, first));
      this.flush();
      from = first + 1;
    }
    const last = bytes.lastIndexOf(NEWLINE);
    if (from <= last) {
      for (const line of decode(bytes, from, last).split("\n")) {
        this.#deliver(line);
      }
    }
    this.#keep(bytes.subarray(last + 1));
  }

  /** Delivers the line that has begun, if any. */
  flush(): void {
    const whole = this.partial && this.#length <= this.#limit;
    const line = whole ? decode(this.#buffer, 0, this.#length) : undefined;
    this.#length = 0;
    if (this.#buffer.length > KEPT_BYTES) this.#resize(0);
    if (line !== undefined) this.#deliver(line);
  }

  #keep(bytes: Uint8Array): void {
    const at = this.#length;
    if (at > this.#limit) return;
    this.#length += bytes.length;
    if (this.#length > this.#limit) return this.#onOverflow();
    if (this.#length > this.#buffer.length) this.#resize(Math.max(this.#length, 2 * at));
    this.#buffer.set(bytes, at);
  }

  /** A transfer frees the old memory now, not at the next collection. */
  #resize(size: number): void {
    this.#buffer = new Uint8Array(this.#buffer.buffer.transfer(size));
  }

  #deliver(line: string): void {
    if (line.startsWith("\ufeff")) line = line.slice(1);
    this.#onLine(line.endsWith("\r") ? line.slice(0, -1) : line);
  }
}
