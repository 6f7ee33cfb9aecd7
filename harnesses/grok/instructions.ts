// Grok leaves out an untrusted project's instructions, and follows any link in a trusted one's.
import { join, resolve } from "node:path";
import type { Host, Request } from "../definition.ts";
import { instructionsSection, isStray } from "../shared/instructions.ts";
import { obj, strings } from "../shared/json.ts";
import { isInside } from "../shared/paths.ts";
import { mainCheckout, projectRoot } from "../shared/project.ts";
import { isTrusted, searchedDirs, trustedFolders, userDir, userFile } from "./home.ts";

const NAMES = ["Agents.md", "Claude.md", "CLAUDE.md", "CLAUDE.local.md", "AGENT.md", "AGENTS.md"];
const NESTED_NAMES = [".claude/CLAUDE.md", ".claude/CLAUDE.local.md"];
const VENDORS = [".grok", ".claude", ".cursor"];
const SKILL_FOLDERS = [...VENDORS, ".agents"].flatMap((vendor) => [
  join(vendor, "skills"),
  join(vendor, "commands"),
]);
const MAX_SKILL_DEPTH = 6;

/** How a run gets its instructions. */
export interface Instructions {
  /** Those that we must pass ourselves. */
  text: string;
  /** The files that are left out. */
  strays: string[];
  /** Grok's own searches that would find one of those, as an agent file names them. */
  unsafeSearches: ("agentsMd" | "discoverSkills")[];
}

function rulesIn(folder: string, host: Host): string[] {
  return host.list(folder).filter((name) => name.endsWith(".md")).sort()
    .map((name) => join(folder, name));
}

function projectFiles(dirs: readonly string[], host: Host): string[] {
  return dirs.flatMap((dir) => [
    ...[...NAMES, ...NESTED_NAMES].map((name) => join(dir, name)),
    ...VENDORS.flatMap((vendor) => rulesIn(join(dir, vendor, "rules"), host)),
  ]);
}

function userFiles(request: Request, host: Host): string[] {
  const home = host.home() ?? request.cwd;
  const dirs = [userDir(request, host), join(home, ".claude"), join(home, ".cursor")];
  const extra = strings(obj(userFile("config.toml", request, host).paths).extra_rule_dirs)
    .map((dir) => resolve(home, dir.replace(/^~[/\\]/, "")));
  return [
    ...dirs.flatMap((dir) => NAMES.map((name) => join(dir, name))),
    ...[...dirs.map((dir) => join(dir, "rules")), ...extra].flatMap((dir) => rulesIn(dir, host)),
  ];
}

/** Grok describes a skill by its file's first lines. A folder that leads out is not entered. */
function straySkills(path: string, root: string, host: Host, depth = 0): string[] {
  if (isStray(path, root, host)) return [path];
  if (depth === MAX_SKILL_DEPTH) return [];
  return host.list(path).filter((name) => /\.md$|^[^.]+$/.test(name) || depth === 0)
    .flatMap((name) => straySkills(join(path, name), root, host, depth + 1));
}

function sections(paths: readonly string[], host: Host): string {
  const byText = new Map<string, string>();
  for (const path of paths) {
    const text = host.read(path)?.trim();
    if (text && !byText.has(text)) byText.set(text, instructionsSection(path, text));
  }
  return [...byText.values()].join("\n\n");
}

/** Versions of Grok differ on whether trust in a folder covers the repositories below it. */
function mayBeTrusted(root: string, request: Request, host: Host): boolean {
  const places = [host.realPath(request.cwd) ?? request.cwd, mainCheckout(root, host)];
  return trustedFolders(request, host).some((dir) => places.some((place) => isInside(dir, place)));
}

/** Every file that Grok may read as instructions. */
export function instructionFiles(request: Request, host: Host): string[] {
  return [...userFiles(request, host), ...projectFiles(searchedDirs(request, host), host)];
}

export function instructionsFor(request: Request, host: Host): Instructions {
  const trusted = isTrusted(request, host);
  const root = projectRoot(request.cwd, host);
  const searches = trusted || mayBeTrusted(root, request, host);
  const isIdle = request.mode === "agent" ? trusted : request.mode === "advisor" && !searches;
  if (isIdle) return { text: "", strays: [], unsafeSearches: [] };

  const dirs = searchedDirs(request, host);
  const found = projectFiles(dirs, host);
  const strays = found.filter((path) => isStray(path, root, host));
  const sound = found.filter((path) => !strays.includes(path));
  if (request.mode === "agent" || !searches) {
    return { text: sections(sound, host), strays, unsafeSearches: [] };
  }

  const unsafeSearches: Instructions["unsafeSearches"] = [];
  let passed = trusted || request.mode === "advisor" ? [] : sound;
  if (strays.length > 0) {
    // The one switch turns off the user's own instructions too.
    unsafeSearches.push("agentsMd");
    passed = [...userFiles(request, host), ...sound];
  }
  const skills = dirs.flatMap((dir) => SKILL_FOLDERS.map((folder) => join(dir, folder)))
    .flatMap((folder) => straySkills(folder, root, host));
  if (skills.length > 0) unsafeSearches.push("discoverSkills");
  return { text: sections(passed, host), strays: [...strays, ...skills], unsafeSearches };
}
