// OMP says that it waits for background work, and only its tools' results say for what.
import type { BackgroundTask, Json } from "../definition.ts";
import { obj, objects, str } from "../shared/json.ts";

/** Work that no result announced is taken for a subagent, which is never given up on. */
const UNKNOWN: BackgroundTask = { kind: "subagent", name: "a background task" };

export class Jobs {
  /** The jobs whose end will wake the model, by id. */
  readonly #holding = new Map<string, BackgroundTask>();
  /** The shell commands that have not returned, by their calls' ids. */
  readonly #commands = new Map<unknown, string | undefined>();
  /** The commands that were started with `&`. They wake nobody, and OMP does not report their end. */
  readonly detached: BackgroundTask[] = [];

  get holding(): boolean {
    return this.#holding.size > 0;
  }

  /** What a run that awaits background work is waiting for. */
  get awaited(): BackgroundTask[] {
    return this.holding ? [...this.#holding.values()] : [UNKNOWN];
  }

  event(event: Json): void {
    switch (event.type) {
      case "tool_execution_start":
        return void this.#commands.set(event.toolCallId, str(obj(event.args).command));
      case "tool_execution_end":
        this.#started(obj(obj(event.result).details), this.#commands.get(event.toolCallId));
        return void this.#commands.delete(event.toolCallId);
      case "tool_execution_update":
        // A subagent that was cancelled delivers no result.
        for (const { id, status } of objects(obj(obj(event.partialResult).details).progress)) {
          if (status === "aborted") this.#holding.delete(str(id) ?? "");
        }
        return;
      case "message_end":
        // A job's result comes in a message of its own, or from the `wait` tool.
        for (const { jobId, id, status } of objects(obj(obj(event.message).details).jobs)) {
          if (status !== "running") this.#holding.delete(str(jobId) ?? str(id) ?? "");
        }
    }
  }

  /** Forgets all, once the run is over. */
  clear(): void {
    this.#holding.clear();
    this.detached.length = 0;
  }

  #started(details: Json, command: string | undefined): void {
    for (const { id, label, observeOnly } of objects(details.backgroundJobs)) {
      const task: BackgroundTask = { kind: "command", name: str(label) ?? command ?? "" };
      if (observeOnly) this.detached.push(task);
      else this.#holding.set(str(id) ?? "", task);
    }
    const { state, type, jobId } = obj(details.async);
    if (state !== "running") return;
    if (type !== "task") {
      const id = str(jobId) ?? "";
      return void this.#holding.set(id, { kind: "command", name: command ?? id });
    }
    for (const { id, status } of objects(details.progress)) {
      const name = str(id) ?? "";
      const runs = status === "pending" || status === "running";
      if (runs) this.#holding.set(name, { kind: "subagent", name });
    }
  }
}
