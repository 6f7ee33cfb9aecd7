// What Claude Code's own stream-json has beyond the format that other CLIs share.
import type { Json, Report } from "../definition.ts";
import { StreamJsonParser } from "../protocols/stream_json.ts";
import { isObject, num, obj, objects, str, strings } from "../shared/json.ts";
import { Answer } from "./answer.ts";
import { Meter, usageByModel } from "./meter.ts";
import { turnError } from "./outcome.ts";
import { Tasks } from "./tasks.ts";

const SERVER_TROUBLE: ReadonlyMap<unknown, string> = new Map([
  ["failed", 'failed to start, so its tools are missing; see "claude mcp list"'],
  ["pending", 'had not started yet, so its tools may be missing; see "claude mcp list"'],
  ["needs-auth", "needs a login, so its tools are missing; run /mcp in Claude Code"],
]);

/** Reads the events of a turn. A subclass knows whose turn it is. */
export abstract class ClaudeParser extends StreamJsonParser {
  protected readonly answer: Answer = new Answer(this.report);
  protected readonly tasks: Tasks = new Tasks(this.report);
  protected meter: Meter = new Meter();
  /** Whether the CLI says when it is idle. Older versions do not. */
  protected tellsIdle = false;
  /** Whether the next result's table may count the subagents of a turn that was stopped. */
  protected tableIsMixed = false;
  /** The id of the reply that is streaming. */
  #request?: string;
  #errorCode?: string;

  /** A turn begins, for a prompt or because a background task ended. */
  protected abstract beginTurn(): void;

  protected abstract endTurn(done: Extract<Report, { type: "done" }>): void;

  override event(event: Json): false | void {
    if (event.parent_tool_use_id) {
      if (event.type === "assistant") this.#count(obj(event.message));
      return false;
    }
    switch (event.type) {
      case "stream_event":
        return this.#streamEvent(event);
      case "assistant":
        return this.#assistant(event);
      case "user":
        this.answer.retract(strings(event.retracted_message_uuids));
        return super.event(event);
      case "system":
        return this.#system(event);
      case "result":
        return this.#result(event);
      default:
        return super.event(event);
    }
  }

  protected override retry(retry: Extract<Report, { type: "retry" }>): void {
    this.answer.retry(retry);
  }

  #count({ id, usage }: Json): void {
    this.meter.request(id, usage);
    this.report({ type: "usage", usage: this.meter.total });
  }

  #streamEvent(event: Json): false | void {
    const { type, message, delta, index, usage } = obj(event.event);
    switch (type) {
      case "message_start":
        this.#request = str(obj(message).id);
        this.meter.request(this.#request, obj(message).usage);
        return this.answer.beginReply(this.#request);
      case "content_block_delta":
        if (obj(delta).type !== "text_delta") return super.event(event);
        return this.answer.delta(str(obj(delta).text) ?? "", num(index));
      case "message_delta":
        this.meter.request(this.#request, usage);
        return this.answer.endReply(str(obj(delta).stop_reason) ?? "");
      case "message_stop":
        if (isObject(event.abandoned_blocks)) {
          this.answer.abandon(num(event.abandoned_blocks.from_block_index) ?? 0);
        }
        return this.#count({ id: this.#request });
      default:
        return super.event(event);
    }
  }

  #assistant(event: Json): void {
    const message = obj(event.message);
    // An API error is dressed as a message from the model. The result repeats it.
    this.#errorCode = str(event.error);
    if (event.error || message.model === "<synthetic>") return;
    this.answer.retract(strings(event.supersedes));
    this.answer.beginReply(str(message.id));
    for (const block of objects(message.content)) {
      if (block.type === "text") this.answer.block(str(block.text) ?? "", str(event.uuid));
      if (block.type !== "tool_use") continue;
      this.answer.close();
      super.event({ type: "assistant", message: { content: [block] } });
    }
    // Only a reply that was not streamed comes with its end.
    if (typeof message.stop_reason !== "string") return;
    this.answer.endReply(message.stop_reason);
    this.#count(message);
  }

  #system(event: Json): false | void {
    switch (event.subtype) {
      case "init":
        this.beginTurn();
        this.#warnOfServers(event);
        return super.event(event);
      case "background_tasks_changed":
        return this.tasks.update(event);
      case "session_state_changed":
        this.tellsIdle = true;
        if (event.state === "idle") this.tasks.settle();
        return this.report({ type: "keepalive" });
      case "model_refusal_fallback":
        this.answer.retract(strings(event.retracted_message_uuids));
        return super.event({ ...event, subtype: "model_fallback" });
      default:
        return super.event(event);
    }
  }

  #warnOfServers({ mcp_servers }: Json): void {
    for (const { name, status, source } of objects(mcp_servers)) {
      const trouble = SERVER_TROUBLE.get(status);
      // An account lists connectors that its user never set up.
      if (!trouble || status === "needs-auth" && source === "claudeai") continue;
      this.report({ type: "warning", message: `The MCP server "${str(name)}" ${trouble}` });
    }
  }

  #result(result: Json): void {
    const error = turnError(result, this.#errorCode) ?? this.answer.shortfall;
    const text = this.answer.joined ?? str(result.result);
    this.#errorCode = undefined;
    const stated = this.usage(result);
    // An empty table means that an earlier result has covered this turn too.
    const tabled = isObject(result.model_usage_since_last_result) && !this.tableIsMixed;
    this.tableIsMixed = false;
    this.meter.result(tabled ? usageByModel(result) ?? {} : stated);
    this.report({ type: "session", id: str(result.session_id) });
    this.report({ type: "usage", usage: this.meter.total });
    this.tasks.answered(result);
    this.endTurn({ type: "done", text, output: result.structured_output, error });
  }
}
