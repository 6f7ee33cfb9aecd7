import type { HarnessDefinition, ModeSpec } from "../definition.ts";
import { startupFiles } from "./config.ts";
import { OpenCodeParser } from "./events.ts";
import { OpenCodeLiveParser } from "./live.ts";
import { parseModels } from "./models.ts";
import { AGENT, isPure, prepare } from "./prepare.ts";

const common = {
  trusted: [],
  // OpenCode believes this variable over its real working directory.
  env: { PWD: "{cwd}" },
};

// An empty title is taken from the prompt, which saves a request to the model.
const RUN = ["run", "--title="];

// The agent's rules, and the means of leaving out a project, are those of this version.
const restricted: ModeSpec = { ...common, args: [...RUN, "--agent", AGENT], minVersion: "1.19.5" };

const modes = {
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
};

const FORMAT = ["--format", "json", "--thinking", "--print-logs"];

export const opencode: HarnessDefinition = {
  id: "opencode",
  name: "OpenCode",
  binary: "opencode",
  package: "opencode-ai",
  install: "npm install -g opencode-ai",
  login: 'run "opencode auth login"',
  provenVersion: "1.19.5",
  // `run` would exit while such a subagent was still at work.
  env: { OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS: "false" },
  modes,
  format: FORMAT,
  flags: {
    model: ["--model={value}"],
    effort: ["--variant={value}"],
    system: [],
    addDirs: [],
    resume: ["--session={value}"],
    images: ["--file={value}"],
    ephemeral: [],
  },
  prepare,
  parser: (report, request) => new OpenCodeParser(report, request),
  plain: { separator: "\n", end: "\n" },
  streamsText: false,
  readOnlyNetwork: { linux: false },
  models: {
    // With --verbose, the CLI exits before it has written a listing that overfills the pipe.
    args: ["models"],
    env: { OPENCODE_DISABLE_PROJECT_CONFIG: "1" },
    parse: parseModels,
  },
  live: {
    modes: { ...modes, agent: { ...modes.agent, minVersion: restricted.minVersion } },
    format: FORMAT,
    flags: {
      model: [],
      effort: [],
      system: [],
      addDirs: [],
      resume: [],
      images: [],
      ephemeral: [],
    },
    // The command's own flags say nothing to the plugin that takes its place.
    serves: (request, host) =>
      request.use !== "oneOff" && !request.extraArgs?.length && !isPure(request, host),
    prepare: (request, host) => prepare(request, host, { isLive: true }),
    dependsOn: startupFiles,
    parser: (report, request) => new OpenCodeLiveParser(report, request),
    exitGraceMs: 10_000,
  },
  limits: [
    "The restricted modes leave out the project's `opencode.json` and `.opencode` folder, its choice of model included, unless you pass `trustProject`. Its deny rules and instruction files still apply. An agent always loads the project's configuration and code.",
    "OpenCode imports a project's plugins whatever it is told. Where there are some, a restricted run without `trustProject` starts outside the project and warns of it, and `resume` is refused.",
    "The user's own plugins run in every mode. The restricted modes offer no MCP server's or plugin's tool, unless it replaces `read`, `glob` or `grep`. They take the model and the rules of the default agent, but not its prompt.",
    "Read-only mode has no shell and no web tool. It reads the project, `addDirs` and what the user's `external_directory` rules allow, and follows no link out of those. A rule on `read` binds `grep` too. One that asks about particular files denies them, as OpenCode's own does for `.env` files.",
    "Every run loads a private plugin, so the first waits for OpenCode to install `@opencode-ai/plugin`, or for 10 s where npm is silent. With `--pure` or `OPENCODE_PURE`, read-only mode is refused, `usage` leaves out subagents, and an answer of over 64 KiB can fail as `incomplete`.",
    "An agent approves whatever a rule would ask about. It is the user's default agent, so it cannot edit when that is `plan`.",
    "The first time that OpenCode loads a project's configuration, it adds `$schema` to it and installs packages in `.opencode`. A restricted run with `trustProject` is refused until that has happened. An agent also writes the project's id to `.git/opencode`.",
    "A one-off run's text arrives when a message is finished. A tool call always arrives together with its result. The experimental background subagents are turned off.",
    "`stderr` holds OpenCode's log, the only place that shows a retry.",
    "`model` takes `provider/id`. `effort` names a variant of the model, and one that it lacks gives a warning. Images for a model that takes none fail the run as `model`.",
    "With `extraArgs` or `OPENCODE_PURE`, a conversation resumes for each turn. `ephemeral` runs on an empty database, which also lacks an OpenCode Console login.",
    "`resume` works only in the directory where the session began.",
    "The listing has providers and ids only, and leaves out providers that only the project configures.",
  ],
  rig: () => import("./rig.ts"),
};
