// In a folder that it does not trust, Grok drops the project's deny rules along with its code. This
// reads them, so that they can be passed as flags.
import { join } from "node:path";
import type { Host, Json, Preparation, Request } from "../definition.ts";
import { isObject, obj, objects, parseJson, str, strings } from "../shared/json.ts";
import { parseToml } from "../shared/toml.ts";
import { searchedDirs } from "./home.ts";

const SETTINGS = [".grok/config.toml", ".claude/settings.json", ".claude/settings.local.json"];
const TOOLS = ["Bash", "Read", "Edit", "Write", "Grep", "Glob", "MCPTool", "WebFetch", "WebSearch"];
/** A rule for another CLI's tool is skipped in a file, but stops Grok when it comes as a flag. */
const KNOWN_RULE = new RegExp(
  `^((${TOOLS.join("|")})\\s*\\([^]*\\)|(?!Notebook|EnterWorktree)[^(]+)$`,
);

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

export function denyRules(request: Request, host: Host): Pick<Preparation, "args" | "refusal"> {
  const dirs = request.mode === "advisor" ? [] : searchedDirs(request, host);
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
  return { args };
}
