// The CLI's interrupt leaves background commands running, and its reply comes before the turn ends.
import type { Control } from "./control.ts";
import type { Tasks } from "./tasks.ts";

/** The requests that stop one prompt's work. */
export class Interruption {
  readonly hadSubagents: boolean;
  readonly #control: Control;
  readonly #tasks: Tasks;
  /** The tasks that need no request: an earlier prompt's, and those that have had one. */
  readonly #handled: Set<string>;
  readonly #earlier: readonly string[];
  #unanswered = 0;

  /** `earlier` are the ids of the tasks that ran before the prompt, and that stay. */
  constructor(control: Control, tasks: Tasks, earlier: readonly string[]) {
    this.hadSubagents = tasks.anySubagent;
    this.#control = control;
    this.#tasks = tasks;
    this.#earlier = earlier;
    this.#handled = new Set(earlier);
  }

  /** Whether every request has its reply, and none of the prompt's tasks runs. */
  get isSettled(): boolean {
    return this.#unanswered === 0 && this.#tasks.ids.every((id) => this.#earlier.includes(id));
  }

  /** Stops the turn in hand, or withdraws a prompt that is still in the CLI's queue. */
  stopTurn(): void {
    this.#unanswered++;
    this.#control.call({ subtype: "interrupt", cancel_queued: true }, this.#answered);
  }

  /** A task that the CLI stops itself does not wake the model, as one that we killed would. */
  stopTasks(): void {
    for (const task_id of this.#tasks.ids.filter((id) => !this.#handled.has(id))) {
      this.#handled.add(task_id);
      this.#unanswered++;
      // This fails for a task that has just ended.
      this.#control.call({ subtype: "stop_task", task_id }, this.#answered, this.#answered);
    }
  }

  readonly #answered = (): void => {
    this.#unanswered--;
  };
}
