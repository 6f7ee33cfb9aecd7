// The lines that Claude Code reads on stdin.
import type { Json, Message, Request } from "../definition.ts";
import { jsonLine } from "../shared/json.ts";
import { nativeSchema } from "./schema.ts";

/** With `client_composed`, no @path is attached and no /command runs. */
export function userMessage({ prompt, images }: Message): Json {
  const blocks = images.map(({ mediaType, base64 }) => ({
    type: "image",
    source: { type: "base64", media_type: mediaType, data: base64 },
  }));
  const content = blocks.length > 0 ? [...blocks, { type: "text", text: prompt }] : prompt;
  return { type: "user", message: { role: "user", content }, client_composed: true };
}

export const CLEAR: Json = { type: "user", message: { role: "user", content: "/clear" } };

export function controlRequest(id: string, request: Json): Json {
  return { type: "control_request", request_id: id, request };
}

/** The schema goes here, since its flag would show it in the process table. */
export function initialize({ schema }: Request): Json {
  return { subtype: "initialize", jsonSchema: schema && nativeSchema(schema) };
}

export function oneOffInput(message: Message, request: Request): string {
  const first = request.schema ? jsonLine(controlRequest("start", initialize(request))) : "";
  return first + jsonLine(userMessage(message));
}
