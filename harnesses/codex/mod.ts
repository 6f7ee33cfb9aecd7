import { join } from "node:path";
import type { HarnessDefinition, NativeBinary, Vetting } from "../definition.ts";
import { AppServer } from "./app_server.ts";
import { execParser } from "./events.ts";
import { parseModels } from "./models.ts";
import { GUARDS, preparer, PROVEN_VERSION } from "./prepare.ts";
import { takesSchema } from "./schema.ts";
import { setting } from "./toml.ts";

const EXEC = ["exec", "--skip-git-repo-check"];
const APP_SERVER = ["app-server"];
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
  prepare: preparer(EXEC, { ignoresRules: true }),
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
    prepare: preparer(APP_SERVER, { ignoresRules: false }),
    parser: (report, request) => new AppServer(report, request),
  },
  models: { args: ["debug", "models"], parse: parseModels },
  streamsText: false,
  readOnlyNetwork: { linux: false },
  limits: [
    "There is no advisor, because no flag takes all of Codex's tools away.",
  ],
  rig: () => import("./rig.ts"),
};
