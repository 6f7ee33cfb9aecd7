// The background work of a session that is driven over ACP.
import type { BackgroundTask, Json } from "../definition.ts";
import { obj, objects, str } from "../shared/json.ts";

export class Tasks {
  readonly #running = new Map<string, BackgroundTask>();
  /** Those that have ended, and of which Grok means to tell the model in a turn of its own. */
  readonly #due = new Map<string, BackgroundTask>();
  #earlier = new Set<string>();

  get all(): BackgroundTask[] {
    return [...this.#running.values(), ...this.#due.values()];
  }

  get due(): string[] {
    return [...this.#due.keys()];
  }

  /** Those that began since the last prompt and still run, by id. */
  get ofThisTurn(): [string, BackgroundTask][] {
    return [...this.#running].filter(([id]) => !this.#earlier.has(id));
  }

  beginTurn(): void {
    this.#earlier = new Set(this.#running.keys());
  }

  /** Takes a session's update, and returns whether it was about a task. */
  take(update: Json): boolean {
    switch (update.sessionUpdate) {
      case "subagent_spawned":
        this.#begin(update.subagent_id, "subagent", update.description);
        return true;
      case "subagent_finished":
        this.#end(update.subagent_id, update.will_wake);
        return true;
      case "task_completed":
        this.#end(obj(update.task_snapshot).task_id, update.will_wake);
        return true;
      case "background_tasks":
        for (const { task_id, status, command } of objects(update.tasks)) {
          if (status === "running") this.#begin(task_id, "command", command);
          else this.#end(task_id, false);
        }
        return true;
      default:
        return false;
    }
  }

  /** Forgets ended tasks that the model has been told of. */
  forget(ids: readonly string[]): void {
    for (const id of ids) this.#due.delete(id);
  }

  #begin(id: unknown, kind: BackgroundTask["kind"], name: unknown): void {
    this.#running.set(str(id) ?? "", { kind, name: str(name) ?? kind });
  }

  #end(taskId: unknown, willWake: unknown): void {
    const id = str(taskId) ?? "";
    const task = this.#running.get(id);
    this.#running.delete(id);
    if (task && willWake === true) this.#due.set(id, task);
  }
}
