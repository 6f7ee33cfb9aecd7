import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import type { Json } from "../harnesses/definition.ts";
import { obj, objects, parseJson, str } from "../harnesses/shared/json.ts";
import type { ModelRequest, ToolCall } from "../harnesses/rig.ts";
import { type Protocol, PROTOCOLS } from "./protocols.ts";

/** The scripted model's reply to one request. */
export interface Step {
  /** Text to write. */
  text?: string;
  /** A tool to call after the text. */
  call?: ToolCall;
  /** An HTTP error to give in place of a reply. */
  status?: number;
  /** After the text, go silent for good or cut the connection. */
  then?: "stall" | "drop";
}

/** A model server on loopback that plays a script. */
export interface ScriptedModel extends AsyncDisposable {
  /** Its origin. */
  readonly url: string;
  /** The conversation's requests since the last `play`. */
  readonly requests: readonly ModelRequest[];
  /** The side requests since the last `play`. */
  readonly asides: readonly ModelRequest[];
  /** The paths of all other requests since the last `play`. */
  readonly visits: readonly string[];
  /** Starts a script: one step for each request, and the last one from then on. */
  play(script: readonly Step[]): void;
}

/** The options of {@linkcode startModel}. */
export interface ModelOptions {
  /** Answers a request that is not part of the conversation, so that it takes no step. */
  aside?(request: ModelRequest): string | undefined;
  /** Called for each request of the conversation. */
  onRequest?(request: ModelRequest): void;
}

const ERRORS: Readonly<Record<number, string>> = {
  401: "authentication_error",
  404: "not_found_error",
  429: "rate_limit_error",
};

function toolNames(tools: unknown): string[] {
  return objects(tools).flatMap((tool) => {
    const nested = tool.tools ?? tool.functionDeclarations;
    if (nested) return toolNames(nested);
    return str(tool.name) ?? str(obj(tool.function).name) ?? str(tool.type) ?? Object.keys(tool);
  });
}

function frame(event: object | string): string {
  if (typeof event === "string") return `data: ${event}\n\n`;
  return `${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
}

function json(out: ServerResponse, status: number, body: Json | object): void {
  const retry = status === 429 ? { "retry-after": "1" } : {};
  out.writeHead(status, { "content-type": "application/json", ...retry });
  out.end(JSON.stringify(body));
}

function answer(out: ServerResponse, protocol: Protocol, request: ModelRequest, step: Step): void {
  if (step.status) {
    const type = ERRORS[step.status] ?? "api_error";
    const error = { type, code: step.status, message: `scripted ${step.status}` };
    return json(out, step.status, { type: "error", error });
  }
  const characters = Array.from(step.text ?? "");
  const half = characters.length >> 1;
  const reply = {
    id: crypto.randomUUID().slice(0, 8),
    model: str(request.body.model) ?? "scripted",
    pieces: [characters.slice(0, half).join(""), characters.slice(half).join("")].filter(Boolean),
    call: step.call,
  };
  if (!request.body.stream && !request.path.includes(":stream")) {
    if (step.then === "drop") out.destroy();
    else if (!step.then) json(out, 200, protocol.whole(reply));
    return;
  }
  const { head, tail } = protocol.stream(reply);
  out.writeHead(200, { "content-type": "text/event-stream" });
  if (!step.then) return void out.end([...head, ...tail].map(frame).join(""));
  out.write(head.map(frame).join(""));
  if (step.then !== "drop") return;
  // The pause lets the client read the text before the connection resets.
  const timer = setTimeout(() => out.destroy(), 100);
  out.on("close", () => clearTimeout(timer));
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
  let script: readonly Step[] = [];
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
      return json(out, 404, {});
    }
    const body = obj(parseJson(raw));
    const lists = [body.tools, ...objects(body.input).map((item) => item.tools)];
    const request = { path, raw, body, tools: lists.flatMap(toolNames) };
    const aside = options.aside?.(request);
    if (aside !== undefined) {
      asides.push(request);
      return answer(out, protocol, request, { text: aside });
    }
    const step = script[Math.min(requests.length, script.length - 1)] ?? { status: 500 };
    requests.push(request);
    answer(out, protocol, request, step);
    options.onRequest?.(request);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    asides,
    visits,
    play(steps) {
      script = steps;
      requests.length = asides.length = visits.length = 0;
    },
    [Symbol.asyncDispose]: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
