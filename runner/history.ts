import type { InvokeResult } from "../harnesses/types.ts";
import { refuse } from "./errors.ts";
import type { Turn } from "./turn/turn.ts";

const LOST = "This turn begins a new session: the CLI saved nothing of the earlier ones, " +
  "none of which was answered";

/** What a conversation knows of the session that its CLI has saved. */
export class History {
  #sessionId: string | undefined;
  /** A turn that was cut short can name a session that the CLI never wrote. */
  #isSaved: boolean;
  #hasPrompts = false;
  #hasReplies = false;

  constructor(resume: string | undefined) {
    this.#sessionId = resume;
    this.#isSaved = resume !== undefined;
  }

  get sessionId(): string | undefined {
    return this.#sessionId;
  }

  get hasReplies(): boolean {
    return this.#hasReplies;
  }

  /** Whether a failure to resume may only mean that there is nothing to resume. */
  get isDoubtful(): boolean {
    return this.#sessionId !== undefined && !this.#isSaved;
  }

  /** Notes a turn whose prompt went to the CLI. */
  add(result: InvokeResult, heardModel: boolean): void {
    this.#hasPrompts = true;
    this.#hasReplies ||= heardModel || !result.error;
    this.#isSaved ||= !result.error;
    if (this.#hasReplies) this.#sessionId = result.sessionId ?? this.#sessionId;
  }

  /** Gives up on a doubtful session. */
  forget(): void {
    this.#sessionId = undefined;
    this.#hasReplies = false;
  }

  /** Refuses a new process that would lose an answer. */
  refuseLoss(): void {
    if (!this.#isSaved || this.#sessionId !== undefined) return;
    refuse("The conversation cannot go on: its last turn gave no session id; open another");
  }

  /** Says so when `turn` ran in a new process that knows nothing of the prompts before it. */
  warnOfLoss(turn: Turn): void {
    if (this.#hasPrompts && this.#sessionId === undefined) turn.warn(LOST);
  }
}
