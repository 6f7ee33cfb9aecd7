// Before it asks about trust, Pi renames `.pi/commands` in the folder that it starts in, and takes
// the folder for transcripts from that folder's settings. A restricted run may do neither.
import { join, resolve } from "node:path";
import type { Host, Preparation, Request } from "../definition.ts";
import { jsonLine, obj, objects, parseJson, str } from "../shared/json.ts";
import { isInside } from "../shared/paths.ts";
import { holdsHome, projectRoot } from "../shared/project.ts";
import { sessionId } from "../shared/session_id.ts";
import { readJson, userDirOf, withHome } from "./settings.ts";

const EMPTY_DIR = "empty";
const SEED_FILE = "seed.jsonl";

/** Whether Pi must start in an empty folder. A session's header then leads it to the project. */
function startsElsewhere({ mode, cwd }: Request, host: Host): boolean {
  const has = (name: string) => host.realPath(join(cwd, ".pi", name)) !== undefined;
  return mode !== "agent" && has("commands") && !has("prompts");
}

/** Whether the first session must be left for one that is saved, which only RPC can do. */
export function leavesSeed(request: Request, host: Host): boolean {
  return !request.resume && !request.ephemeral && startsElsewhere(request, host);
}

function inProject(dir: string, { cwd }: Request, host: Host): boolean {
  const root = projectRoot(cwd, host);
  const inside = isInside(root, host.realPath(dir) ?? dir) || isInside(cwd, dir);
  return inside && !holdsHome(root, host);
}

/** Where the bare CLI saves this project's sessions, and where a restricted run does. */
function sessionDirs(request: Request, host: Host): { bare: string; restricted: string } {
  const cwd = host.realPath(request.cwd) ?? request.cwd;
  const userDir = userDirOf(request, host);
  const name = `--${cwd.replace(/^[/\\]/, "").replace(/[/\\:]/g, "-")}--`;
  const usual = join(userDir, "sessions", name);
  const set = (dir: string) => str(readJson(dir, "settings.json", host).sessionDir);
  const chosen = (given: string | undefined) => {
    const dir = host.env("PI_CODING_AGENT_SESSION_DIR") || given;
    return dir ? resolve(cwd, withHome(dir, host)) : usual;
  };
  const users = set(userDir);
  const bare = chosen(set(join(cwd, ".pi")) ?? users);
  const allowed = request.trustProject ? bare : chosen(users);
  return {
    bare,
    restricted: allowed !== usual && inProject(allowed, request, host) ? usual : allowed,
  };
}

function fileIn(dir: string, id: string, host: Host): string | undefined {
  const name = host.list(dir).find((name) => name.endsWith(`_${id}.jsonl`));
  return name && join(dir, name);
}

/** The tools that the session to resume ended with, if its file tells. */
export function sessionTools(request: Request, host: Host): Set<unknown> | undefined {
  const dirs = Object.values(sessionDirs(request, host));
  const file = dirs.map((dir) => fileIn(dir, request.resume ?? "", host)).find(Boolean);
  const tools = new Set<unknown>();
  let text: string | undefined;
  try {
    text = file && host.read(file);
  } catch {
    // A session that is too large to read here may have lost any of them.
    return tools;
  }
  if (!text) return;
  let recorded = false;
  for (const line of text.split("\n")) {
    if (!line.includes('"role":"system"')) continue;
    const { toolsAdded, toolsRemoved } = obj(obj(parseJson(line)).message);
    recorded = true;
    for (const { name } of objects(toolsRemoved)) tools.delete(name);
    for (const { name } of objects(toolsAdded)) tools.add(name);
  }
  return recorded ? tools : undefined;
}

/** Starts on an empty session of the project's. Those that follow it are saved in `dir`. */
function seeded(request: Request, dir: string, host: Host): Preparation {
  const header = {
    type: "session",
    version: 3,
    id: sessionId(request),
    timestamp: new Date(0).toISOString(),
    cwd: host.realPath(request.cwd) ?? request.cwd,
  };
  return {
    cwd: join(request.dir, EMPTY_DIR),
    args: ["--session-dir", dir, "--session", join(request.dir, SEED_FILE)],
    files: { [SEED_FILE]: jsonLine(header) },
  };
}

/** Chooses the session, the folder that it is saved in, and the folder to start in. */
export function placeSession(request: Request, host: Host): Preparation {
  const { mode, resume, ephemeral } = request;
  const elsewhere = startsElsewhere(request, host);
  // A session in memory would belong to the empty folder, so this one goes with the private folder.
  if (ephemeral) return elsewhere ? seeded(request, request.dir, host) : { args: ["--no-session"] };
  if (mode === "agent" && !resume) return {};
  const { bare, restricted } = sessionDirs(request, host);
  const own = mode === "agent" ? bare : restricted;
  if (bare === restricted && !elsewhere) return { args: resume ? ["--session", resume] : [] };

  const dir = resume && [own, bare, restricted].find((dir) => fileIn(dir, resume, host)) || own;
  if (mode !== "agent" && dir !== restricted && inProject(dir, request, host)) {
    return {
      refusal:
        `cannot resume "${resume}" in this mode, as it is saved in the project, in ${dir}; ` +
        "resume it as an agent, or begin a new session",
    };
  }
  const args = ["--session-dir", dir];
  if (!resume) return elsewhere ? seeded(request, dir, host) : { args };
  if (!elsewhere) return { args: [...args, "--session", resume] };
  const file = fileIn(dir, resume, host) ?? resume;
  return { cwd: join(request.dir, EMPTY_DIR), args: [...args, "--session", file] };
}
