// Runs inside Qwen Code, and gives each prompt to its one-off routine, as its own sessions do.
import type { Orders } from "../protocols/preloaded.ts";
import type { Kit } from "../shared/preload.ts";

export interface Session {
  getSessionId(): string;
  getBackgroundShellRegistry(): {
    hasRunningEntries(): boolean;
    getAll(): { status: string; description: string }[];
    setStatusChangeCallback(callback: () => void): void;
  };
  getBackgroundTaskRegistry(): { abortAll(options: { notify: boolean }): void };
}

export interface Turns {
  session: Session;
  /** The id for the first prompt. It ends in a count. */
  promptId: string;
  /** The only reason for a stop after which the CLI does not exit. */
  Interruption: new () => Error;
  run(prompt: string, promptId: string, options: object): Promise<unknown>;
}

export async function serveQwen({ note }: Kit, turns: Turns, nextOrder: Orders): Promise<void> {
  const { session, Interruption } = turns;
  let { promptId } = turns;

  async function play(prompt: string, signal: AbortSignal): Promise<void> {
    const abortController = new AbortController();
    function stop(): void {
      abortController.abort(new Interruption());
      session.getBackgroundTaskRegistry().abortAll({ notify: false });
    }
    signal.addEventListener("abort", stop);
    try {
      signal.throwIfAborted();
      await turns.run(prompt, promptId, {
        abortController,
        sessionTurn: true,
        recoverableCancellation: true,
        // What to remember is asked while the session waits.
        memoryWaitStopSignal: AbortSignal.abort(),
      });
      note("over");
    } catch (error) {
      note("over", { error: String(error) });
    }
    signal.removeEventListener("abort", stop);
    promptId = promptId.replace(/\d+$/, (count) => String(Number(count) + 1));
  }

  const shells = session.getBackgroundShellRegistry();
  shells.setStatusChangeCallback(() => {
    const running = shells.getAll().filter(({ status }) => status === "running");
    note("background", { commands: running.map(({ description }) => description) });
  });
  note("waiting", { session_id: session.getSessionId() });
  for (let order = await nextOrder(); order; order = await nextOrder()) {
    // A session is saved only from its first prompt on.
    if (order.prompt === undefined) note("discarded");
    else await play(order.prompt, order.signal);
  }
}
