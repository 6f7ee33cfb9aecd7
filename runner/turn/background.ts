import type { BackgroundTask } from "../../harnesses/definition.ts";
import type { RunError } from "../../harnesses/types.ts";
import { show } from "../errors.ts";

/** How long an answer waits for background commands. A build ends, and a server never does. */
export const COMMAND_WAIT_MS = 30_000;

/** The work that a CLI has in the background, and what a turn owes to it. */
export class Background {
  #tasks: readonly BackgroundTask[] = [];
  #waitsForCommands: boolean;
  readonly #commandsGoOn: boolean;

  /** `commandsGoOn` says that the process stays, so that a later turn can hear of its commands. */
  constructor(commandsGoOn: boolean) {
    this.#commandsGoOn = commandsGoOn;
    this.#waitsForCommands = !commandsGoOn;
  }

  get isEmpty(): boolean {
    return this.#tasks.length === 0;
  }

  get awaitsSubagents(): boolean {
    return this.#named("subagent") !== "";
  }

  get awaitsCommands(): boolean {
    return this.#waitsForCommands && this.#named("command") !== "";
  }

  update(tasks: readonly BackgroundTask[]): void {
    this.#tasks = tasks;
  }

  giveUpOnCommands(): void {
    this.#waitsForCommands = false;
  }

  /** Why an answer that was given now would not be whole. */
  get failure(): RunError | undefined {
    if (!this.awaitsSubagents) return undefined;
    const message = `The CLI ended before its subagent had finished: ${this.#named("subagent")}`;
    return { kind: "incomplete", message };
  }

  get warning(): string | undefined {
    const names = this.#named("command");
    if (this.#commandsGoOn || !names) return undefined;
    return `A background command was not seen to finish: ${names}`;
  }

  #named(kind: BackgroundTask["kind"]): string {
    return this.#tasks.filter((task) => task.kind === kind).map(({ name }) => show(name)).join(
      ", ",
    );
  }
}
