// The arguments that depend on the user's and the project's configuration.
import type { Host, Json, Preparation, Request, Template } from "../definition.ts";
import { obj, str } from "../json.ts";
import { mapValues, merge, readSettings, type Settings } from "./config.ts";
import { withoutGitFilters } from "./git.ts";
import { profileFor, profileName } from "./permissions.ts";
import { setting } from "./toml.ts";

export const PROVEN_VERSION = "0.177.4";

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const FORBIDS = /\b(forbidden|prompt|deny)\b/;

/** Tools that act outside the sandbox, on approvals that cannot all be found and withdrawn. */
const UNCONFINED_FEATURES = [
  "apps",
  "plugins",
  "image_generation",
  "skill_mcp_dependency_install",
];

/** What each mode needs besides its sandbox. */
export const GUARDS: Readonly<Record<"readOnly" | "agent", Template>> = {
  readOnly: [
    ...setting("approval_policy", "never"),
    ...setting("approvals_reviewer", "user"),
    ...setting("features", Object.fromEntries(UNCONFINED_FEATURES.map((name) => [name, false]))),
  ],
  agent: setting("approval_policy", "never"),
};

/** Makes each MCP tool that does not declare itself read-only ask for approval, which none gets. */
function mcpApprovals({ layers, config }: Settings): Json {
  const loaded = obj(config.mcp_servers);
  const ask = (mode: unknown) => mode === "prompt" ? mode : "writes";
  return mapValues(merge(...layers.map((layer) => layer.config.mcp_servers)), (server, name) => {
    // Codex should not load this one at all, and refuses a server without a command.
    if (!Object.hasOwn(loaded, name)) return { enabled: false, command: "disabled" };
    const { default_tools_approval_mode: fallback, tools } = obj(loaded[name]);
    return {
      default_tools_approval_mode: ask(fallback),
      tools: mapValues(obj(server).tools, (_, tool) => ({
        approval_mode: ask(obj(obj(tools)[tool]).approval_mode ?? fallback),
      })),
    };
  });
}

/** `command` is the dialect's first arguments, and `ignoresRules` says if it drops execpolicy. */
export function preparer(
  command: Template,
  { ignoresRules }: { ignoresRules: boolean },
): (request: Request, host: Host) => Preparation {
  return (request, host) => {
    // Anything else is taken for a thread's name, and an unknown name starts a new thread.
    if (request.resume !== undefined && !UUID.test(request.resume)) {
      return { refusal: "resumes by UUID only; pass the sessionId of an earlier result" };
    }
    const settings = readSettings(request, host);
    const { layers, config, project, trusted, broken } = settings;
    if (broken) return { refusal: `cannot apply the rules in ${broken}: it is not TOML; mend it` };

    const readOnly = request.mode === "readOnly";
    // A rule allows unless it says otherwise, and what it allows runs outside the sandbox.
    const confine = readOnly &&
      layers.some(({ rules, loaded }) =>
        ignoresRules ? loaded && FORBIDS.test(rules) : /^\s*[^\s#]/m.test(rules)
      );
    const profile = profileFor(request, settings, confine);
    const name = profileName(request);
    const servers = readOnly ? mcpApprovals(settings) : {};
    const trust = Object.fromEntries(project.map((dir) => [dir, { trust_level: "trusted" }]));
    const keepsRules = !readOnly || !ignoresRules || confine;
    const git = readOnly && !trusted ? withoutGitFilters(request.cwd, host) : {};
    const writesNotes = readOnly && obj(config.memories).dedicated_tools;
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
        ...Object.keys(servers).length > 0 ? setting("mcp_servers", servers) : [],
        ...writesNotes ? setting("memories.dedicated_tools", false) : [],
        ...git.args ?? [],
        // --trust would write this into the user's configuration.
        ...request.trustProject ? setting("projects", trust) : [],
      ],
      env: git.env,
      // The caller's text takes the place of this setting.
      system: request.system && str(config.developer_instructions),
      warnings: layers.filter(({ rules, loaded }) => !loaded && FORBIDS.test(rules)).map((
        { dir },
      ) => `The command rules in ${dir} do not apply, since Codex does not trust the project`),
    };
  };
}
