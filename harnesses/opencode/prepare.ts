// Builds the inline configuration, which carries the restricted agent and the system prompt.
import { join, relative } from "node:path";
import type { Host, Json, Preparation, Request } from "../definition.ts";
import { isObject, merge, obj, str, strings } from "../shared/json.ts";
import { mentionDirs } from "../shared/paths.ts";
import {
  checkout,
  findPlugins,
  INLINE,
  projectDirs,
  projectSources,
  type Source,
  source,
  userSources,
  worktree,
  xdgDir,
} from "./config.ts";
import { instructionFiles } from "./instructions.ts";
import { permissionsOf, type Reach, readOnlyPermission } from "./permissions.ts";

/** A configuration that defined an agent of the same name could add to its permissions. */
export const AGENT = "harnesses-{nonce}";

const SYSTEM_FILE = "system.md";
const NO_TOOLS = "You have no tools in this session, whatever is said above. Answer in words.";

/** A preparation whose settings and system prompt have yet to be put where OpenCode reads them. */
interface Draft extends Preparation {
  config?: Json;
  reach?: Reach["away"];
}

function unreadable(sources: readonly Source[]): string | undefined {
  const broken = sources.find(({ config }) => !config);
  return broken && `cannot apply the settings in ${broken.name}: it is not a JSON object; mend it`;
}

/** No switch keeps OpenCode from importing the plugins of the folder that it runs in. */
function avoidPlugins({ mode, resume }: Request, dir: string, host: Host): Draft {
  const plugins = findPlugins(dir, host);
  if (!plugins) return {};
  // OpenCode creates this folder as it starts, and keeps nothing private in it.
  const elsewhere = join(xdgDir("cache", host), "bin");
  // A session always continues in the folder where it began.
  if (resume || findPlugins(elsewhere, host)) {
    return {
      refusal: `cannot keep the plugins in ${plugins} from running` +
        `${resume ? " in a resumed session" : ""}; pass trustProject to let them run`,
    };
  }
  return {
    args: ["--dir", elsewhere],
    reach: {
      project: checkout(dir, host) ?? dir,
      prefix: relative(worktree(elsewhere, host), worktree(dir, host)),
    },
    system: mode === "readOnly"
      ? `The project is in ${dir}, not in the working directory. Give every tool an absolute path.`
      : undefined,
    warnings: [
      `OpenCode ran outside the project so as not to load the plugins in ${plugins}, and this ` +
      "session cannot be resumed; pass trustProject to let them run",
    ],
  };
}

function restrict(request: Request, host: Host): Draft {
  const { mode, cwd, trustProject, addDirs, nonce, os } = request;
  const dir = host.realPath(cwd) ?? cwd;
  const dirs = projectDirs(dir, host);
  const sources = [userSources(os, host), projectSources(dirs, host)];
  const refusal = unreadable(sources.flat());
  if (refusal) return { refusal };
  const [user, project] = sources.map((list) => list.map(({ config }) => config!));
  const loaded = merge(...user, ...trustProject ? project : []);
  const usual = str(loaded.default_agent) ?? "build";
  const { model, variant } = obj(obj(loaded.agent)[usual]);
  const draft = trustProject ? {} : avoidPlugins(request, dir, host);
  const permission = mode === "advisor" ? { "*": "deny" } : readOnlyPermission(
    permissionsOf(user, usual),
    permissionsOf(project, usual),
    { addDirs, away: draft.reach },
  );
  const servers = Object.entries(obj(loaded.mcp))
    .filter(([, server]) => isObject(server) && typeof server.type === "string");
  const root = checkout(dir, host) ?? dir;
  return {
    ...draft,
    env: trustProject ? {} : { OPENCODE_DISABLE_PROJECT_CONFIG: "1" },
    system: mode === "advisor" ? NO_TOOLS : draft.system,
    config: {
      agent: { [AGENT.replace("{nonce}", nonce)]: { mode: "primary", model, variant, permission } },
      // No MCP tool is offered, and no file changes, so servers and snapshots only cost time.
      mcp: Object.fromEntries(servers.map(([name]) => [name, { enabled: false }])),
      snapshot: false,
      // Reading a file would start a language server, which may be the project's own program.
      lsp: false,
      instructions: trustProject
        ? []
        : instructionFiles(dirs, [...user, ...project], { root, host }),
    },
  };
}

export function prepare(request: Request, host: Host): Preparation {
  const { config, system: note, reach: _, ...draft } = request.mode === "agent"
    ? {} as Draft
    : restrict(request, host);
  if (draft.refusal) return { refusal: draft.refusal };
  // Only at INFO does the log show that a session belongs to another directory.
  const args = [...draft.args ?? [], "--log-level", request.resume ? "INFO" : "ERROR"];
  const folders = request.mode === "advisor" ? undefined : mentionDirs(request);
  const system = [note, folders, request.system].filter(Boolean).join("\n\n");
  if (!config && !system) return { args };

  const given = source(INLINE, host.env(INLINE), host);
  const refusal = unreadable(given);
  if (refusal) return { refusal };
  const inline = given[0]?.config;
  const instructions = [
    ...strings(inline?.instructions),
    ...strings(config?.instructions),
    ...system ? [join(request.dir, SYSTEM_FILE)] : [],
  ];
  return {
    ...draft,
    args,
    env: { ...draft.env, [INLINE]: JSON.stringify(merge(inline, config, { instructions })) },
    files: system ? { [SYSTEM_FILE]: system } : undefined,
  };
}
