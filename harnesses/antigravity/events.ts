// Antigravity's stream-json format: `init`, a `step_update` for each change of a step, `result`.
import type { Json, Parser, Report, Request } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { addUsage, num, obj, objects, str, sum } from "../shared/json.ts";
import type { RunError, Usage } from "../types.ts";

const DENIED = /^permission (check failed|denied for)|denied by|user denied/i;

function usageOf(usage: Json): Usage {
  return {
    inputTokens: sum(usage.input_tokens, usage.cache_read_tokens),
    cachedInputTokens: num(usage.cache_read_tokens),
    outputTokens: num(usage.output_tokens),
  };
}

function errorOf(result: Json): RunError | undefined {
  const [status = "unknown", reason] = [str(result.status), str(result.error)];
  const early = str(result.finished_reason);
  if (status === "SUCCESS") {
    return early ? { kind: "incomplete", message: `The turn ended early: ${early}` } : undefined;
  }
  if (status === "ERROR") return failure(reason);
  return { kind: "incomplete", message: reason || `The turn ended with status ${status}` };
}

export class AntigravityParser implements Parser {
  readonly #report: (report: Report) => void;
  readonly #resume: string | undefined;
  /** The tool steps that have been announced and have not ended. */
  readonly #running = new Set<string>();
  /** The errors of tools that failed in this turn. */
  readonly #toolErrors: string[] = [];
  /** Whether the latest step is a message that the model finished. */
  #answered = false;
  #usage: Usage = {};
  #writing = "";
  #lastMessage = "";

  constructor(report: (report: Report) => void, { resume }: Pick<Request, "resume">) {
    this.#report = report;
    this.#resume = resume;
  }

  event(event: Json): false | void {
    if (event.event === "init") return this.#session(str(event.conversation_id));
    if (event.event === "step_update") return this.#step(obj(event.step_update));
    if (event.event === "result") return this.#result(obj(event.result));
    return false;
  }

  #session(id: string | undefined): void {
    if (!id || !this.#resume || id === this.#resume) return this.#report({ type: "session", id });
    const message = `The CLI has no conversation ${this.#resume}, and began a new one`;
    this.#report({ type: "fatal", error: { kind: "failed", message } });
  }

  #step(step: Json): void {
    const over = step.state !== "ACTIVE";
    if (step.step_type === "agent_response" || step.tool_name || step.tool_info) {
      this.#answered = step.step_type === "agent_response" && step.state === "DONE" &&
        Boolean(this.#writing || step.text_delta);
    }
    if (step.step_type === "agent_response") this.#text(str(step.text_delta) ?? "", over);
    else if (step.tool_name || step.tool_info) this.#tool(step, over);
    if (!over || !step.usage) return;
    this.#usage = addUsage(this.#usage, usageOf(obj(step.usage)));
    this.#report({ type: "usage", usage: this.#usage });
  }

  #text(delta: string, over: boolean): void {
    // The CLI ends each message with a newline of its own.
    const text = over ? delta.replace(/\n$/, "") : delta;
    this.#writing += text;
    this.#report({ type: "text", text });
    if (!over) return;
    this.#report({ type: "message" });
    this.#lastMessage = this.#writing || this.#lastMessage;
    this.#writing = "";
  }

  #tool(step: Json, over: boolean): void {
    const id = `step-${num(step.step_index)}`;
    const info = obj(step.tool_info);
    if (!this.#running.has(id)) {
      const name = str(step.tool_name) ?? str(info.name) ?? "";
      this.#report({ type: "tool_call", id, name, input: info.parameters ?? step.subagent_info });
    }
    if (!over) return void this.#running.add(id);
    this.#running.delete(id);
    const isError = step.state !== "DONE" || Boolean(info.error);
    const reason = str(obj(info.error).message);
    if (reason) this.#toolErrors.push(reason);
    const output = reason ?? str(info.output) ?? "";
    const denied = DENIED.test(reason ?? "") || undefined;
    this.#report({ type: "tool_result", id, output, isError, denied });
  }

  #result(result: Json): void {
    this.#session(str(result.conversation_id));
    // The result counts the whole conversation, so a later turn has only its steps to go by.
    if (!this.#resume) this.#report({ type: "usage", usage: usageOf(obj(result.usage)) });
    for (const { display_name, action } of objects(result.denied_actions)) {
      const message = `A call to ${str(display_name) ?? str(action) ?? "a tool"} was denied`;
      this.#report({ type: "warning", message });
    }
    const output = result.structured_output ?? undefined;
    const streamed = output === undefined ? this.#writing || this.#lastMessage : "";
    const text = streamed || str(result.response)?.replace(/\n$/, "");
    if (this.#recovered(result)) this.#report({ type: "done", text, output, recovered: true });
    else this.#report({ type: "done", text, output, error: errorOf(result) });
  }

  /** Before 1.1.20, a tool's failure became the turn's, even when the model went on to answer. */
  #recovered({ status, error, finished_reason }: Json): boolean {
    return status === "ERROR" && !finished_reason && this.#answered &&
      this.#toolErrors.some((reason) => str(error)?.includes(reason));
  }
}
