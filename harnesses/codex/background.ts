// Codex ends a turn without waiting for its subagents and commands, and tells the model of a
// subagent's result only with the next request.
import type { BackgroundTask, Json } from "../definition.ts";
import { str, strings } from "../shared/json.ts";

/** The request in hand began without the news, so only the one after it can have read it. */
const REQUESTS_TO_READ = 2;

/** The work that goes on beside the main thread of an app-server. */
export class Background {
  /** The id of each thread's turn in hand, or `undefined` for one that is between turns. */
  readonly #turns = new Map<unknown, unknown>();
  readonly #subagents = new Map<unknown, { name: string; isChild: boolean }>();
  readonly #commands = new Map<unknown, string>();
  #unreadFor = 0;

  get tasks(): BackgroundTask[] {
    const running = [...this.#subagents].filter(([thread]) => this.turnOf(thread) !== undefined);
    return [
      ...running.map(([, { name }]) => ({ kind: "subagent" as const, name })),
      ...[...this.#commands.values()].map((name) => ({ kind: "command" as const, name })),
    ];
  }

  get hasSubagents(): boolean {
    return this.tasks.some(({ kind }) => kind === "subagent");
  }

  /** Whether a subagent has ended since the model last looked. */
  get hasNews(): boolean {
    return this.#unreadFor > 0;
  }

  /** Each thread that is in a turn, with that turn's id, or `null` before it is announced. */
  get turns(): [thread: unknown, turn: unknown][] {
    return [...this.#turns].filter(([, turn]) => turn !== undefined);
  }

  turnOf(thread: unknown): unknown {
    return this.#turns.get(thread);
  }

  turnStarted(thread: unknown, id: unknown): void {
    this.#turns.set(thread, id);
  }

  turnEnded(thread: unknown, { status }: Json): void {
    this.#turns.set(thread, undefined);
    const isNews = this.#subagents.get(thread)?.isChild && status !== "interrupted";
    if (isNews) this.#unreadFor = REQUESTS_TO_READ;
  }

  requestEnded(): void {
    this.#unreadFor = Math.max(this.#unreadFor - 1, 0);
  }

  markRead(): void {
    this.#unreadFor = 0;
  }

  /** Takes an item of any thread. */
  item(item: Json, { completed, isMain }: { completed: boolean; isMain: boolean }): void {
    if (item.type === "commandExecution") {
      if (completed) this.#commands.delete(item.id);
      else this.#commands.set(item.id, str(item.command) ?? "a command");
    } else if (item.type === "subAgentActivity" || item.type === "collabAgentToolCall") {
      this.#meet(item, isMain);
      // The model has waited for the news, so its next request holds it.
      if (isMain && completed && item.tool === "wait") this.requestEnded();
    }
  }

  #meet(item: Json, isChild: boolean): void {
    const isSpawn = item.kind === "started" || item.tool === "spawnAgent";
    // A subagent can also write to its parent and its siblings.
    if (!isSpawn && !isChild) return;
    for (const thread of strings([item.agentThreadId, item.receiverThreadIds].flat())) {
      if (this.#subagents.has(thread)) continue;
      this.#subagents.set(thread, { name: str(item.agentPath) ?? thread, isChild });
      // Its first turn may not have been announced yet.
      if (isSpawn && !this.#turns.has(thread)) this.#turns.set(thread, null);
    }
  }
}
