import type { BackgroundTask, Report } from "../../harnesses/definition.ts";
import { Tail } from "../turn/text.ts";
import { STDERR_CHARACTERS, type Turn } from "../turn/turn.ts";

const MAX_WARNINGS = 100;

type Lasting = Extract<Report, { type: "session" | "background" | "warning" }>;

/** What a process has said that its next turn must know. */
export class Memory {
  #session: { id?: string; authSource?: string } = {};
  #tasks: readonly BackgroundTask[] = [];
  #warnings = new Set<string>();
  #stderr = new Tail(STDERR_CHARACTERS);

  get tasks(): readonly BackgroundTask[] {
    return this.#tasks;
  }

  /** What it has written to stderr outside a turn. */
  get stderr(): string {
    return this.#stderr.toString();
  }

  /** Notes a report, and passes it on to the turn in hand. */
  add(report: Lasting, turn: Turn | undefined): void {
    if (report.type === "session") {
      const { id, authSource } = this.#session;
      this.#session = { id: report.id || id, authSource: report.authSource ?? authSource };
      return turn?.report({ type: "session", ...this.#session });
    }
    if (report.type === "background") this.#tasks = report.tasks;
    else if (!turn && this.#warnings.size < MAX_WARNINGS) this.#warnings.add(report.message);
    turn?.report(report);
  }

  addStderr(text: string, turn: Turn | undefined): void {
    if (turn) turn.stderr(text);
    else this.#stderr.add(text);
  }

  /** Tells a turn that begins how things stand, and hands over what was said before it. */
  handTo(turn: Turn): void {
    turn.report({ type: "session", ...this.#session });
    turn.report({ type: "background", tasks: this.#tasks });
    turn.stderr(this.stderr);
    for (const warning of this.#warnings) turn.warn(warning);
    this.#warnings = new Set();
    this.#stderr = new Tail(STDERR_CHARACTERS);
  }
}
