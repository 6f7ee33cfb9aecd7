// The four wire formats in which the scripted model can give a reply.
import type { ToolCall } from "../harnesses/rig.ts";
import type { Finish } from "./model.ts";

export type Wire = "messages" | "responses" | "chat" | "gemini";

export interface Reply {
  id: string;
  model: string;
  /** The text, in the pieces in which it streams. */
  pieces: string[];
  call?: ToolCall;
  finish?: Finish;
  commentary?: boolean;
}

export interface Protocol {
  wire: Wire;
  /** The event for a server's failure in the middle of a reply. */
  error: object;
  path: RegExp;
  /** The events up to the last piece of text, and those after it. */
  stream(reply: Reply): { head: object[]; tail: (object | string)[] };
  whole(reply: Reply): object;
}

/** What every reply claims to have used. */
export const TOKENS = { input: 100, cached: 40, output: 7 } as const;
const { input, cached, output } = TOKENS;

/** Each format's word for an early finish. Only Gemini tells the last three apart. */
const FINISHES: Readonly<Record<Finish, Record<Wire, string>>> = {
  length: {
    messages: "max_tokens",
    responses: "max_output_tokens",
    chat: "length",
    gemini: "MAX_TOKENS",
  },
  filter: filtered("SAFETY"),
  recitation: filtered("RECITATION"),
  malformed: filtered("MALFORMED_FUNCTION_CALL"),
};

function filtered(gemini: string): Record<Wire, string> {
  return { messages: "refusal", responses: "content_filter", chat: "content_filter", gemini };
}

const SERVER_ERROR = "The server had an error while processing your request.";

function anthropicMessage({ id, model, pieces, call, finish }: Reply) {
  return {
    id: `msg_${id}`,
    type: "message",
    role: "assistant",
    model,
    content: [
      ...pieces.length ? [{ type: "text", text: pieces.join("") }] : [],
      ...call ? [{ type: "tool_use", id: `toolu_${id}`, name: call.name, input: call.input }] : [],
    ],
    stop_reason: finish ? FINISHES[finish].messages : call ? "tool_use" : "end_turn",
    usage: { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: output },
  };
}

const messages: Protocol = {
  wire: "messages",
  error: { type: "error", error: { type: "overloaded_error", message: "Overloaded" } },
  path: /\/messages(\?|$)/,
  whole: anthropicMessage,
  stream(reply) {
    const { content, stop_reason, ...message } = anthropicMessage(reply);
    const head: object[] = [{ type: "message_start", message: { ...message, content: [] } }];
    const tail: object[] = [];
    content.forEach((block, index) => {
      const isText = block.type === "text";
      const content_block = { ...block, ...isText ? { text: "" } : { input: {} } };
      const deltas = isText
        ? reply.pieces.map((text) => ({ type: "text_delta", text }))
        : [{ type: "input_json_delta", partial_json: JSON.stringify(reply.call?.input) }];
      (isText ? head : tail).push(
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      );
      tail.push({ type: "content_block_stop", index });
    });
    tail.push(
      { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: output } },
      { type: "message_stop" },
    );
    return { head, tail };
  },
};

function response({ id, model, pieces, call, finish, commentary }: Reply) {
  const content = [{ type: "output_text", text: pieces.join(""), annotations: [] }];
  const items: { type: string; id: string; [key: string]: unknown }[] = [];
  const phase = commentary ? "commentary" : undefined;
  if (pieces.length) {
    items.push({ type: "message", id: `msg_${id}`, role: "assistant", phase, content });
  }
  if (call) {
    items.push({
      ...typeof call.input === "string"
        ? { type: "custom_tool_call", input: call.input }
        : { type: "function_call", arguments: JSON.stringify(call.input) },
      id: `fc_${id}`,
      call_id: `call_${id}`,
      name: call.name,
      namespace: call.namespace,
    });
  }
  const usage = {
    input_tokens: input,
    input_tokens_details: { cached_tokens: cached },
    output_tokens: output,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: input + output,
  };
  const outcome = finish
    ? { status: "incomplete", incomplete_details: { reason: FINISHES[finish].responses } }
    : { status: "completed" };
  return { id: `resp_${id}`, object: "response", ...outcome, model, output: items, usage };
}

