// In a folder that it does not trust, Grok drops the project's deny rules along with its code. This
// reads them, so that they can be passed as flags.
import { isAbsolute, join, posix, sep } from "node:path";
import type { Host, Json, Preparation, Request } from "../definition.ts";
import { isObject, obj, objects, parseJson, str, strings } from "../shared/json.ts";
import { ancestors } from "../shared/paths.ts";
import { parseToml } from "../shared/toml.ts";
import { searchedDirs, userDir } from "./home.ts";

const CLAUDE_SETTINGS = [".claude/settings.json", ".claude/settings.local.json"];
const SETTINGS = [".grok/config.toml", ...CLAUDE_SETTINGS];
const TOOLS = ["Bash", "Read", "Edit", "Write", "Grep", "Glob", "MCPTool", "WebFetch", "WebSearch"];
/** A rule for another CLI's tool is skipped in a file, but stops Grok when it comes as a flag. */
const KNOWN_RULE = new RegExp(
  `^((${TOOLS.join("|")})\\s*\\([^]*\\)|(?!Notebook|EnterWorktree)[^(]+)$`,
);
/** A rule about reading a path that begins in some folder, and not at any depth. */
const PATH_RULE = /^(Read|Grep)\s*\((?!\*\*|\*\)|~)([^]+)\)$/;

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

/** A folder as the start of a glob. */
function globOf(dir: string): string {
  return dir.split(sep).join("/").replace(/[*[\]{}(),\\]/g, "?");
}

/**
 * More rules for the paths that `rule` names from `dir`. Grok reads a relative path from `cwd`,
 * wherever the rule stands, and hands a path to ripgrep as it is, where `./a` matches nothing.
 */
function reinforcements(rule: string, dir: string, cwd: string): string[] {
  const [, tool, pattern] = PATH_RULE.exec(rule) ?? [];
  if (!pattern) return [];
  const path = isAbsolute(pattern) ? pattern : posix.join(globOf(dir), pattern);
  // Ripgrep sees a path as the model spelled it, so only its end can be relied on.
  const start = ancestors(cwd).map((parent) => posix.join(globOf(parent), "/"))
    .find((start) => path.startsWith(start)) ?? "";
  // Only ripgrep reads braces, so Grok does not deny every search in a project below such a name.
  const tail = path.slice(start.length).replace(/^[^/{}*]+(?=\/|$)/, "{$&}");
  return [`${tool}(${path})`, `Grep(**/${tail})`];
}

function settingsAt(path: string, host: Host): unknown {
  const text = host.read(path)?.trim();
  if (!text) return {};
  return path.endsWith(".toml") ? parseToml(text) : parseJson(text);
}

/** Grok applies these itself, but for what `reinforcements` adds. */
function userRules(request: Request, host: Host): string[] {
  const home = host.home() ?? request.cwd;
  const paths = CLAUDE_SETTINGS.map((name) => join(home, name));
  return [join(userDir(request, host), "config.toml"), ...paths]
    .flatMap((path) => rulesIn(obj(settingsAt(path, host)), "deny"));
}

export function denyRules(request: Request, host: Host): Pick<Preparation, "args" | "refusal"> {
  if (request.mode === "advisor") return { args: [] };
  const isReadOnly = request.mode === "readOnly";
  const cwd = host.realPath(request.cwd) ?? request.cwd;
  // Nobody is there to ask, so in read-only mode a rule that asks denies.
  const actions = isReadOnly ? ["deny", "ask"] : ["deny"];
  const rules: string[] = [];
  for (const dir of searchedDirs(request, host)) {
    for (const path of SETTINGS.map((name) => join(dir, name))) {
      const settings = settingsAt(path, host);
      if (!isObject(settings)) {
        return { refusal: `cannot apply the deny rules in ${path}: it does not parse; mend it` };
      }
      const found = actions.flatMap((action) => rulesIn(settings, action));
      rules.push(...found, ...found.flatMap((rule) => reinforcements(rule, dir, cwd)));
    }
  }
  if (isReadOnly) {
    rules.push(...userRules(request, host).flatMap((rule) => reinforcements(rule, cwd, cwd)));
  }
  return { args: [...new Set(rules)].map((rule) => `--deny=${rule}`) };
}
