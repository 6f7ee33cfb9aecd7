import type { HarnessDefinition, ModeSpec } from "../definition.ts";
import { OpenCodeParser } from "./events.ts";
import { parseModels } from "./models.ts";
import { AGENT, prepare } from "./prepare.ts";

const common = {
  trusted: [],
  // OpenCode believes this variable over its real working directory.
  env: { PWD: "{cwd}" },
};

// An empty title is taken from the prompt, which saves a request to the model.
const RUN = ["run", "--title="];

// The agent's rules, and the means of leaving out a project, are those of this version.
const restricted: ModeSpec = { ...common, args: [...RUN, "--agent", AGENT], minVersion: "1.19.5" };

export const opencode: HarnessDefinition = {
  id: "opencode",
  name: "OpenCode",
  binary: "opencode",
  package: "opencode-ai",
  install: "npm install -g opencode-ai",
  provenVersion: "1.19.5",
  modes: {
    advisor: { ...restricted, tools: [] },
    readOnly: {
      ...restricted,
      tools: [
        ...["read", "glob", "grep"],
        // The `read` permission covers these too.
        ...["list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"],
      ],
    },
    agent: { ...common, args: [...RUN, "--auto"] },
  },
  format: ["--format", "json", "--thinking", "--print-logs"],
  flags: {
    model: ["--model={value}"],
    effort: ["--variant={value}"],
    system: [],
    addDirs: [],
    resume: ["--session={value}"],
    images: ["--file={value}"],
  },
  prepare,
  parser: (report, request) => new OpenCodeParser(report, request),
  plain: { separator: "\n", end: "\n" },
  streamsText: false,
  readOnlyNetwork: { linux: false },
  models: {
    args: ["models", "--verbose"],
    env: { OPENCODE_DISABLE_PROJECT_CONFIG: "1" },
    parse: parseModels,
  },
  limits: [],
  rig: () => import("./rig.ts"),
};
