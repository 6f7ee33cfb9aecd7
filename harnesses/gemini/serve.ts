// Runs inside Gemini CLI, and keeps its one-off loop going. That loop runs the tools that a reply
// asks for and exits after a reply that asks for none, so such a reply is made to last: it ends
// the turn by itself, and goes on with the next prompt.
import type { Json } from "../definition.ts";
import type { Order, Orders } from "../protocols/preloaded.ts";
import type { ClientEvent, ClientStream, Kit } from "../shared/preload.ts";
import type { Client, Core, Part } from "./core.ts";

interface Turn {
  id: string;
  signal: AbortSignal;
  began: number;
}

export function serveGemini({ note }: Kit, core: Core, nextOrder: Orders): void {
  const { sendMessageStream } = core.GeminiClient.prototype;
  const { schedule } = core.Scheduler.prototype;
  const formatter = core.StreamJsonFormatter.prototype;
  let turn: Turn | undefined;
  /** What the user's SessionStart hooks put before a session's first prompt. */
  let context = "";
  /** Whether a reply is being read. The client then calls itself, to go on after a hook. */
  let replying = false;

  function emit(type: string, fields: Json): void {
    formatter.emitEvent({ type, timestamp: new Date().toISOString(), ...fields });
  }

  function finish({ began }: Turn, error?: Json): void {
    const metrics = core.uiTelemetryService.getMetrics();
    const stats = formatter.convertToStreamStats(metrics, Date.now() - began);
    emit("result", { status: error ? "error" : "success", error, stats });
    note("over");
    turn = undefined;
  }

  /** Passes a reply on, less what would make the loop exit, and returns its tool calls. */
  async function* reply(
    client: Client,
    parts: Part[],
    { id, signal }: Turn,
  ): AsyncGenerator<ClientEvent, ClientEvent[]> {
    let calls: ClientEvent[] = [];
    for await (const event of sendMessageStream.call(client, parts, signal, id)) {
      const { error, message } = (event.value ?? {}) as Json;
      if (event.type === "error") throw error;
      if (event.type === "invalid_stream") {
        emit("error", { severity: "error", message });
        return [];
      }
      if (event.type === "tool_call_request") calls.push(event);
      else if (/^(retry|agent_execution_stopped|user_cancelled)$/.test(event.type)) calls = [];
      else yield event;
    }
    return signal.aborted ? [] : calls;
  }

  /** Takes one step of the turn, and finishes the turn unless the model has called tools. */
  async function* step(client: Client, parts: Part[], turn: Turn): AsyncGenerator<ClientEvent> {
    const chat = client.getChat();
    const before = chat.getHistory().length;
    // The CLI would forget a stopped prompt, and all that its tools had done.
    const keepHistory = () => chat.promptOriginalHistoryLength = chat.getHistory().length;
    turn.signal.addEventListener("abort", keepHistory);
    replying = true;
    try {
      const calls = turn.signal.aborted ? [] : yield* reply(client, parts, turn);
      if (turn.signal.aborted && chat.getHistory().length === before) {
        await client.addHistory({ role: "user", parts });
      }
      if (calls.length === 0) finish(turn);
      yield* calls;
    } catch (error) {
      finish(turn, {
        message: core.parseAndFormatApiError(error),
        status: (error as Json)?.status,
      });
    } finally {
      replying = false;
      turn.signal.removeEventListener("abort", keepHistory);
    }
  }

  async function reset(client: Client): Promise<void> {
    const hooks = client.config.getHookSystem();
    await hooks?.fireSessionEndEvent("clear");
    client.config.resetNewSessionState(crypto.randomUUID());
    await client.resetChat();
    const added = (await hooks?.fireSessionStartEvent("startup"))?.getAdditionalContext();
    context = added ? `<hook_context>${added}</hook_context>\n\n` : "";
    note("waiting", { session_id: client.config.getSessionId() });
  }

  async function nextPrompt(client: Client): Promise<Order | undefined> {
    while (true) {
      const order = await nextOrder();
      if (order?.prompt !== undefined) return order;
      if (order?.reset) {
        await reset(client);
        continue;
      }
      await client.getChatRecordingService()?.deleteCurrentSessionIfNotResumableAsync?.();
      if (!order) return;
      note("discarded");
    }
  }

  async function* converse(client: Client, parts: Part[]): ClientStream {
    const { config } = client;
    if (turn) yield* step(client, parts, turn);
    else {
      context = /^<hook_context>[^]*<\/hook_context>\n\n/.exec(parts[0].text ?? "")?.[0] ?? "";
      note("waiting", { session_id: config.getSessionId() });
    }
    while (!turn) {
      const order = await nextPrompt(client);
      if (!order) return;
      const text = context + order.prompt;
      context = "";
      turn = { id: crypto.randomUUID(), signal: order.signal, began: Date.now() };
      core.uiTelemetryService.clear();
      emit("init", { session_id: config.getSessionId(), model: config.getModel() });
      emit("message", { role: "user", content: text });
      yield* step(client, [{ text }], turn);
    }
  }

  // The experimental loop prints its events late, and would mix them with the next turn's.
  core.Config.prototype.getAgentSessionNoninteractiveEnabled = () => false;
  core.GeminiClient.prototype.sendMessageStream = function (parts, ...rest) {
    return replying ? sendMessageStream.call(this, parts, ...rest) : converse(this, parts);
  };
  core.Scheduler.prototype.schedule = function (calls, signal) {
    return schedule.call(this, calls, turn ? AbortSignal.any([signal, turn.signal]) : signal);
  };
}
