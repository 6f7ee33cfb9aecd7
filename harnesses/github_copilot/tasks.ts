// Copilot says only that its background tasks changed. Which there are shows in other events.
import type { BackgroundTask, Json } from "../definition.ts";
import { obj, str } from "../shared/json.ts";

const SHELLS = ["bash", "powershell"];
/** The note that ends a shell tool's result. */
const SHELL_NOTE = /<[^<>]*\bshellId: ([^\s<>]+?)[.,]?(?=[\s>])([^<>]*)>\s*$/;

export class Tasks {
  /** The calls that have no result yet. */
  readonly #calls = new Map<unknown, Json>();
  readonly #commands = new Map<unknown, string>();
  readonly #subagents = new Set<unknown>();

  get commands(): BackgroundTask[] {
    return [...this.#commands.values()].map((name) => ({ kind: "command", name }));
  }

  get hasSubagents(): boolean {
    return this.#subagents.size > 0;
  }

  take({ type, agentId, data: given }: Json): void {
    const data = obj(given);
    switch (type) {
      case "subagent.started":
      case "assistant.turn_start":
        if (agentId) this.#subagents.add(agentId);
        return;
      case "subagent.completed":
      case "subagent.failed":
        this.#subagents.delete(agentId);
        return;
      case "system.notification":
        this.#subagents.delete(obj(data.kind).agentId);
        this.#commands.delete(obj(data.kind).shellId);
        return;
      case "tool.execution_start":
        this.#calls.set(data.toolCallId, data);
        return;
      case "tool.execution_complete":
        return this.#result(data);
    }
  }

  #result({ toolCallId, result, shellExecution }: Json): void {
    const call = obj(this.#calls.get(toolCallId));
    this.#calls.delete(toolCallId);
    const [tool, input] = [str(call.toolName) ?? "", obj(call.arguments)];
    if (!SHELLS.some((shell) => tool.endsWith(shell))) return;
    const [, id, state = ""] = SHELL_NOTE.exec(str(obj(result).content)?.slice(-1000) ?? "") ?? [];
    const ended = obj(shellExecution).exitCode !== undefined || state.includes("exit code");
    if (ended || tool.startsWith("stop_")) this.#commands.delete(id ?? input.shellId);
    // Copilot does not wait for a command that was told to outlive it.
    else if (id && SHELLS.includes(tool) && !input.detach) {
      this.#commands.set(id, str(input.command) ?? id);
    }
  }
}
