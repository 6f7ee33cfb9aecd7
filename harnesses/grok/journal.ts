// The headless format leaves out retries, hooks and background work. A session's files have them.
import type { Json, Report } from "../definition.ts";
import { obj, objects, str } from "../shared/json.ts";
import type { RunError } from "../types.ts";
import { blockedError, mcpWarning, mishap } from "./reports.ts";
import { jsonLines, type SavedSession } from "./session.ts";

const UPDATES = "updates.jsonl";
const EVENTS = "events.jsonl";

export class Journal {
  readonly #session: SavedSession;
  readonly #offsets = new Map<string, number>();
  readonly #subagents = new Set<unknown>();
  /** The background commands that have not run to their end. */
  readonly #commands = new Map<unknown, string>();
  #isTurnOver = false;
  #isBlind = false;
  #blocked: RunError | undefined;

  /** With `resumed`, what the files hold now belongs to earlier turns. */
  constructor(session: SavedSession, resumed: boolean) {
    this.#session = session;
    for (const name of resumed ? [UPDATES, EVENTS] : []) this.#unread(name);
  }

  /** Whether a retry may have gone unseen. */
  get isBlind(): boolean {
    return this.#isBlind;
  }

  /** Why the turn has no answer, though the output may not say so. */
  get error(): RunError | undefined {
    if (this.#blocked || this.#subagents.size === 0) return this.#blocked;
    const message = "The model ended its turn before its background subagent had finished, " +
      "and this way of running Grok cannot wake it; resume the session for the answer";
    return { kind: "incomplete", message };
  }

  /** The retries and lost images since the last call. */
  mishaps(): Report[] {
    const updates = this.#lines(UPDATES, '"_x.ai/').map(({ params }) => obj(obj(params).update));
    for (const update of updates) this.#note(update);
    return updates.flatMap((update) => mishap(update) ?? []);
  }

  /** What an agent went without, once its run is over. */
  warnings(): Report[] {
    const commands = [...this.#commands.values()].map((command): Report => ({
      type: "warning",
      message: `Grok stopped a background command at its exit: ${JSON.stringify(command)}`,
    }));
    const servers = this.#lines(EVENTS, '"mcp_server_failed"');
    return [...servers.map(({ server_name }) => mcpWarning(server_name)), ...commands];
  }

  #note(update: Json): void {
    this.#blocked ??= blockedError(update);
    switch (update.sessionUpdate) {
      case "subagent_spawned":
        this.#subagents.add(update.subagent_id);
        return;
      case "subagent_finished":
        if (!this.#isTurnOver) this.#subagents.delete(update.subagent_id);
        return;
      case "background_tasks":
        for (const { task_id, status, command } of objects(update.tasks)) {
          if (status === "running") this.#commands.set(task_id, str(command) ?? "");
        }
        return;
      case "task_completed": {
        const { task_id, explicitly_killed } = obj(update.task_snapshot);
        if (!this.#isTurnOver || !explicitly_killed) this.#commands.delete(task_id);
        return;
      }
      case "turn_completed":
        this.#isTurnOver = true;
    }
  }

  #lines(name: string, mark: string): Json[] {
    return this.#unread(name).split("\n").filter((line) => line.includes(mark)).flatMap(jsonLines);
  }

  #unread(name: string): string {
    let text: string;
    try {
      text = this.#session.read(name);
    } catch {
      // A long session's file can pass the size that may be read.
      this.#isBlind = true;
      return "";
    }
    const end = text.lastIndexOf("\n") + 1;
    const start = this.#offsets.get(name) ?? 0;
    this.#offsets.set(name, end);
    return text.slice(start, end);
  }
}
