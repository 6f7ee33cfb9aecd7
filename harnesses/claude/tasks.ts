// Background commands and subagents. A task's end wakes the model, unless a running turn hears of
// it first, and only the session's going idle tells which it was.
import type { BackgroundTask, Json, Report } from "../definition.ts";
import { obj, objects, str } from "../shared/json.ts";

const SUBAGENTS: readonly unknown[] = ["local_agent", "local_workflow"];

export class Tasks {
  readonly #report: (report: Report) => void;
  #running = new Map<unknown, BackgroundTask>();
  readonly #ended = new Map<unknown, BackgroundTask>();
  #ids: string[] = [];

  constructor(report: (report: Report) => void) {
    this.#report = report;
  }

  get anyRunning(): boolean {
    return this.#running.size > 0;
  }

  /** The ids by which those that run can be stopped. */
  get ids(): readonly string[] {
    return this.#ids;
  }

  get anySubagent(): boolean {
    return [...this.#running.values(), ...this.#ended.values()]
      .some(({ kind }) => kind === "subagent");
  }

  /** Takes the CLI's list of all that run. An ambient one is its own housekeeping. */
  update({ tasks }: Json): void {
    for (const [id, task] of this.#running) this.#ended.set(id, task);
    this.#running = new Map();
    this.#ids = [];
    for (const { run_id, task_id, task_type, description, ambient } of objects(tasks)) {
      const id = run_id ?? task_id;
      this.#ended.delete(id);
      if (ambient === true) continue;
      if (typeof task_id === "string") this.#ids.push(task_id);
      const kind = SUBAGENTS.includes(task_type) ? "subagent" : "command";
      this.#running.set(id, { kind, name: str(description) ?? kind });
    }
    this.#list();
  }

  /** Takes a turn's result, which names the task that woke the model for it. */
  answered({ origin }: Json): void {
    if (this.#ended.delete(obj(origin).runId)) this.#list();
  }

  /** No task that has ended will wake the model any more. */
  settle(): void {
    if (this.#ended.size === 0) return;
    this.#ended.clear();
    this.#list();
  }

  #list(): void {
    const tasks = [...this.#running.values(), ...this.#ended.values()];
    this.#report({ type: "background", tasks });
  }
}
