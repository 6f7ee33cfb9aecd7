import { join } from "node:path";
import type { HarnessDefinition, ModeSpec, NativeBinary, Request } from "../definition.ts";
import { setting } from "../shared/toml.ts";
import { AppServer } from "./app_server.ts";
import { dependsOn } from "./depends.ts";
import { execParser } from "./events.ts";
import { parseModels } from "./models.ts";
import {
  APP_SERVER,
  EXEC,
  GUARDS,
  prepareAppServer,
  prepareExec,
  PROVEN_VERSION,
  SANDBOXES,
} from "./prepare.ts";
import { stdin, vet } from "./prompt.ts";
import { takesSchema } from "./schema.ts";

/** The flags that exec and app-server both take, each with a value. */
const SHARED_FLAG = /^(-c|--config|--enable|--disable)($|=)/;
/** Codex gives a `SessionEnd` hook three seconds at most. */
const EXIT_GRACE_MS = 4000;

const PLATFORMS: Readonly<Record<string, readonly [npm: string, triple: string]>> = {
  linux: ["linux", "unknown-linux-musl"],
  darwin: ["darwin", "apple-darwin"],
  windows: ["win32", "pc-windows-msvc"],
};

function native(packageDir: string, { os, arch }: { os: string; arch: string }): NativeBinary {
  if (!PLATFORMS[os]) return { paths: [] };
  const [platform, triple] = PLATFORMS[os];
  const name = `codex-${platform}-${arch === "aarch64" ? "arm64" : "x64"}`;
  const file = join("vendor", `${arch}-${triple}`, "bin", os === "windows" ? "codex.exe" : "codex");
  const homes = [join("node_modules", "@openai", name), join("..", name), "."];
  return {
    paths: homes.map((home) => join(packageDir, home, file)),
    env: { CODEX_MANAGED_PACKAGE_ROOT: packageDir, CODEX_MANAGED_BY_NPM: "1" },
  };
}

/** exec's own JSON and its own flags need exec. All else goes better through app-server. */
function serves({ use, structured, extraArgs = [] }: Request): boolean {
  if (use !== "oneOff") return true;
  const isShared = (arg: string, at: number) =>
    SHARED_FLAG.test(arg) || SHARED_FLAG.test(extraArgs[at - 1] ?? "") && !arg.startsWith("-");
  return !structured && extraArgs.every(isShared);
}

function execMode(mode: keyof typeof GUARDS, ...more: string[]): ModeSpec {
  return { args: [...EXEC, "--sandbox", SANDBOXES[mode], ...GUARDS[mode], ...more], trusted: [] };
}

function appServerMode(mode: keyof typeof GUARDS): ModeSpec {
  const sandbox = setting("sandbox_mode", SANDBOXES[mode]);
  return { args: [...APP_SERVER, ...sandbox, ...GUARDS[mode]], trusted: [] };
}

export const codex: HarnessDefinition = {
  id: "codex",
  name: "Codex",
  binary: "codex",
  package: "@openai/codex",
  install: "npm install -g @openai/codex",
  login: 'run "codex login"',
  provenVersion: PROVEN_VERSION,
  native,
  helpers: ["codex-code-mode"],
  exitGraceMs: EXIT_GRACE_MS,
  modes: { readOnly: execMode("readOnly", "--ignore-rules"), agent: execMode("agent") },
  format: ["--json"],
  flags: {
    model: ["--model", "{value}"],
    effort: ["-c", "model_reasoning_effort={json}"],
    system: [],
    schema: ["--output-schema", "{file}"],
    // The sandbox reads everywhere, and --add-dir would let it write there.
    addDirs: [],
    // Without --cd, a thread goes on in the folder where it began.
    resume: ["--cd", "{cwd}", "resume", "{value}"],
    images: ["--image={value}"],
    ephemeral: ["--ephemeral"],
  },
  prepare: prepareExec,
  prompt: ["-"],
  stdin,
  vet,
  takesSchema,
  parser: execParser,
  live: {
    modes: { readOnly: appServerMode("readOnly"), agent: appServerMode("agent") },
    flags: {
      model: [],
      effort: [],
      system: [],
      schema: [],
      addDirs: [],
      resume: [],
      images: [],
      ephemeral: [],
    },
    prepare: prepareAppServer,
    serves,
    dependsOn,
    parser: (report, request, host) => new AppServer(report, request, host),
  },
  models: { args: ["debug", "models"], parse: parseModels },
  streamsText: true,
  readOnlyNetwork: { linux: false },
  limits: [
    "There is no advisor, because no flag takes all of Codex's tools away.",
    "Runs go through `codex app-server`. A one-off run takes `codex exec` for `structured`, and for `extraArgs` other than `-c`, `--enable` and `--disable`.",
    "Under `codex exec`, `system` opens the prompt, text comes as finished messages, and `usage` comes only with a success and leaves subagents out. A command that is still running at the end is ended with a warning, and a subagent that the model did not wait for makes the run `incomplete`.",
    "Read-only mode has a sandboxed shell that reads the whole disk and has no network. The hosted web search stays as the user set it. A command that the sandbox blocks at once gives a warning and no `tool_call`.",
    "Read-only mode turns off plugins (with their hooks and skills), apps and image generation. An MCP tool runs only if it declares itself read-only, and none does when a `PermissionRequest` hook could approve it.",
    "An agent writes in the working directory, the temp folder and the git folder, where hooks, configuration and other worktrees and submodules stay read-only. It can still add a `commondir` file there, which points git at another configuration. It cannot commit on Windows without the elevated sandbox, or when the repository's path holds `*`, `?` or a square bracket.",
    "An agent may call the tools of the servers in `mcp_servers`, unless their approval mode says to ask. Those of plugins and apps run only where the user's settings approve them.",
    "With `extraArgs` that name a profile, or set the sandbox, permissions or the shell's environment, an agent gets only the access to git and MCP tools that those give.",
    "A run gets a permission profile of its own to commit, or when the user or the project denies a path. Codex's own `resume` then asks for a profile to be chosen.",
    "An allow rule runs its command outside the sandbox. Read-only mode prevents that with a profile, which slows each turn, whenever a `.rules` file holds a rule.",
    "An untrusted project's denied paths hold. Codex ignores its command rules, so a run is refused when they forbid anything. `trustProject` lasts for one run, and a project's hooks still need Codex's own approval.",
    "A `$` that would attach a skill gets an invisible U+2060 after it. Ask for a skill in words.",
    "Only a schema in OpenAI's strict subset is passed natively. Others are asked for in the prompt.",
    "A prompt holds at most 1,048,576 characters.",
  ],
  rig: () => import("./rig.ts"),
};
