import { join, resolve } from "node:path";
import type { Host, Preparation, Request } from "../definition.ts";
import { contentsOf, CONTEXT_FILES, startFiles, systemAdditions } from "../protocols/pi_context.ts";
import { resumeRefusal } from "../protocols/pi_input.ts";
import { obj, strings } from "../shared/json.ts";
import { EXTENSION, EXTENSION_FILE, needsExtension } from "./extension.ts";
import { placeSession, sessionTools } from "./sessions.ts";
import { configDirs, defaultTools, readJson, userDirOf, withHome } from "./settings.ts";

const INSTRUCTIONS = ["AGENTS.override.md", ...CONTEXT_FILES];
/** What Pi reads from a configuration folder as a session starts. */
const ENTRIES = [
  "settings.json",
  "models.json",
  "mcp.json",
  "extensions",
  "SYSTEM.md",
  "APPEND_SYSTEM.md",
];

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

/** With a project trusted, Pi installs the packages that it lacks in its own `.pi` folder. */
function installRefusal({ mode, cwd, trustProject }: Request, host: Host): string | undefined {
  if (mode === "agent" || !trustProject) return;
  const dir = join(cwd, ".pi");
  const entries = [readJson(dir, "settings.json", host).packages].flat();
  const missing = strings(entries.map((entry) => obj(entry).source ?? entry)).find((source) => {
    const name = /^npm:(@?[^@]+)/.exec(source)?.[1];
    if (name) return !host.realPath(join(dir, "npm", "node_modules", name));
    const repository = /^(?:git|https?|ssh):.*\/([^/@]+?)(?:\.git)?(?:@[^/]*)?$/.exec(source)?.[1];
    return repository && !holds(join(dir, "git"), repository, host);
  });
  return missing && `would install ${missing} in ${dir}, which this mode forbids; ` +
      "start pi there once, or retry without trustProject";
}

/** A clone is kept under its server's name and its owner's. */
function holds(dir: string, name: string, host: Host, depth = 3): boolean {
  const names = depth > 0 ? host.list(dir) : [];
  return names.includes(name) ||
    names.some((next) => holds(join(dir, next), name, host, depth - 1));
}

export function prepare(request: Request, host: Host, live = false): Preparation {
  const dirs = configDirs(request, host);
  const session = placeSession(request, host);
  const refusal = resumeRefusal(request) ?? session.refusal ?? installRefusal(request, host) ??
    imageRefusal(request, dirs, host);
  if (refusal) return { refusal };

  const userDir = userDirOf(request, host);
  const additions = systemAdditions(request, host, { userDir, dirs, names: INSTRUCTIONS });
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

export function dependsOn(request: Request, host: Host): unknown {
  const dirs = configDirs(request, host);
  const userDir = userDirOf(request, host);
  const named = dirs.flatMap((dir) =>
    strings(readJson(dir, "settings.json", host).extensions)
      .map((path) => contentsOf(resolve(dir, withHome(path, host)), host))
  );
  return [
    startFiles(request, host, { userDir, dirs, names: INSTRUCTIONS, entries: ENTRIES }),
    named,
  ];
}
