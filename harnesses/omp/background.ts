import type { BackgroundTask, Host, Json, Report, Request } from "../definition.ts";
import type { PiParser } from "../protocols/pi_events.ts";
import { obj, str } from "../shared/json.ts";
import { Journal, waitsForCommands } from "./extension.ts";
import { Jobs } from "./jobs.ts";

export interface BackgroundOptions {
  report(report: Report): void;
  request: Request;
  host: Host;
}

/** The events, and the tools whose events, that can follow a new entry in the journal. */
const AFTER_NOTES = new Set<unknown>(["agent_start", "agent_end", "task", "wait"]);

export function endsRun({ type, isTerminal }: Json): boolean {
  return type === "agent_end" && isTerminal !== false;
}

/** Follows the work that goes on beside the model's turn, for either of OMP's parsers. */
export class Background {
  readonly #jobs = new Jobs();
  readonly #parser: PiParser;
  readonly #journal: Journal;
  readonly #report: BackgroundOptions["report"];
  readonly #waits: boolean;
  #listed = false;

  constructor(parser: PiParser, { report, request, host }: BackgroundOptions) {
    this.#parser = parser;
    this.#journal = new Journal(request, host);
    this.#report = report;
    this.#waits = waitsForCommands(request);
  }

  /** Takes every event, and says whether the model has now answered. If so, it lists the tasks. */
  rests(event: Json): boolean {
    if (AFTER_NOTES.has(event.toolName ?? event.type)) this.#readNotes();
    const jobs = this.#jobs;
    jobs.event(event);
    const awaiting = event.type === "agent_end" && event.awaitingAsyncWork === true;
    // Our extension holds back the run's end while a detached command runs.
    const held = this.#waits && jobs.detached.length > 0 && event.type === "turn_end" &&
      obj(event.message).stopReason === "stop";
    if (endsRun(event)) jobs.clear();
    else if (!held && !awaiting) return false;
    this.#list(awaiting || jobs.holding ? jobs.awaited : [...jobs.detached]);
    return true;
  }

  /** After an abort, nothing wakes the model, and the stopped turn's notes are of no use. */
  stopped(): void {
    this.#journal.news();
    this.#jobs.clear();
    this.#list([]);
  }

  #list(tasks: readonly BackgroundTask[]): void {
    if (this.#listed || tasks.length > 0) this.#report({ type: "background", tasks });
    this.#listed = tasks.length > 0;
  }

  #readNotes(): void {
    for (const { usage, warning } of this.#journal.news()) {
      this.#parser.count(usage);
      this.#parser.warn(str(warning));
    }
  }
}