const responses: Protocol = {
  wire: "responses",
  error: {
    type: "response.failed",
    response: { status: "failed", error: { code: "server_error", message: SERVER_ERROR } },
  },
  path: /\/responses(\?|$)/,
  whole: response,
  stream(reply) {
    const whole = response(reply);
    const head: object[] = [{ type: "response.created", response: { id: whole.id } }];
    const tail: object[] = [];
    whole.output.forEach((item, output_index) => {
      if (item.type === "message") {
        const at = { item_id: item.id, output_index, content_index: 0 };
        head.push(
          { type: "response.output_item.added", output_index, item: { ...item, content: [] } },
          ...reply.pieces.map((delta) => ({ type: "response.output_text.delta", ...at, delta })),
        );
      } else tail.push({ type: "response.output_item.added", output_index, item });
      tail.push({ type: "response.output_item.done", output_index, item });
    });
    return { head, tail: [...tail, { type: `response.${whole.status}`, response: whole }] };
  },
};

function chatParts({ id, model, call, finish }: Reply) {
  const fn = call && { name: call.name, arguments: JSON.stringify(call.input) };
  return {
    base: { id: `chatcmpl-${id}`, created: 1, model },
    tool_calls: fn && [{ index: 0, id: `call_${id}`, type: "function", function: fn }],
    finish_reason: finish ? FINISHES[finish].chat : call ? "tool_calls" : "stop",
    usage: {
      prompt_tokens: input,
      prompt_tokens_details: { cached_tokens: cached },
      completion_tokens: output,
      total_tokens: input + output,
    },
  };
}

const chat: Protocol = {
  wire: "chat",
  error: { error: { type: "server_error", code: "server_error", message: SERVER_ERROR } },
  path: /\/chat\/completions(\?|$)/,
  whole(reply) {
    const { base, tool_calls, finish_reason, usage } = chatParts(reply);
    const message = { role: "assistant", content: reply.pieces.join(""), tool_calls };
    const choices = [{ index: 0, message, finish_reason }];
    return { ...base, object: "chat.completion", choices, usage };
  },
  stream(reply) {
    const { base, tool_calls, finish_reason, usage } = chatParts(reply);
    const chunk = (delta: object, finish_reason: string | null = null) => ({
      ...base,
      object: "chat.completion.chunk",
      choices: [{ index: 0, delta, finish_reason }],
    });
    return {
      head: [chunk({ role: "assistant" }), ...reply.pieces.map((content) => chunk({ content }))],
      tail: [
        ...tool_calls ? [chunk({ tool_calls })] : [],
        { ...chunk({}, finish_reason), usage },
        "[DONE]",
      ],
    };
  },
};

function candidate(parts: object[]) {
  return { content: { role: "model", parts }, index: 0 };
}

function generated({ pieces, call, finish }: Reply) {
  const parts: object[] = pieces.length || !call ? [{ text: pieces.join("") }] : [];
  if (call) parts.push({ functionCall: { name: call.name, args: call.input } });
  return {
    candidates: [{ ...candidate(parts), finishReason: finish ? FINISHES[finish].gemini : "STOP" }],
    usageMetadata: {
      promptTokenCount: input,
      cachedContentTokenCount: cached,
      candidatesTokenCount: output,
      totalTokenCount: input + output,
    },
  };
}

const gemini: Protocol = {
  wire: "gemini",
  error: { error: { code: 503, status: "UNAVAILABLE", message: "The model is overloaded." } },
  path: /:(streamG|g)enerateContent/,
  whole: generated,
  stream: (reply) => ({
    head: reply.pieces.map((text) => ({ candidates: [candidate([{ text }])] })),
    tail: [generated({ ...reply, pieces: [] })],
  }),
};

export const PROTOCOLS: readonly Protocol[] = [messages, responses, chat, gemini];
