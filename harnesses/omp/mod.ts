import type { Dialect, Flags, HarnessDefinition, Json, Template } from "../definition.ts";
import { isObject } from "../shared/json.ts";
import { OmpParser, OmpRpcParser } from "./events.ts";
import { parseModels } from "./models.ts";
import { prepare, restate, vet, yields } from "./prepare.ts";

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
  images: ["@{value}"],
};

const LISTING = ["--json", "--no-extensions"];

export const omp: HarnessDefinition = {
  id: "omp",
  name: "OMP",
  binary: "omp",
  package: "@oh-my-pi/pi-coding-agent",
  install: "bun install -g @oh-my-pi/pi-coding-agent",
  provenVersion: "19.9.4",
  modes: modes(["-p"]),
  format: ["--mode", "json"],
  flags,
  prepare: (request, host) => prepare(request, host, yields(request)),
  vet,
  stdin: ({ prompt }, request) => restate(prompt, request),
  // OMP reads some other schemas as JSON Type Definitions, and refuses one that allows anything.
  takesSchema: (schema) =>
    schema.type === "object" && isObject(schema.properties) &&
    !/"\$(ref|dynamicRef)":/.test(JSON.stringify(schema)),
  parser: (report, request) => new OmpParser(report, request),
  live: {
    // A one-off run waits this long for MCP servers. RPC would begin without them after 250 ms.
    modes: modes([], { mcp: { startupTimeoutMs: 30_000 } }),
    format: ["--mode", "rpc", "--no-ui"],
    // The RPC mode refuses the schema flag.
    flags: { ...flags, schema: [] },
    prepare: (request, host) => prepare(request, host, false),
    parser: (report, request) => new OmpRpcParser(report, request),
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
    "Every tool call is approved, except those that the user's or the project's settings deny.",
    "A prompt that begins with `/`, or holds `/skill:`, gets a zero-width space so that no command runs. A file that it names with `@` is attached. Both draw a warning.",
    "`resume` takes a whole session id, in the directory where the session began. The `autoResume` setting is ignored.",
    "With `system`, the text of `APPEND_SYSTEM.md` is kept, less its relative `@path` imports. OMP expands an absolute `@path` in either.",
    "A resumed session keeps its first system prompt while the model has that cached, so `system`, `addDirs` and `schema` are also put after the prompt, with a warning.",
    "OMP enforces an object schema itself in a new one-off run. With `resume`, `open` or `pool`, a schema is an instruction to the model.",
    "The listing has only chat models of providers with credentials, and none that an extension adds.",
  ],
  rig: () => import("./rig.ts"),
};
