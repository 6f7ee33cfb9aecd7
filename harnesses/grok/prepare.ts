import { join } from "node:path";
import type { Host, Preparation, Request } from "../definition.ts";
import { obj, parseJson } from "../json.ts";
import { agentDir, mentionDirs } from "../pi/prepare.ts";
import { restoreProject } from "./project.ts";
import { newSessionArgs, resumeRefusal } from "./session_id.ts";

/** A session keeps its first sandbox and system prompt, and Grok would go on without a word. */
function conflict(
  { resume, mode, system }: Request,
  userDir: string,
  host: Host,
): string | undefined {
  if (!resume) return;
  const sessions = join(userDir, "sessions");
  const dir = host.list(sessions).map((project) => join(sessions, project, resume.toLowerCase()))
    .find((dir) => host.realPath(dir));
  if (!dir) {
    // Grok would sign in and look for it on its server. With no folder at all, let it say why not.
    if (host.list(userDir).length === 0) return;
    return `cannot resume "${resume}": there is no such session in ${sessions}`;
  }
  const { sandbox_profile } = obj(parseJson(host.read(join(dir, "summary.json")) ?? ""));
  if (mode === "agent" && sandbox_profile === "read-only") {
    return "cannot resume a read-only session as an agent: a session keeps its sandbox; " +
      "resume it with readOnly: true, or start a new one";
  }
  if (system && host.read(join(dir, "system_prompt.txt"))?.includes(system.trim()) === false) {
    return "cannot change the system prompt of a resumed session; " +
      "leave out system, or start a new session";
  }
}

export function prepare(request: Request, host: Host): Preparation {
  const userDir = agentDir(host, request.cwd, "GROK_HOME", ".grok");
  const refusal = resumeRefusal(request) ?? conflict(request, userDir, host);
  if (refusal) return { refusal };
  const project = restoreProject(request, userDir, host);
  // The --trust flag would save the decision, where lifting the gate lasts for this run alone.
  // The restricted modes put back a gate that the user lifted for every folder.
  const gate = request.trustProject ? "0" : request.mode === "agent" ? undefined : "1";
  return {
    refusal: project.refusal,
    args: [...project.args ?? [], ...newSessionArgs(request)],
    env: gate ? { GROK_FOLDER_TRUST: gate } : {},
    system: [project.system, mentionDirs(request)].filter(Boolean).join("\n\n"),
  };
}
