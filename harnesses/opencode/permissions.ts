// The permissions of the read-only agent. In OpenCode the last rule that matches wins, and an
// agent's come last, so allowing `read` would undo every deny rule. They are restated here.
import type { Json } from "../definition.ts";
import { isObject, merge, obj } from "../shared/json.ts";
import { fits } from "./config.ts";

type Action = "allow" | "deny";
type Rule = readonly [pattern: string, action: Action];

/** What one configuration says of one permission: its general answer, then its exceptions. */
interface Policy {
  general?: Action;
  rules: readonly Rule[];
}

export interface Reach {
  /** The folders that the caller added. */
  addDirs: readonly string[];
  /** For a run outside the project: its folder, and the path from the run's worktree to its own. */
  away?: { project: string; prefix: string };
}

/** OpenCode's own default, which asks before these are read. */
const ENV_FILES: Rule[] = [["*.env", "deny"], ["*.env.*", "deny"], ["*.env.example", "allow"]];

/** The permissions that hold for the agent named `agent`, in order. `tools` is their older form. */
export function permissionsOf(configs: readonly Json[], agent: string): Json[] {
  const agents = configs.map((config) => obj(obj(config.agent)[agent]));
  return [configs, agents].map((layers) => {
    const switches = Object.entries(merge(...layers.map(({ tools }) => obj(tools))));
    return merge(
      Object.fromEntries(switches.map(([tool, on]) => [tool, on ? "allow" : "deny"])),
      ...layers.map(({ permission }) => byPattern(permission)),
    );
  });
}

function byPattern(value: unknown): Json {
  return typeof value === "string" ? { "*": value } : isObject(value) ? value : {};
}

/** Nobody is there to ask. A rule that asks denies, unless it only asks about everything. */
function policy(name: string, permissions: readonly Json[], defaults: Rule[] = []): Policy {
  let general: Action | undefined;
  let rules = [...defaults];
  for (const [key, value] of permissions.flatMap((permission) => Object.entries(permission))) {
    for (const [pattern, action] of fits(name, key) ? Object.entries(byPattern(value)) : []) {
      if (pattern !== "*") rules.push([pattern, action === "allow" ? "allow" : "deny"]);
      else if (action === "allow" || action === "deny") [general, rules] = [action, []];
      else general = undefined;
    }
  }
  return { general, rules };
}

/** Joins two policies so that the project's allows nothing that the user's denies. */
function narrow(user: Policy, project: Policy, usual: Action): Required<Policy> {
  // OpenCode would fill in a placeholder, and show the model the result in a denial.
  const rules = project.rules.map(([pattern, action]): Rule => [
    pattern.replace(/\{(?:env|file):[^}]*\}?/g, "*"),
    action,
  ]);
  if ((user.general ?? usual) === "allow") {
    return { general: project.general ?? "allow", rules: [...rules, ...user.rules] };
  }
  const denials = rules.filter(([, action]) => action === "deny");
  return { general: "deny", rules: project.general === "deny" ? [] : [...user.rules, ...denials] };
}

function written(general: Action, rules: readonly Rule[]): Json {
  const ordered = new Map([["*", general]]);
  for (const [pattern, action] of rules) {
    ordered.delete(pattern);
    ordered.set(pattern, action);
  }
  return Object.fromEntries(ordered);
}

export function readOnlyPermission(user: Json[], project: Json[], { addDirs, away }: Reach): Json {
  const joined = (name: string, usual: Action, defaults?: Rule[]) =>
    narrow(policy(name, user, defaults), policy(name, project), usual);
  const open = (dir: string): Rule => [`${dir.replace(/[/\\]$/, "")}/*`, "allow"];
  const anchor = ([pattern, action]: Rule): Rule => [
    away?.prefix && !pattern.startsWith("*") ? `${away.prefix}/${pattern}` : pattern,
    action,
  ];
  const [glob, grep] = [joined("glob", "allow"), joined("grep", "allow")];
  const read = joined("read", "allow", ENV_FILES);
  const outside = joined("external_directory", "deny");
  return {
    "*": "deny",
    read: written(read.general, read.rules.map(anchor)),
    glob: written(glob.general, glob.rules),
    grep: written(grep.general, grep.rules),
    external_directory: written(outside.general, [
      ...addDirs.map(open),
      ...outside.rules,
      ...away ? [open(away.project)] : [],
    ]),
  };
}
