import { join } from "node:path";
import type { HarnessDefinition, NativeBinary, Vetting } from "../definition.ts";
import { AppServer } from "./app_server.ts";
import { execParser } from "./events.ts";
import { parseModels } from "./models.ts";
import {
  APP_SERVER,
  EXEC,
  GUARDS,
  prepareAppServer,
  prepareExec,
  PROVEN_VERSION,
} from "./prepare.ts";
import { takesSchema } from "./schema.ts";
import { setting } from "../shared/toml.ts";

const NETWORK = setting("sandbox_workspace_write.network_access", true);
const MAX_PROMPT_CHARACTERS = 1_048_576;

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

function vet(prompt: string): Vetting {
  if (prompt.length <= MAX_PROMPT_CHARACTERS) return {};
  // Codex counts code points.
  const length = prompt.replace(/[\u{10000}-\u{10ffff}]/gu, " ").length;
  if (length <= MAX_PROMPT_CHARACTERS) return {};
  return {
    refusal:
      `takes a prompt of at most ${MAX_PROMPT_CHARACTERS} characters, and this has ${length}; ` +
      "put the rest in a file for it to read",
  };
}

export const codex: HarnessDefinition = {
  id: "codex",
  name: "Codex",
  binary: "codex",
  package: "@openai/codex",
  install: "npm install -g @openai/codex",
  provenVersion: PROVEN_VERSION,
  native,
  helpers: ["codex-code-mode"],
  modes: {
    readOnly: {
      args: [...EXEC, "--sandbox", "read-only", ...GUARDS.readOnly, "--ignore-rules"],
      trusted: [],
    },
    agent: {
      args: [...EXEC, "--sandbox", "workspace-write", ...GUARDS.agent, ...NETWORK],
      trusted: [],
    },
  },
  format: ["--json"],
  flags: {
    model: ["--model", "{value}"],
    effort: ["-c", "model_reasoning_effort={json}"],
    system: ["-c", "developer_instructions={json}"],
    schema: ["--output-schema", "{file}"],
    // The sandbox reads everywhere, and --add-dir would let it write there.
    addDirs: [],
    resume: ["resume", "{value}"],
    images: ["--image={value}"],
  },
  prepare: prepareExec,
  prompt: ["-"],
  // A resumed thread keeps the instructions that it began with.
  stdin: ({ prompt }, { resume, system }) => resume && system ? `${system}\n\n${prompt}` : prompt,
  vet,
  takesSchema,
  parser: execParser,
  live: {
    modes: {
      readOnly: {
        args: [...APP_SERVER, ...setting("sandbox_mode", "read-only"), ...GUARDS.readOnly],
        trusted: [],
      },
      agent: {
        args: [
          ...APP_SERVER,
          ...setting("sandbox_mode", "workspace-write"),
          ...GUARDS.agent,
          ...NETWORK,
        ],
        trusted: [],
      },
    },
    flags: { model: [], effort: [], system: [], schema: [], addDirs: [], resume: [], images: [] },
    prepare: prepareAppServer,
    parser: (report, request) => new AppServer(report, request),
  },
  models: { args: ["debug", "models"], parse: parseModels },
  streamsText: false,
  readOnlyNetwork: { linux: false },
  limits: [
    "There is no advisor, because no flag takes all of Codex's tools away.",
    "Read-only mode has a sandboxed shell that reads the whole disk and has no network. The hosted web search stays as the user set it. A command that the sandbox blocks may leave no event.",
    "Read-only mode turns off plugins (with their hooks and skills), apps and image generation. An MCP tool runs only if it declares itself read-only, and none does when a `PermissionRequest` hook could approve it.",
    "An agent writes in the project and the temp folder, but not in `.git`, so it cannot commit. Its MCP tools run only where the user's settings need no approval for them.",
    "`--sandbox` would discard a permission profile, so a run gets a profile of its own when the user or the project denies a path. Codex's own `resume` then asks for a profile to be chosen.",
    "An allow rule runs its command outside the sandbox. A read-only conversation prevents that with a profile, which slows each turn, whenever a `.rules` file holds a rule.",
    "An untrusted project's denied paths hold, and its command rules do not. `trustProject` lasts for one run, and a project's hooks still need Codex's own approval.",
    "A one-off run gives finished messages only, and no `usage` when it is resumed. Conversations give both.",
    "`system` is an argument of a one-off run, where other users of the machine can see it. With `resume`, it goes at the start of the prompt.",
    "Only a schema in OpenAI's strict subset is passed natively. Others are asked for in the prompt.",
    "A prompt holds at most 1,048,576 characters.",
  ],
  rig: () => import("./rig.ts"),
};
