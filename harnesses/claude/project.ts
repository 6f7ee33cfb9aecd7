// Leaving out a project's settings leaves out its code. This puts back its rules and instructions.
import { dirname, join, resolve } from "node:path";
import type { Host, Preparation, Request } from "../definition.ts";
import { isObject, obj, parseJson, strings } from "../shared/json.ts";
import { ancestors, isInside } from "../shared/paths.ts";

const MAX_IMPORT_DEPTH = 4;

/** In a project's settings, `/x` starts at the project. `//x` is absolute wherever it stands. */
function anchor(rule: string, project: string): string {
  const root = project.replaceAll("\\", "/").replace(
    /^([A-Z]):/i,
    (_, drive) => `/${drive.toLowerCase()}`,
  )
    .replace(/[*?[\]]/g, "\\$&").replace(/\/$/, "");
  return rule.replace(/^(Read|Edit|Glob|Grep)\(\/(?!\/)/, (_, tool) => `${tool}(/${root}/`);
}

function instructions(cwd: string, host: Host): string {
  const seen = new Set<string>();
  const sections: string[] = [];
  // A file, or what it imports, may not lead out of the folder whose instructions these are.
  const include = (path: string, root: string, depth: number): void => {
    const real = isInside(root, path) ? host.realPath(path) : undefined;
    if (!real || seen.has(real)) return;
    if (real !== path && !isInside(host.realPath(root) ?? root, real)) return;
    seen.add(real);
    const text = host.read(path);
    if (!text?.trim()) return;
    sections.push(`Project instructions from ${path}:\n\n${text.trim()}`);
    if (depth === MAX_IMPORT_DEPTH) return;
    for (
      const [, target] of text.replace(/```[^]*?```|`[^`\n]*`/g, "").matchAll(
        /(?:^|\s)@(\S+\.(?:md|txt))\b/g,
      )
    ) {
      include(resolve(dirname(path), target), root, depth + 1);
    }
  };
  for (const dir of ancestors(cwd).reverse()) {
    // The user's own file in ~/.claude is loaded by the CLI.
    const nested = dir === host.home() ? [] : [".claude/CLAUDE.md"];
    for (const name of ["CLAUDE.md", ...nested, "CLAUDE.local.md"]) {
      include(join(dir, name), dir, 0);
    }
  }
  const rules = join(cwd, ".claude", "rules");
  for (const name of cwd === host.home() ? [] : host.list(rules).sort()) {
    if (name.endsWith(".md")) include(join(rules, name), cwd, 0);
  }
  if (sections.length === 0) include(join(cwd, "AGENTS.md"), cwd, 0);
  return sections.join("\n\n");
}

export function restoreProject({ mode, cwd, trustProject }: Request, host: Host): Preparation {
  if (mode !== "readOnly" || trustProject) return {};
  const deny: string[] = [];
  for (const name of ["settings.json", "settings.local.json"]) {
    const path = join(cwd, ".claude", name);
    const settings = parseJson(host.read(path)?.trim() || "{}");
    if (!isObject(settings)) {
      return {
        refusal: `cannot apply the deny rules in ${path}: it is not a JSON object; mend it`,
      };
    }
    // Nobody is there to ask, so a rule that asks denies.
    const permissions = obj(settings.permissions);
    const rules = [...strings(permissions.deny), ...strings(permissions.ask)];
    deny.push(...rules.map((rule) => anchor(rule, cwd)));
  }
  return {
    args: deny.length > 0 ? ["--settings", JSON.stringify({ permissions: { deny } })] : [],
    system: instructions(cwd, host),
  };
}
