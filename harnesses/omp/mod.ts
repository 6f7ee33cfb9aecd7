import { join } from "node:path";
import type {
  Dialect,
  Flags,
  HarnessDefinition,
  Host,
  Json,
  Preparation,
  Request,
  Template,
} from "../definition.ts";
import { isObject } from "../shared/json.ts";
import { OmpParser, OmpRpcParser } from "./events.ts";
import { extension, EXTENSION_FILE } from "./extension.ts";
import { parseModels } from "./models.ts";
import { dependsOn, prepare, restate, vet, yields } from "./prepare.ts";

function modes(first: Template, settings: Json = {}): Dialect["modes"] {
  return {
    agent: {
      // Started in the home directory, OMP would move to the temp folder.
      args: [...first, "--approval-mode=yolo", "--allow-home", "--config={dir}/overlay.yml"],
      // With autoResume on, every run would continue the project's latest session.
      files: { "overlay.yml": JSON.stringify({ autoResume: false, ...settings }) },
    },
  };
}

const flags: Flags = {
  model: ["--model={value}"],
  effort: ["--thinking={value}"],
  system: ["--append-system-prompt={file}"],
  schema: (_, request) => yields(request) ? ["--output-schema={file}"] : [],
  addDirs: ["--add-dir={value}"],
  // Without --cwd, OMP would move to the session's own project and work there.
  resume: ["--resume={value}", "--cwd={cwd}"],
  ephemeral: ["--no-session"],
  images: ["@{value}"],
};

function prepareWithExtension(request: Request, host: Host, live: boolean): Preparation {
  return {
    ...prepare(request, host, !live && yields(request)),
    args: [`--extension=${join(request.dir, EXTENSION_FILE)}`],
    files: { [EXTENSION_FILE]: extension(request, live) },
  };
}

const LISTING = ["--json", "--no-extensions"];

export const omp: HarnessDefinition = {
  id: "omp",
  name: "OMP",
  binary: "omp",
  package: "@oh-my-pi/pi-coding-agent",
  install: "bun install -g @oh-my-pi/pi-coding-agent",
  login: 'run "omp" and enter /login',
  provenVersion: "19.9.4",
  // One daemon serves all of a user's sessions, and exits by itself after the last.
  services: ["__omp_worker_daemon"],
  // OMP gives its extensions 2 s at the session's end, and then saves its own state.
  exitGraceMs: 5000,
  modes: modes(["-p"]),
  format: ["--mode", "json"],
  flags,
  prepare: (request, host) => prepareWithExtension(request, host, false),
  vet,
  stdin: ({ prompt }, request, host) => restate(prompt, request, host),
  // OMP reads some other schemas as JSON Type Definitions, and refuses one that allows anything.
  // It also divides in binary, so that 19.99 is no multiple of 0.01.
  takesSchema: (schema) =>
    schema.type === "object" && isObject(schema.properties) &&
    !/"\$(ref|dynamicRef)":|"multipleOf":\d+[.e]/.test(JSON.stringify(schema)),
  parser: (report, request, host) => new OmpParser(report, request, host),
  live: {
    // A one-off run waits this long for MCP servers. RPC would begin without them after 250 ms.
    modes: modes([], { mcp: { startupTimeoutMs: 30_000 } }),
    format: ["--mode", "rpc", "--no-ui"],
    // The RPC mode refuses the schema flag.
    flags: { ...flags, schema: [] },
    prepare: (request, host) => prepareWithExtension(request, host, true),
    dependsOn,
    parser: (report, request, host) => new OmpRpcParser(report, request, host),
  },
  streamsText: true,
  models: {
    args: ["models", ...LISTING],
    search: ["models", "find", ...LISTING, "--", "{value}"],
    parse: parseModels,
  },
  limits: [
    "There is no advisor or read-only mode. `--no-tools` leaves extension and MCP tools in place on older versions, and on newer ones it also drops the user's own extensions.",
    "Every run loads the project's extensions, hooks, MCP servers and `bunfig.toml`, with or without `trustProject`.",
    "Every tool call is approved, except those that the user's or the project's settings deny. OMP reads the project's `.omp/config.yml` only in the folder where it starts.",
    "`usage` covers the model's and its subagents' requests. It lacks OMP's own side requests, such as the one that picks a subagent's effort.",
    "A prompt that begins with `/`, or holds `/skill:`, gets a zero-width space so that no command runs, with a warning. An `@` that would attach a file gets a word joiner (U+2060) after it.",
    "A one-off or pooled run waits 28 s for a command that was started with `&`, and 30 s for one that OMP itself moved to the background. A one-off run with an object schema waits for the latter until its own deadline.",
    "A model that takes no images gets another model's description of them. With no such model, the run fails.",
    "`resume` takes a whole session id, in the directory where the session began. The `autoResume` setting is ignored.",
    "With `system`, the text of `APPEND_SYSTEM.md` is kept, less its relative `@path` imports. OMP expands an absolute `@path` in either.",
    "A resumed session keeps its first system prompt while the model has that cached, so `system`, `addDirs` and `schema` are also put after the prompt, with a warning.",
    "OMP enforces an object schema itself in a new one-off run. With `resume`, `open` or `pool`, a schema is an instruction to the model.",
    "The listing has only chat models of providers with credentials, and none that an extension adds.",
  ],
  rig: () => import("./rig.ts"),
};
