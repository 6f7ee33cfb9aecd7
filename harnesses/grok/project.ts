// In a folder that it does not trust, Grok drops the rules and instructions along with the code.
// This reads them, so that they can be passed as flags.
import { join } from "node:path";
import { parseToml } from "../shared/toml.ts";
import type { Host, Json, Preparation, Request } from "../definition.ts";
import { isObject, obj, objects, parseJson, str, strings } from "../shared/json.ts";
import { ancestors, isInside } from "../shared/paths.ts";

export const HEADING = "Project instructions from ";
const INSTRUCTIONS = [
  ...["Agents.md", "Claude.md", "CLAUDE.md", "CLAUDE.local.md", "AGENT.md", "AGENTS.md"],
  ...[".claude/CLAUDE.md", ".claude/CLAUDE.local.md"],
];
const RULE_FOLDERS = [".grok/rules", ".claude/rules", ".cursor/rules"];
const SETTINGS = [".grok/config.toml", ".claude/settings.json", ".claude/settings.local.json"];
const TOOLS = ["Bash", "Read", "Edit", "Write", "Grep", "Glob", "MCPTool", "WebFetch", "WebSearch"];
/** A rule for another CLI's tool is skipped in a file, but stops Grok when it comes as a flag. */
const KNOWN_RULE = new RegExp(
  `^((${TOOLS.join("|")})\\s*\\([^]*\\)|(?!Notebook|EnterWorktree)[^(]+)$`,
);

/** From the repository's root down to `cwd`, or `cwd` alone. The home's files are the user's own. */
function projectDirs(cwd: string, host: Host): string[] {
  const dirs = ancestors(cwd);
  const root = dirs.findIndex((dir) => host.realPath(join(dir, ".git")));
  return dirs.slice(0, Math.max(root, 0) + 1).filter((dir) => dir !== host.home()).reverse();
}

function isTrusted(request: Request, root: string, userDir: string, host: Host): boolean {
  if (request.trustProject) return true;
  const read = (name: string) => obj(parseToml(host.read(join(userDir, name)) ?? ""));
  if (request.mode === "agent") {
    const gate = host.env("GROK_FOLDER_TRUST") ?? obj(read("config.toml").folder_trust).enabled;
    if (/^(0|false|off|no)$/i.test(String(gate))) return true;
  }
  const folders = obj(read("trusted_folders.toml").folders);
  return obj(folders[host.realPath(root) ?? root]).trusted === true;
}

/** Spells an entry of `[permission] rules` as the flag does. */
function compact({ tool, pattern, pattern_mode }: Json): string {
  const kind = tool === "mcp" ? "mcptool" : tool;
  const name = TOOLS.find((name) => name.toLowerCase() === kind);
  const glob = str(pattern) ?? "*";
  return name ? `${name}(${pattern_mode === "domain" ? "domain:" : ""}${glob})` : glob;
}

/** The flag splits at commas, so each becomes a wildcard, and a command stays a prefix. */
function withoutCommas(rule: string): string {
  if (!rule.includes(",")) return rule;
  return rule.replaceAll(",", "?").replace(/^(Bash\s*\([^]*?)(:?\*)?\)$/, "$1*)");
}

function rulesIn(settings: Json, action: string): string[] {
  const permission = obj(settings.permission ?? settings.permissions);
  const entries = objects(permission.rules).filter((rule) => rule.action === action);
  return [...strings(permission[action]), ...entries.map(compact)].map((rule) => rule.trim())
    .filter((rule) => KNOWN_RULE.test(rule)).map(withoutCommas);
}

function instructions(dirs: readonly string[], { os }: Request, host: Host): string {
  const root = host.realPath(dirs[0]) ?? dirs[0];
  const paths = dirs.flatMap((dir) => [
    ...INSTRUCTIONS.map((name) => join(dir, name)),
    ...RULE_FOLDERS.map((folder) => join(dir, folder)).flatMap((folder) =>
      host.list(folder).filter((name) => name.endsWith(".md")).sort()
        .map((name) => join(folder, name))
    ),
  ]);
  // They travel in one argument, which has to leave room for the caller's own text.
  let room = os === "windows" ? 16_000 : 64_000;
  const seen = new Set<string>();
  const sections: string[] = [];
  for (const path of paths) {
    const real = host.realPath(path);
    // A link may not lead out of the project.
    const text = real && isInside(root, real) ? host.read(path)?.trim() : undefined;
    if (!text || seen.has(text)) continue;
    seen.add(text);
    const size = new TextEncoder().encode(text).length;
    if (size > room || text.includes("\0")) {
      sections.push(`Read the project instructions in ${path} before you begin.`);
    } else {
      room -= size;
      sections.push(`${HEADING}${path}:\n\n${text}`);
    }
  }
  return sections.join("\n\n");
}

export function restoreProject(request: Request, userDir: string, host: Host): Preparation {
  const dirs = request.mode === "advisor" ? [] : projectDirs(request.cwd, host);
  if (dirs.length === 0) return {};
  // Nobody is there to ask, so in read-only mode a rule that asks denies.
  const actions = request.mode === "readOnly" ? ["deny", "ask"] : ["deny"];
  const args: string[] = [];
  for (const path of dirs.flatMap((dir) => SETTINGS.map((name) => join(dir, name)))) {
    const text = host.read(path)?.trim();
    if (!text) continue;
    const settings = path.endsWith(".toml") ? parseToml(text) : parseJson(text);
    if (!isObject(settings)) {
      return { refusal: `cannot apply the deny rules in ${path}: it does not parse; mend it` };
    }
    const rules = actions.flatMap((action) => rulesIn(settings, action));
    args.push(...rules.map((rule) => `--deny=${rule}`));
  }
  if (isTrusted(request, dirs[0], userDir, host)) return { args };
  return { args, system: instructions(dirs, request, host) };
}
