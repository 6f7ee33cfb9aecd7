// The arguments that depend on the user's and the project's configuration.
import type { Host, Json, Preparation, Request, Template } from "../definition.ts";
import { obj, str, strings } from "../shared/json.ts";
import { UUID } from "../shared/session_id.ts";
import { setting } from "../shared/toml.ts";
import { KEY_VARIABLE, LOGIN_STORE } from "./app_server.ts";
import { readSettings, type Settings } from "./config.ts";
import { commitAccess, hooksDir, withoutGitFilters } from "./git.ts";
import { withoutStrayInstructions } from "./instructions.ts";
import { prepareMcp } from "./mcp.ts";
import { profileFor, profileName } from "./permissions.ts";

export const PROVEN_VERSION = "0.177.4";
export const EXEC: Template = ["exec", "--skip-git-repo-check"];
export const APP_SERVER: Template = ["app-server"];

const FORBIDDING_RULE = /["'](forbidden|prompt|deny)["']/;
const OWN_ACCESS =
  /^(-p|--profile|--ignore-user-config)|sandbox|permissions|shell_environment_policy/;
/** Codex's usual log, and the only trace of a command that its sandbox stops at once. */
const USUAL_LOG = "error,opentelemetry_sdk=off,opentelemetry_otlp=off";
const VIOLATIONS_LOG = "codex_sandboxing::violation=warn";

/** Tools that act outside the sandbox, on approvals that cannot all be found and withdrawn. */
const UNCONFINED_FEATURES = ["apps", "plugins", "image_generation", "skill_mcp_dependency_install"];

export const SANDBOXES: Readonly<Record<"readOnly" | "agent", string>> = {
  readOnly: "read-only",
  agent: "workspace-write",
};

/** What each mode needs besides its sandbox. */
export const GUARDS: Readonly<Record<"readOnly" | "agent", Template>> = {
  readOnly: [
    ...setting("approval_policy", "never"),
    ...setting("approvals_reviewer", "user"),
    ...setting("features", Object.fromEntries(UNCONFINED_FEATURES.map((name) => [name, false]))),
  ],
  agent: [
    ...setting("approval_policy", "never"),
    ...setting("sandbox_workspace_write.network_access", true),
  ],
};

/** What we add for an agent rests on the settings that we read, and would undo the caller's. */
function setsOwnAccess({ extraArgs = [] }: Request): boolean {
  return extraArgs.some((arg) => OWN_ACCESS.test(arg));
}

function combine(...parts: Preparation[]): Preparation {
  return {
    spec: parts.find(({ spec }) => spec)?.spec,
    args: parts.flatMap(({ args = [] }) => args),
    env: Object.assign({}, ...parts.map(({ env }) => env)),
    system: parts.flatMap(({ system }) => system || []).join("\n\n") || undefined,
    warnings: parts.flatMap(({ warnings = [] }) => warnings),
  };
}

/** Turns on the log of the sandbox's denials, for Codex and not for the commands that it runs. */
function logViolations({ shell_environment_policy }: Json, host: Host): Preparation {
  const inherited = host.env("RUST_LOG");
  const env = { RUST_LOG: `${inherited || USUAL_LOG},${VIOLATIONS_LOG}` };
  if (inherited) return { env };
  // Each way to exclude a variable discards the other, so this uses the one that the user does.
  const { exclude, include_only } = obj(shell_environment_policy);
  const args = exclude || include_only
    ? setting("shell_environment_policy.exclude", [...strings(exclude), "RUST_LOG"])
    : setting("shell_environment_policy.filters.RUST_LOG", "exclude");
  return { env, args };
}

/** What read-only mode takes back from this configuration. */
function restrictions(request: Request, settings: Settings, host: Host): Preparation {
  const { config, trusted } = settings;
  const args = [
    // The old name for apps outranks the new one.
    ...obj(config.features).connectors ? setting("features.connectors", false) : [],
    ...obj(config.memories).dedicated_tools ? setting("memories.dedicated_tools", false) : [],
  ];
  return combine(
    { args },
    trusted ? {} : withoutGitFilters(request.cwd, host),
    withoutStrayInstructions(settings, host),
  );
}

/** Whether the git folder can be opened while its hooks and configuration stay closed. */
function mayCommit(command: Template, request: Request, { config }: Settings, host: Host): boolean {
  if (request.mode !== "agent" || setsOwnAccess(request)) return false;
  // On Windows, only the elevated sandbox can keep a part of a writable folder read-only.
  if (request.os === "windows" && obj(config.windows).sandbox !== "elevated") return false;
  // Only app-server can be asked to make a folder.
  return command !== EXEC ||
    host.realPath(hooksDir(request.cwd, host) ?? request.cwd) !== undefined;
}

/** Replaces the mode's plain sandbox with a profile, where that is needed. */
function permissions(
  command: Template,
  request: Request,
  settings: Settings,
  host: Host,
): Preparation {
  const mode = request.mode === "readOnly" ? "readOnly" : "agent";
  const { layers } = settings;
  // Only exec can be told to ignore rules. One allows unless it says otherwise, and what it allows
  // runs outside the sandbox.
  const keepsRules = mode === "agent" || command !== EXEC ||
    layers.some(({ rules, loaded }) => loaded && FORBIDDING_RULE.test(rules));
  const confine = mode === "readOnly" && keepsRules && layers.some(({ rules }) => rules.trim());
  const grants = mayCommit(command, request, settings, host) ? commitAccess(request.cwd, host) : {};
  const profile = profileFor(request, settings, { confine, grants });
  if (!profile) return {};
  const name = profileName(request);
  // A version that knows no profiles falls back to the plain sandbox, which loses only the grants.
  const args = [...command, ...setting("sandbox_mode", SANDBOXES[mode]), ...GUARDS[mode]];
  return {
    spec: {
      args: keepsRules ? args : [...args, "--ignore-rules"],
      minVersion: profile.restricts ? PROVEN_VERSION : undefined,
    },
    args: [
      ...setting("default_permissions", name),
      ...setting(`permissions.${name}`, profile.table),
    ],
  };
}

function refusalFor({ resume }: Request, { layers, broken }: Settings): string | undefined {
  // Anything else is taken for a thread's name, and an unknown name starts a new thread.
  if (resume !== undefined && !UUID.test(resume)) {
    return "resumes by UUID only; pass the sessionId of an earlier result";
  }
  if (broken) return `cannot apply the rules in ${broken}: it is not TOML; mend it`;
  const ignored = layers.find(({ rules, loaded }) => !loaded && FORBIDDING_RULE.test(rules));
  if (ignored) {
    return `would run the commands that the rules in ${ignored.dir} forbid, since the project is ` +
      "not trusted; trust it in Codex, or retry with trustProject: true";
  }
}

/** `command` opens the dialect's arguments. */
function prepare(command: Template, request: Request, host: Host): Preparation {
  const settings = readSettings(request, host);
  const refusal = refusalFor(request, settings);
  if (refusal) return { refusal };
  const { config, project } = settings;
  const restricted = request.mode === "readOnly" ? restrictions(request, settings, host) : {};
  // On a new thread of app-server's, any text of ours takes the place of this setting.
  const replaces = command !== EXEC && !request.resume && (request.system || restricted.system);
  const trust = Object.fromEntries(project.map((dir) => [dir, { trust_level: "trusted" }]));
  return combine(
    { system: replaces ? str(config.developer_instructions) : undefined },
    permissions(command, request, settings, host),
    ...setsOwnAccess(request)
      ? []
      : [prepareMcp(request, settings, host), logViolations(config, host)],
    restricted,
    // --trust would write this into the user's configuration.
    { args: request.trustProject ? setting("projects", trust) : [] },
  );
}

export function prepareExec(request: Request, host: Host): Preparation {
  const split = request.images?.find((path) => path.includes(","));
  if (split) {
    return { refusal: `cannot attach ${split}: Codex splits a path at a comma; rename it` };
  }
  return prepare(EXEC, request, host);
}

export function prepareAppServer(request: Request, host: Host): Preparation {
  const prepared = prepare(APP_SERVER, request, host);
  if (prepared.refusal || !host.env(KEY_VARIABLE)?.trim()) return prepared;
  return combine(prepared, { args: setting(...LOGIN_STORE) });
}
