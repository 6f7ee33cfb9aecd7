import type { Host, Preparation, Request } from "../definition.ts";
import { restoreProject } from "./project.ts";

/** How long the user's SessionEnd hooks may take. By itself, the CLI gives them 1.5 s. */
export const END_HOOKS_MS = 10_000;
const END_HOOKS_VARIABLE = "CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS";

export function prepare(request: Request, host: Host): Preparation {
  const env = { [END_HOOKS_VARIABLE]: host.env(END_HOOKS_VARIABLE) ?? String(END_HOOKS_MS) };
  return { ...restoreProject(request, host), env };
}
