import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import type { Json } from "../harnesses/definition.ts";
import { obj, objects, parseJson, str } from "../harnesses/shared/json.ts";
import type { ModelRequest, ToolCall } from "../harnesses/rig.ts";
import { PROTOCOLS } from "./protocols.ts";
import { later, respond, sendJson } from "./respond.ts";

/** Why a reply ends early: the output limit, a filter, a quoted source or a broken tool call. */
export type Finish = "length" | "filter" | "recitation" | "malformed";

/** A kind of HTTP error, given in the words of the maker whose format was asked for. */
export type Refusal = "quota" | "billing" | "login" | "overloaded";

/** The scripted model's reply to one request. */
export interface Step {
  /** Takes the step out of the order, for each request whose newest messages hold this. */
  when?: string;
  /** How long to think before replying. */
  delayMs?: number;
  /** Text to write. */
  text?: string;
  /** Marks the text as a remark on the way to an answer, where the format can. */
  commentary?: boolean;
  /** A tool to call after the text. */
  call?: ToolCall;
  /** Ends the reply early, and says why. */
  finish?: Finish;
  /** After the text: go silent, cut the connection, end with no finish, or send an error. */
  then?: "stall" | "drop" | "end" | "error";
  /** A maker's HTTP error to give in place of a reply. */
  refusal?: Refusal;
  /** An HTTP error to give in place of a reply. */
  status?: number;
  /** The body for `status`. */
  body?: Json;
  /** More headers for an HTTP error. */
  headers?: Readonly<Record<string, string>>;
}

/** Steps in order, of which the last repeats, or a function that picks each. */
export type Script = readonly Step[] | ((request: ModelRequest) => Step);

/** A model server on loopback that plays a script. */
export interface ScriptedModel extends AsyncDisposable {
  /** Its origin. */
  readonly url: string;
  /** The conversation's requests since the last `play`. */
  readonly requests: readonly ModelRequest[];
  /** The step that it took for each of those. */
  readonly replies: readonly Step[];
  /** The side requests since the last `play`. */
  readonly asides: readonly ModelRequest[];
  /** The paths of all other requests since the last `play`. */
  readonly visits: readonly string[];
  /** Starts a script. */
  play(script: Script): void;
}

/** The options of {@linkcode startModel}. */
export interface ModelOptions {
  /** Answers a request that is not part of the conversation, so that it takes no step. */
  aside?(request: ModelRequest): string | undefined;
  /** Called for each request of the conversation. */
  onRequest?(request: ModelRequest): void;
}

function toolNames(tools: unknown): string[] {
  return objects(tools).flatMap((tool) => {
    const nested = tool.tools ?? tool.functionDeclarations;
    if (nested) return toolNames(nested);
    return str(tool.name) ?? str(obj(tool.function).name) ?? str(tool.type) ?? Object.keys(tool);
  });
}

/** What a request holds after the model's own last message, as JSON: a prompt or tool results. */
export function newestMessages({ body }: ModelRequest): string {
  const messages = objects(body.messages ?? body.input ?? body.contents);
  const own = messages.findLastIndex(({ role, type }) =>
    role === "assistant" || role === "model" || str(type)?.endsWith("_call")
  );
  return JSON.stringify(messages.slice(own + 1));
}

/** Steps with the same `when` have an order among themselves, as do those with none. */
function inOrder(steps: readonly Step[]): (request: ModelRequest) => Step {
  const queues = Map.groupBy(steps, ({ when }) => when);
  return (request) => {
    const when = [...queues.keys()].find((when) => when && newestMessages(request).includes(when));
    const queue = queues.get(when) ?? [{ status: 500 }];
    return queue.length > 1 ? queue.shift()! : queue[0];
  };
}

/**
 * Starts a model that speaks Anthropic Messages, OpenAI Responses, Chat Completions and Gemini.
 *
 * @example
 * ```ts
 * await using model = await startModel();
 * model.play([{ status: 429 }, { text: "Second try" }]);
 * ```
 */
export async function startModel(options: ModelOptions = {}): Promise<ScriptedModel> {
  let pick = inOrder([]);
  const replies: Step[] = [];
  const requests: ModelRequest[] = [];
  const asides: ModelRequest[] = [];
  const visits: string[] = [];
  const server = createServer({ noDelay: true }, async (incoming, out) => {
    const path = incoming.url ?? "";
    const raw = await readText(incoming).catch(() => undefined);
    if (raw === undefined) return;
    const protocol = PROTOCOLS.find((protocol) => protocol.path.test(path));
    if (!protocol || incoming.method !== "POST") {
      visits.push(path);
      return sendJson(out, { status: 404, body: {} });
    }
    const body = obj(parseJson(raw));
    const lists = [body.tools, ...objects(body.input).map((item) => item.tools)];
    const request = { path, raw, body, tools: lists.flatMap(toolNames) };
    const aside = options.aside?.(request);
    if (aside !== undefined) {
      asides.push(request);
      return respond(out, protocol, request, { text: aside });
    }
    const step = pick(request);
    requests.push(request);
    replies.push(step);
    later(out, step.delayMs, () => respond(out, protocol, request, step));
    options.onRequest?.(request);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    replies,
    asides,
    visits,
    play(script) {
      pick = typeof script === "function" ? script : inOrder(script);
      requests.length =
        replies.length =
        asides.length =
        visits.length =
          0;
    },
    [Symbol.asyncDispose]: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
