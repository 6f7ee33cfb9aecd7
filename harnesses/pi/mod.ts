import type { Dialect, HarnessDefinition, Template } from "../definition.ts";
import { PiParser, type Variant } from "../protocols/pi_events.ts";
import { FLAGS } from "../protocols/pi_flags.ts";
import { trimmedStdin, vetTrimmed } from "../protocols/pi_input.ts";
import { parseModelTable } from "../protocols/pi_models.ts";
import { prepare } from "./prepare.ts";
import { RpcParser } from "../protocols/pi_rpc.ts";

const READ_TOOLS = ["read", "grep", "find", "ls"];

const variant: Variant = {
  settles: ({ type }) => type === "agent_settled",
  // An extension that blocks a call words the reason itself, but only a call that ran is timed.
  denied: (output, { durationMs }) =>
    durationMs === undefined && !/^(Validation failed|Operation aborted)/.test(output),
};

function modes(first: Template): Dialect["modes"] {
  // The first version with all of --no-mcp, --tools +name and timed tool calls.
  const common = { trusted: ["--approve"], minVersion: "1.1.0" };
  const restricted = { ...common, untrusted: ["--no-approve"] };
  return {
    advisor: { ...restricted, args: [...first, "--no-tools", "--no-mcp"], tools: [] },
    readOnly: {
      ...restricted,
      // --tools alone keeps the MCP tools, and starts their servers.
      args: [...first, "--tools", READ_TOOLS.join(), "--no-mcp"],
      tools: READ_TOOLS,
    },
    agent: { ...common, args: first },
  };
}

export const pi: HarnessDefinition = {
  id: "pi",
  name: "Pi",
  binary: "pi",
  package: "@earendil-works/pi-coding-agent",
  install: "npm install -g @earendil-works/pi-coding-agent",
  provenVersion: "1.12.0",
  modes: modes(["-p"]),
  format: ["--mode", "json"],
  flags: FLAGS,
  prepare,
  vet: vetTrimmed,
  stdin: trimmedStdin,
  parser: (report, request) => new PiParser(report, request, variant),
  live: {
    modes: modes([]),
    format: ["--mode", "rpc"],
    flags: FLAGS,
    prepare,
    parser: (report, request) => new RpcParser(report, request, variant),
  },
  streamsText: true,
  readOnlyNetwork: { linux: false },
  models: { args: ["--list-models"], search: ["--list-models", "{value}"], parse: parseModelTable },
  limits: [
    "The restricted modes ignore the project's `.pi` folder unless you pass `trustProject`, even where Pi is set to trust every project. `AGENTS.md` and `CLAUDE.md` load in every mode. An agent follows the user's saved trust decision.",
    "The user's own extensions run in every mode, so their hooks and blocks hold. The restricted modes start no MCP server and offer no extension's tool, unless it replaces `read`, `grep`, `find` or `ls`.",
    "Read-only mode has no shell and no web tool, and can read any file that the user can. `addDirs` only tells the model about the folders.",
    "`grep` and `find` need `rg` and `fd`, which Pi downloads when they are missing.",
    "In any mode, Pi itself saves the session where a project's `sessionDir` setting says, and renames a project's `.pi/commands` folder to `.pi/prompts`.",
    "White space around a prompt is trimmed. A prompt that begins with `/` gets a first line with a zero-width space, since nothing else stops Pi from running it as a command, skill or template. Both draw a warning.",
    "`resume` takes a whole session id, in the directory where the session began. A session resumed as an agent gets the `defaultTools` back, but not an extension's or MCP tool that a restricted turn took away.",
    "A model that takes no images gets a note in their place.",
    "The listing has only providers with credentials, and its sizes are rounded as Pi prints them.",
  ],
  rig: () => import("./rig.ts"),
};
