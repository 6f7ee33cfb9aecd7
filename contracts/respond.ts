// Writes one step of a script as an HTTP response.
import type { ServerResponse } from "node:http";
import type { ModelRequest } from "../harnesses/rig.ts";
import { str } from "../harnesses/shared/json.ts";
import type { Step } from "./model.ts";
import type { Protocol, Reply } from "./protocols.ts";
import { type HttpError, plainError, REFUSALS } from "./refusals.ts";

/** Lets the client read the text before the stream breaks. */
const BREAK_AFTER_MS = 100;
/** A real model's pieces are small, and some clients refuse a very long event. */
const MAX_PIECE = 16_384;

function frames(events: readonly (object | string)[]): string {
  return events.map((event) => {
    if (typeof event === "string") return `data: ${event}\n\n`;
    return `${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
  }).join("");
}

export function sendJson(
  out: ServerResponse,
  { status, body }: HttpError,
  headers?: Step["headers"],
): void {
  const retry = status === 429 ? { "retry-after": "1" } : {};
  out.writeHead(status, { "content-type": "application/json", ...retry, ...headers });
  out.end(JSON.stringify(body));
}

/** Runs `action` after `ms`, unless the client leaves first. */
export function later(out: ServerResponse, ms: number | undefined, action: () => void): void {
  if (!ms) return action();
  const timer = setTimeout(action, ms);
  out.on("close", () => clearTimeout(timer));
}

/** At least two pieces, where there are two characters. */
function piecesOf(text: string): string[] {
  const characters = Array.from(text);
  const size = Math.min(Math.ceil(characters.length / 2), MAX_PIECE);
  const pieces: string[] = [];
  for (let at = 0; at < characters.length; at += size) {
    pieces.push(characters.slice(at, at + size).join(""));
  }
  return pieces;
}

function sendStream(
  out: ServerResponse,
  protocol: Protocol,
  reply: Reply,
  then: Step["then"],
): void {
  const { head, tail } = protocol.stream(reply);
  out.writeHead(200, { "content-type": "text/event-stream" });
  if (!then) return void out.end(frames([...head, ...tail]));
  out.write(frames(head));
  if (then === "stall") return;
  later(out, BREAK_AFTER_MS, () => {
    if (then === "drop") out.destroy();
    else out.end(frames(then === "error" ? [protocol.error] : []));
  });
}

export function respond(
  out: ServerResponse,
  protocol: Protocol,
  request: ModelRequest,
  step: Step,
): void {
  const { text = "", call, finish, commentary, then, refusal, status, body, headers } = step;
  if (refusal) return sendJson(out, REFUSALS[protocol.wire][refusal], headers);
  if (status) return sendJson(out, body ? { status, body } : plainError(status), headers);
  const id = crypto.randomUUID().slice(0, 8);
  const model = str(request.body.model) ?? "scripted";
  const reply = { id, model, pieces: piecesOf(text), call, finish, commentary };
  if (request.body.stream || request.path.includes(":stream")) {
    sendStream(out, protocol, reply, then);
  } else if (!then) sendJson(out, { status: 200, body: protocol.whole(reply) });
  else if (then === "error") sendJson(out, REFUSALS[protocol.wire].overloaded);
  else if (then !== "stall") out.destroy();
}
