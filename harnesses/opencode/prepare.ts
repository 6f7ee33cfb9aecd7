// Builds the inline configuration, which carries the restricted agent, our plugin and the
// system prompt.
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import type { Host, Json, Preparation, Request } from "../definition.ts";
import { strayWarning } from "../shared/instructions.ts";
import { isObject, merge, obj, str, strings } from "../shared/json.ts";
import { mentionDirs } from "../shared/paths.ts";
import { projectRoot, repositoryRoot } from "../shared/project.ts";
import {
  agentFrontMatter,
  findPlugins,
  firstWrite,
  INLINE,
  projectDirs,
  projectSources,
  type Source,
  source,
  userSources,
  worktree,
  xdgDir,
} from "./config.ts";
import type { GateSettings } from "./gate.ts";
import { privateRepository } from "./git.ts";
import { instructionFiles } from "./instructions.ts";
import { permissionsOf, type Reach, readOnlyPermission } from "./permissions.ts";
import { pluginSource } from "./plugin.ts";
import type { ServerSettings } from "./server.ts";

/** A configuration that defined an agent of the same name could add to its permissions. */
export const AGENT = "harnesses-{nonce}";

const SYSTEM_FILE = "system.md";
const NO_PROJECT = "OPENCODE_DISABLE_PROJECT_CONFIG";
const PLUGIN_FILE = "harnesses.mjs";
/**
 * Before it loads any plugin, OpenCode waits for a package that it installs once. Where npm cannot
 * be reached, that would take over a minute in every run.
 */
const IMPATIENT_NPM = { npm_config_fetch_retries: "0", npm_config_fetch_timeout: "10000" };
const NO_TOOLS = "You have no tools in this session, whatever is said above. Answer in words.";

/** A preparation whose settings and system prompt have yet to be put where OpenCode reads them. */
interface Draft extends Preparation {
  config?: Json;
  reach?: Reach["away"];
  gate?: GateSettings;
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
      project: projectRoot(dir, host),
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

/** Whether OpenCode is told to load no plugin, and so not ours either. */
export function isPure({ extraArgs = [] }: Request, host: Host): boolean {
  return extraArgs.includes("--pure") || /^(1|true)$/i.test(host.env("OPENCODE_PURE") ?? "");
}

function restrict(request: Request, host: Host): Draft {
  const { mode, cwd, trustProject, addDirs, nonce, os } = request;
  if (mode === "readOnly" && isPure(request, host)) {
    return { refusal: "needs a plugin for read-only mode; drop --pure and unset OPENCODE_PURE" };
  }
  const dir = host.realPath(cwd) ?? cwd;
  const dirs = projectDirs(dir, host);
  const sources = [userSources(os, host), projectSources(dirs, host)];
  const refusal = unreadable(sources.flat());
  if (refusal) return { refusal };
  const write = trustProject && firstWrite(dirs, host);
  if (write) {
    return {
      refusal: `would ${write} as it loads the project, which this mode forbids; ` +
        'run "opencode debug config" there once, or retry without trustProject',
    };
  }
  const [user, project] = sources.map((list) => list.map(({ config }) => config!));
  const loaded = merge(...user, ...trustProject ? project : []);
  const usual = str(loaded.default_agent) ?? "build";
  const usualHere = str(merge(...user, ...project).default_agent) ?? "build";
  const { model, variant } = obj(obj(loaded.agent)[usual]);
  const agent = AGENT.replace("{nonce}", nonce);
  const draft = trustProject ? {} : avoidPlugins(request, dir, host);
  const root = projectRoot(dir, host);
  const git = repositoryRoot(dir, host) && !draft.reach
    ? privateRepository(root, request, host)
    : {};
  const { files, strays } = trustProject
    ? { files: [], strays: [] }
    : instructionFiles(dirs, [...user, ...project], { root, host });
  const servers = Object.entries(obj(loaded.mcp))
    .filter(([, server]) => isObject(server) && typeof server.type === "string");
  return {
    ...draft,
    env: { ...git.env, ...trustProject ? {} : { [NO_PROJECT]: "1" } },
    files: git.files,
    warnings: [...draft.warnings ?? [], ...strays.map(strayWarning)],
    system: mode === "advisor" ? NO_TOOLS : draft.system,
    gate: mode === "advisor" ? undefined : {
      agent,
      permission: readOnlyPermission(
        permissionsOf(user, usual),
        permissionsOf(project, usualHere),
        {
          addDirs: [...new Set(addDirs.flatMap((dir) => [dir, host.realPath(dir) ?? dir]))],
          away: draft.reach,
        },
      ),
      project: root,
      anchor: worktree(dir, host),
      home: host.home() ?? "~",
      frontMatter: agentFrontMatter(dirs, [usual, usualHere], host),
    },
    config: {
      agent: { [agent]: { mode: "primary", model, variant, permission: { "*": "deny" } } },
      // No MCP tool is offered, and no file changes, so servers and snapshots only cost time.
      mcp: Object.fromEntries(servers.map(([name]) => [name, { enabled: false }])),
      snapshot: false,
      // Reading a file would start a language server, which may be the project's own program.
      lsp: false,
      instructions: files,
    },
  };
}

function serverSettings({ mode, nonce, model, effort, resume }: Request): ServerSettings {
  const agent = mode === "agent" ? undefined : AGENT.replace("{nonce}", nonce);
  return { agent, model, variant: effort, resume, approves: mode === "agent" };
}

export function prepare(request: Request, host: Host, { isLive = false } = {}): Preparation {
  const { config, system: note, reach: _, gate, ...draft } = request.mode === "agent"
    ? {} as Draft
    : restrict(request, host);
  const given = source(INLINE, host.env(INLINE), host);
  const refusal = draft.refusal ?? unreadable(given);
  if (refusal) return { refusal };

  const folders = request.mode === "advisor" ? undefined : mentionDirs(request);
  const system = [note, folders, request.system].filter(Boolean).join("\n\n");
  const inline = given[0]?.config ?? {};
  const lists = {
    instructions: [
      ...strings(inline.instructions),
      ...strings(config?.instructions),
      ...system ? [join(request.dir, SYSTEM_FILE)] : [],
    ],
    plugin: [inline.plugin ?? [], pathToFileURL(join(request.dir, PLUGIN_FILE)).href].flat(),
  };
  const env = {
    ...isPure(request, host) ? {} : IMPATIENT_NPM,
    ...request.ephemeral ? { OPENCODE_DB: ":memory:" } : {},
    ...draft.env,
  };
  const forStart = Object.keys(env).filter((name) => name !== NO_PROJECT);
  const plugin = pluginSource({
    hasImages: Boolean(request.images?.length),
    restore: Object.fromEntries(forStart.map((name) => [name, host.env(name) ?? null])),
    inline: host.env(INLINE) ?? "",
    gate,
    server: isLive ? serverSettings(request) : undefined,
  });
  return {
    ...draft,
    // A failed MCP server shows at WARN, and a session from another directory only at INFO.
    args: [...draft.args ?? [], "--log-level", request.resume && !isLive ? "INFO" : "WARN"],
    env: { ...env, [INLINE]: JSON.stringify(merge(inline, config, lists)) },
    files: { ...draft.files, [PLUGIN_FILE]: plugin, ...system ? { [SYSTEM_FILE]: system } : {} },
  };
}
