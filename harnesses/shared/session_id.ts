// Grok and Copilot print a session's id only in their last event, which a stopped run never reaches.
// So we name the session ourselves.
import type { Request } from "../definition.ts";

export const UUID: RegExp = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

export function sessionId({ resume, nonce }: Request): string {
  return resume ?? `${nonce.slice(0, 8)}-${nonce.slice(8, 12)}-4000-8000-000000000000`;
}

export function newSessionArgs(request: Request): string[] {
  return request.resume ? [] : [`--session-id=${sessionId(request)}`];
}

/** Both CLIs would take anything else for a title or a prefix, and might find another session. */
export function resumeRefusal({ resume }: Request): string | undefined {
  if (resume && !UUID.test(resume)) {
    return `cannot resume "${resume}": it is not a whole session id; pass a result's sessionId`;
  }
}
