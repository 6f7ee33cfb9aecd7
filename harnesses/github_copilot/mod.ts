import { join } from "node:path";
import type { HarnessDefinition, ModeSpec } from "../definition.ts";
import { AcpParser } from "./acp_parser.ts";
import { CopilotParser } from "./events.ts";
import { dependsOn, serves } from "./live.ts";
import { prepare, prepareProcess } from "./prepare.ts";

/** Some models are offered `grep` under the name `rg`. */
const READ_TOOLS = ["view", "grep", "glob", "rg"];

/** An empty list would leave every tool on, so an advisor's names one that cannot exist. */
function restricted(tools: readonly string[]): ModeSpec {
  return {
    args: [
      "-s",
      `--available-tools=${tools.join() || "__none__"}`,
      ...["--deny-tool=write", "--deny-tool=shell", "--disable-builtin-mcps"],
    ],
    trusted: [],
    // Besides approving every tool, this would trust every project.
    env: { COPILOT_ALLOW_ALL: undefined },
    tools,
    // The first version that keeps a project's hooks, servers and extensions out.
    minVersion: "1.0.41",
  };
}

/** The versions before the proven one are not known to pass on their events. */
const overAcp = (tools: readonly string[]): ModeSpec => ({
  ...restricted(tools),
  minVersion: "1.0.102",
});

const flags = {
  model: ["--model={value}"],
  effort: ["--reasoning-effort={value}"],
  system: [],
  addDirs: ["--add-dir={value}"],
};

export const githubCopilot: HarnessDefinition = {
  id: "github-copilot",
  name: "GitHub Copilot CLI",
  binary: "copilot",
  package: "@github/copilot",
  install: "npm install -g @github/copilot",
  login: 'run "copilot login"',
  provenVersion: "1.0.102",
  env: {
    // A resumed session would move to the directory where it began.
    COPILOT_DISABLE_RESUME_AUTO_CD: "1",
    // With this, a run that makes no plan never ends.
    COPILOT_PLAN_THEN_AUTOPILOT: undefined,
    // By default it gives up on a background subagent after ten minutes.
    COPILOT_TASK_WAIT_TIMEOUT_SECONDS: "86400",
  },
  native(packageDir, { os, arch }) {
    const cpu = arch === "aarch64" ? "arm64" : "x64";
    const name = `copilot-${os === "windows" ? "win32" : os}-${cpu}`;
    const file = os === "windows" ? "copilot.exe" : "copilot";
    const scopes = [join(packageDir, "node_modules", "@github"), join(packageDir, "..")];
    return { paths: scopes.map((scope) => join(scope, name, file)) };
  },
  modes: {
    advisor: restricted([]),
    readOnly: restricted(READ_TOOLS),
    agent: { args: ["-s", "--allow-all-tools", "--allow-all-urls"], trusted: [] },
  },
  // Only the stream holds the first part of an answer that hit the output limit.
  format: ["--output-format", "json", "--stream=on"],
  flags: { ...flags, resume: ["--resume={value}"], images: ["--attachment={value}"] },
  prepare,
  parser: (report, request, host) => new CopilotParser(report, request, host),
  plain: { separator: "\n\n", end: "\n\n" },
  streamsText: true,
  readOnlyNetwork: { linux: false },
  live: {
    modes: { advisor: overAcp([]), readOnly: overAcp(READ_TOOLS) },
    format: ["--acp", "--stream=on"],
    flags: { ...flags, resume: [], images: [] },
    serves,
    prepare: prepareProcess,
    dependsOn,
    parser: (report, request, host) => new AcpParser(report, request, host),
    exitGraceMs: 10_000,
  },
  limits: [
    "Only the restricted modes stay warm. A conversation resumes for each turn as an agent, with `trustProject` or `extraArgs`, with `effort` on your own provider, in a project that has hooks or instructions to leave out, and in read-only mode where your settings have a `sandbox`.",
    "In a warm read-only process, a path outside the project ends Copilot's turn, so the model is sent one more message that tells it to go on.",
    "The restricted modes run a project's hooks, extensions and MCP servers only in a folder that you trusted in Copilot, or with `trustProject`. They ignore `COPILOT_ALLOW_ALL`.",
    "Your own hooks, extensions and MCP servers start in every mode, but the restricted modes offer none of their tools.",
    "Read-only mode has no shell and no web tool. It reads the project, `addDirs` and the temp folder. An agent's tools are held to the same paths unless `extraArgs` has `--allow-all-paths`.",
    "Copilot loads the skills and agent definitions in each of `addDirs`, and the project's instructions, with the files that they import, in every mode.",
    "Where an instructions file leads out of the project, or imports `.env` or a file in `.git`, a restricted run leaves that out and gives the model all the others itself, those for particular paths too.",
    "Copilot asks twice for the rest of an answer that hit the output limit. After that, the run is `incomplete`.",
    "Copilot puts the date before a prompt, and trims the white space after it. `system` reaches the model as an instructions file.",
    "`usage` comes from the session's file, a moment after each request, and has no cost. There is no model listing.",
    "`resume` takes a whole session id. A new session is given its id with `--session-id`, so `extraArgs` cannot choose another session.",
  ],
  rig: () => import("./rig.ts"),
};
