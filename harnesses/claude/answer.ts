// One message from the model can span several replies: after the output limit or a broken stream,
// the CLI asks for the rest, and its result holds the last part alone.
import type { Report } from "../definition.ts";
import type { RunError } from "../types.ts";

type Retry = Extract<Report, { type: "retry" }>;

/** A finished text block, which the CLI can still take back. */
interface Block {
  text: string;
  /** The reply that it is part of, and its place there. */
  reply: string | undefined;
  index: number;
  uuid: string | undefined;
}

const LIMITS: readonly unknown[] = ["max_tokens", "model_context_window_exceeded"];

/** Reports the text of the message in hand, and ends that message only when no more can follow. */
export class Answer {
  readonly #report: (report: Report) => void;
  #blocks: Block[] = [];
  #reply?: string;
  /** The block that is streaming. */
  #open = { text: "", index: 0 };
  /** Whether the next reply goes on with this message. */
  #cut = false;
  /** Whether reported text was given up, and no retry has voided it yet. */
  #stale = false;
  #filtered = false;

  constructor(report: (report: Report) => void) {
    this.#report = report;
  }

  /** The whole message, when it took more than one reply. */
  get joined(): string | undefined {
    return this.#blocks.some(({ reply }) => reply !== this.#reply) ? this.#kept() : undefined;
  }

  /** Why the message is not whole, though the CLI may call its turn a success. */
  get shortfall(): RunError | undefined {
    if (this.#filtered) {
      return { kind: "incomplete", message: "A safety filter withheld the rest of the answer" };
    }
    if (!this.#cut || this.#blocks.length === 0) return undefined;
    return { kind: "incomplete", message: "The answer broke off, and the model gave no more" };
  }

  beginReply(id: string | undefined): void {
    if (id === this.#reply) return;
    this.#reply = id;
    if (this.#stale) this.#void({ kind: "network", message: "The answer broke off" });
    if (!this.#cut) this.#finish();
  }

  delta(text: string, index = 0): void {
    this.#open = { text: this.#open.text + text, index };
    this.#report({ type: "text", text });
  }

  /** Takes a block's whole text. A reply that was not streamed has had no deltas. */
  block(text: string, uuid: string | undefined): void {
    const { text: streamed, index } = this.#open;
    this.#open = { text: "", index: 0 };
    this.#blocks.push({ text, reply: this.#reply, index, uuid });
    if (!text.startsWith(streamed)) this.#void({ kind: "failed", message: "The text was revised" });
    else if (text !== streamed) this.#report({ type: "text", text: text.slice(streamed.length) });
  }

  endReply(stopReason: string): void {
    const wrote = this.#blocks.some(({ reply, text }) => reply === this.#reply && text !== "");
    if (LIMITS.includes(stopReason)) this.#cut = true;
    else if (wrote) this.#cut = false;
    if (stopReason === "refusal" && this.#blocks.length > 0) this.#filtered = true;
  }

  /** The stream broke. The blocks before `fromIndex` stand, and the model goes on after them. */
  abandon(fromIndex: number): void {
    this.#cut = true;
    this.#stale ||= this.#open.text !== "";
    this.#drop(({ reply, index }) => reply === this.#reply && index >= fromIndex);
  }

  /** The CLI threw these blocks away, to ask again. */
  retract(uuids: readonly string[]): void {
    if (!this.#drop(({ uuid }) => uuid !== undefined && uuids.includes(uuid))) return;
    this.#filtered = false;
    this.#cut = true;
    this.#void({ kind: "failed", message: "The CLI discarded the model's reply" });
  }

  retry(retry: Retry): void {
    if (!this.#cut && !this.#open.text) this.#finish();
    this.#void(retry.error, retry);
  }

  /** Ends the message for good, at a tool call or the end of a turn. */
  close(): void {
    this.#finish();
    this.#open = { text: "", index: 0 };
    this.#cut = this.#stale = this.#filtered = false;
  }

  #kept(): string {
    return this.#blocks.map(({ text }) => text).join("");
  }

  #drop(unwanted: (block: Block) => boolean): boolean {
    if (!this.#blocks.some(unwanted)) return false;
    this.#blocks = this.#blocks.filter((block) => !unwanted(block));
    this.#stale = true;
    return true;
  }

  /** A retry voids all of the message, and so what still stands is reported again. */
  #void(error: RunError, details?: Retry): void {
    this.#stale = false;
    this.#open = { text: "", index: 0 };
    this.#report({ ...details, type: "retry", error });
    if (this.#blocks.length > 0) this.#report({ type: "text", text: this.#kept() });
  }

  #finish(): void {
    if (this.#blocks.length > 0) this.#report({ type: "message" });
    this.#blocks = [];
  }
}
