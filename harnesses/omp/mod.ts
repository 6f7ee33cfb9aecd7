import type { Dialect, Flags, HarnessDefinition, Template } from "../definition.ts";
import { isObject } from "../json.ts";
import { OmpParser, OmpRpcParser } from "./events.ts";
import { parseModels } from "./models.ts";
import { prepare, prepareLive, vet } from "./prepare.ts";

function modes(first: Template): Dialect["modes"] {
  return {
    agent: {
      // Started in the home directory, OMP would move to the temp folder.
      args: [...first, "--approval-mode=yolo", "--allow-home", "--config={dir}/fresh.yml"],
      // With this setting on, every run would continue the project's latest session.
      files: { "fresh.yml": "autoResume: false\n" },
    },
  };
}

const flags: Flags = {
  model: ["--model={value}"],
  effort: ["--thinking={value}"],
  system: ["--append-system-prompt={file}"],
  schema: ["--output-schema={file}"],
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
  prepare,
  vet,
  // OMP reads some other schemas as JSON Type Definitions, and refuses one that allows anything.
  takesSchema: (schema) =>
    schema.type === "object" && isObject(schema.properties) &&
    !/"\$(ref|dynamicRef)":/.test(JSON.stringify(schema)),
  parser: (report, request) => new OmpParser(report, request),
  live: {
    modes: modes([]),
    format: ["--mode", "rpc", "--no-ui"],
    flags: { ...flags, schema: [] },
    prepare: prepareLive,
    parser: (report, request) => new OmpRpcParser(report, request),
  },
  streamsText: true,
  models: {
    args: ["models", ...LISTING],
    search: ["models", "find", ...LISTING, "--", "{value}"],
    parse: parseModels,
  },
  limits: [
    "There is no advisor or read-only mode. `--no-tools` leaves extension and MCP tools in place up to version 18, and on later ones it also drops the user's own hooks.",
    "Every run loads the project's extensions, hooks, MCP servers and `bunfig.toml`, with or without `trustProject`.",
    "Every tool call is approved, except those that the user's or the project's settings deny.",
    "A prompt that begins with `/`, or holds `/skill:`, gets a zero-width space so that no command runs. A file that it names with `@` is attached. Both draw a warning.",
    "`resume` takes a whole session id, in the directory where the session began. The `autoResume` setting is ignored.",
    "With `system`, the text of `APPEND_SYSTEM.md` is kept, but its `@path` imports are not expanded.",
    "In `open` and `pool`, a schema is an instruction to the model. In a one-off run, OMP enforces an object schema itself.",
    "The listing has only chat models of providers with credentials, and none that an extension adds.",
  ],
  rig: () => import("./rig.ts"),
};
