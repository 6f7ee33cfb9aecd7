import { join } from "node:path";
import type { Host, Preparation, Request } from "../definition.ts";
import { CONTEXT_FILES, systemAdditions } from "../protocols/pi_context.ts";
import { resumeRefusal } from "../protocols/pi_input.ts";
import { obj } from "../shared/json.ts";
import { EXTENSION, EXTENSION_FILE, needsExtension } from "./extension.ts";
import { placeSession, sessionTools } from "./sessions.ts";
import { configDirs, defaultTools, readJson, userDirOf } from "./settings.ts";

/** A resumed session keeps the tools of its last turn, which may have been an advisor's. */
function lostTools(request: Request, dirs: readonly string[], host: Host): string[] {
  if (!request.resume || request.mode !== "agent") return [];
  const kept = sessionTools(request, host);
  const tools = defaultTools(dirs, host);
  return tools.every((name) => kept?.has(name) ?? true) ? [] : tools;
}

function imageRefusal(request: Request, dirs: readonly string[], host: Host): string | undefined {
  if (!request.images?.length) return;
  const blocks = (dir: string) => obj(readJson(dir, "settings.json", host).images).blockImages;
  const dir = dirs.find((dir) => blocks(dir) !== undefined);
  if (!dir || !blocks(dir)) return;
  return `would send no image; turn off images.blockImages in ${join(dir, "settings.json")}`;
}

export function prepare(request: Request, host: Host, live = false): Preparation {
  const dirs = configDirs(request, host);
  const session = placeSession(request, host);
  const refusal = resumeRefusal(request) ?? session.refusal ?? imageRefusal(request, dirs, host);
  if (refusal) return { refusal };

  const userDir = userDirOf(request, host);
  const names = ["AGENTS.override.md", ...CONTEXT_FILES];
  const additions = systemAdditions(request, host, { userDir, dirs, names });
  const lost = lostTools(request, dirs, host);
  const extended = live || needsExtension(request, dirs, host);
  return {
    ...additions,
    // The first version whose --tools can add to a session's tools.
    spec: lost.length > 0 ? { minVersion: "1.1.0" } : undefined,
    cwd: session.cwd,
    args: [
      ...lost.length > 0 ? ["--tools", lost.map((name) => `+${name}`).join()] : [],
      ...extended ? ["--extension", join(request.dir, EXTENSION_FILE)] : [],
      ...session.args ?? [],
      ...additions.args ?? [],
    ],
    files: { ...session.files, ...extended ? { [EXTENSION_FILE]: EXTENSION } : {} },
  };
}
