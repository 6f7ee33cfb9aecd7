import type { Json, Report } from "../definition.ts";
import { ClaudeParser } from "./events.ts";
import { askingTool } from "./hooks.ts";

type Done = Extract<Report, { type: "done" }>;

/**
 * Reads a process whose stdin has ended. While a subagent runs, such a process keeps its results
 * back, and then gives one for each turn in a row. The last is the answer.
 */
export class OneOffParser extends ClaudeParser {
  #begun = 0;
  #ended = 0;
  #passedOver?: Done;

  override event(event: Json): false | void {
    // The reply to the request that carries a schema.
    if (event.type === "control_response") return this.report({ type: "keepalive" });
    const tool = askingTool(event);
    if (tool === undefined) return super.event(event);
    const message = `Declined a question from the MCP server of ${tool}: nobody can answer it`;
    this.report({ type: "warning", message });
  }

  end(): void {
    if (this.#passedOver) this.report(this.#passedOver);
  }

  protected beginTurn(): void {
    if (this.#begun > this.#ended) this.answer.close();
    else if (this.#ended > 0) this.report({ type: "unprompted" });
    this.#begun++;
  }

  protected endTurn(done: Done): void {
    this.#ended++;
    this.#passedOver = this.#ended < this.#begun ? done : undefined;
    if (this.#passedOver) return;
    this.answer.close();
    // With stdin ended, the session is not idle while any command runs.
    if (!this.tellsIdle || this.tasks.anyRunning) this.tasks.settle();
    this.report(done);
  }
}
