// The arguments that depend on the user's and the project's configuration.
import type { Host, Preparation, Request, Template } from "../definition.ts";
import { obj, str } from "../shared/json.ts";
import { UUID } from "../shared/session_id.ts";
import { readSettings, type Settings } from "./config.ts";
import { withoutGitFilters } from "./git.ts";
import { restrictMcp } from "./mcp.ts";
import { profileFor, profileName } from "./permissions.ts";
import { setting } from "../shared/toml.ts";

export const PROVEN_VERSION = "0.177.4";
export const EXEC: Template = ["exec", "--skip-git-repo-check"];
export const APP_SERVER: Template = ["app-server"];

/** A rule allows unless it says otherwise, and what it allows runs outside the sandbox. */
const ANY_RULE = /^[ \t]*[^\s#]/m;
const FORBIDDING_RULE = /\b(forbidden|prompt|deny)\b/;

/** Tools that act outside the sandbox, on approvals that cannot all be found and withdrawn. */
const UNCONFINED_FEATURES = ["apps", "plugins", "image_generation", "skill_mcp_dependency_install"];

/** What each mode needs besides its sandbox. */
export const GUARDS: Readonly<Record<"readOnly" | "agent", Template>> = {
  readOnly: [
    ...setting("approval_policy", "never"),
    ...setting("approvals_reviewer", "user"),
    ...setting("features", Object.fromEntries(UNCONFINED_FEATURES.map((name) => [name, false]))),
  ],
  agent: setting("approval_policy", "never"),
};

/** What read-only mode takes back from this configuration. */
function restrictions(request: Request, settings: Settings, host: Host): Preparation {
  const { config, trusted } = settings;
  const mcp = restrictMcp(settings, host);
  const git = trusted ? {} : withoutGitFilters(request.cwd, host);
  return {
    args: [
      ...mcp.args ?? [],
      ...git.args ?? [],
      // The old name for apps outranks the new one.
      ...obj(config.features).connectors ? setting("features.connectors", false) : [],
      ...obj(config.memories).dedicated_tools ? setting("memories.dedicated_tools", false) : [],
    ],
    env: git.env,
    warnings: mcp.warnings,
  };
}

/** `command` opens the dialect's arguments. Only exec can be told to ignore execpolicy rules. */
function prepare(command: Template, request: Request, host: Host): Preparation {
  // Anything else is taken for a thread's name, and an unknown name starts a new thread.
  if (request.resume !== undefined && !UUID.test(request.resume)) {
    return { refusal: "resumes by UUID only; pass the sessionId of an earlier result" };
  }
  const settings = readSettings(request, host);
  const { layers, config, project, broken } = settings;
  if (broken) return { refusal: `cannot apply the rules in ${broken}: it is not TOML; mend it` };

  const readOnly = request.mode === "readOnly";
  const keepsRules = !readOnly || command !== EXEC ||
    layers.some(({ rules, loaded }) => loaded && FORBIDDING_RULE.test(rules));
  const confine = readOnly && keepsRules && layers.some(({ rules }) => ANY_RULE.test(rules));
  const profile = profileFor(request, settings, confine);
  const name = profileName(request);
  const restricted = readOnly ? restrictions(request, settings, host) : {};
  const trust = Object.fromEntries(project.map((dir) => [dir, { trust_level: "trusted" }]));
  return {
    spec: profile && {
      args: [
        ...command,
        ...GUARDS[readOnly ? "readOnly" : "agent"],
        ...keepsRules ? [] : ["--ignore-rules"],
      ],
      // Profiles are in beta, and a version that does not honour ours would use the user's sandbox.
      minVersion: PROVEN_VERSION,
    },
    args: [
      ...profile ? setting("default_permissions", name) : [],
      ...profile ? setting(`permissions.${name}`, profile) : [],
      ...restricted.args ?? [],
      // --trust would write this into the user's configuration.
      ...request.trustProject ? setting("projects", trust) : [],
    ],
    env: restricted.env,
    // The caller's text takes the place of this setting.
    system: request.system && str(config.developer_instructions),
    warnings: [
      ...restricted.warnings ?? [],
      ...layers.filter(({ rules, loaded }) => !loaded && FORBIDDING_RULE.test(rules))
        .map(({ dir }) => `The command rules in ${dir} apply only if the project is trusted`),
    ],
  };
}

export function prepareExec(request: Request, host: Host): Preparation {
  const split = request.images?.find((path) => path.includes(","));
  if (split) {
    return { refusal: `cannot attach ${split}: Codex splits a path at a comma; rename it` };
  }
  const prepared = prepare(EXEC, request, host);
  if (!request.resume || !request.system) return prepared;
  const moved =
    "A resumed Codex thread keeps its system prompt, so system opens the prompt instead";
  return { ...prepared, warnings: [...prepared.warnings ?? [], moved] };
}

export function prepareAppServer(request: Request, host: Host): Preparation {
  return prepare(APP_SERVER, request, host);
}
