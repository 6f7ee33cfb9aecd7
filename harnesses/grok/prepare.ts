import { join } from "node:path";
import type { Host, Preparation, Request } from "../definition.ts";
import { obj, parseJson } from "../shared/json.ts";
import { agentDir, mentionDirs } from "../shared/paths.ts";
import { HEADING, restoreProject } from "./project.ts";
import { newSessionArgs, resumeRefusal } from "../shared/session_id.ts";

/** A session keeps its first sandbox and system prompt, and Grok would go on without a word. */
function resumed(request: Request, additions: string[], userDir: string, host: Host): Preparation {
  const id = request.resume!.toLowerCase();
  const sessions = join(userDir, "sessions");
  const dir = host.list(sessions).map((project) => join(sessions, project, id))
    .find((dir) => host.realPath(dir));
  if (!dir) {
    // Grok would sign in and look for it on its server. With no folder at all, let it say why not.
    if (host.list(userDir).length === 0) return {};
    return { refusal: `cannot resume "${id}": there is no such session in ${sessions}` };
  }
  const { sandbox_profile } = obj(parseJson(host.read(join(dir, "summary.json")) ?? ""));
  if (request.mode === "agent" && sandbox_profile === "read-only") {
    return {
      refusal: "cannot resume a read-only session as an agent: a session keeps its sandbox; " +
        "resume it with readOnly: true, or start a new one",
    };
  }
  // --rules does nothing here, so what is new goes into a copy of the saved prompt.
  const saved = host.read(join(dir, "system_prompt.txt"));
  // Instructions that were edited since would pile up, so only a session with none gets them.
  const texts = additions.filter((text) => !(text.includes(HEADING) && saved?.includes(HEADING)));
  if (request.system) texts.push(request.system);
  const missing = texts.filter((text) => !saved?.includes(text.trim()));
  if (missing.length === 0) return {};
  if (!saved) return { refusal: `cannot add to the system prompt: ${dir} holds none` };
  return { args: [`--system-prompt-override=${[saved, ...missing].join("\n\n")}`] };
}

export function prepare(request: Request, host: Host): Preparation {
  const userDir = agentDir(host, request.cwd, "GROK_HOME", ".grok");
  const project = restoreProject(request, userDir, host);
  const refusal = resumeRefusal(request) ?? project.refusal;
  if (refusal) return { refusal };
  const additions = [project.system, mentionDirs(request)].flatMap((text) => text || []);
  const session = request.resume
    ? resumed(request, additions, userDir, host)
    : { args: newSessionArgs(request), system: additions.join("\n\n") };
  // The --trust flag would save the decision, where lifting the gate lasts for this run alone.
  // The restricted modes put back a gate that the user lifted for every folder.
  const gate = request.trustProject ? "0" : request.mode === "agent" ? undefined : "1";
  return {
    ...session,
    args: [...project.args ?? [], ...session.args ?? []],
    env: gate ? { GROK_FOLDER_TRUST: gate } : {},
  };
}
