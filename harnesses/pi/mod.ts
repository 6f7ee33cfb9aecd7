import type { Dialect, Flags, HarnessDefinition, Template } from "../definition.ts";
import { FLAGS } from "../protocols/pi_flags.ts";
import { shieldCommand, trimmedStdin, vetTrimmed } from "../protocols/pi_input.ts";
import { parseModelTable } from "../protocols/pi_models.ts";
import { PiRpcParser, PrintParser } from "./events.ts";
import { dependsOn, prepare } from "./prepare.ts";
import { leavesSeed } from "./sessions.ts";

const READ_TOOLS = ["read", "grep", "find", "ls"];

/** `prepare` chooses the session, since some runs need a file in place of the usual flag. */
const flags: Flags = { ...FLAGS, resume: [], ephemeral: [] };

function modes(first: Template, minVersion: string): Dialect["modes"] {
  const trusted = ["--approve"];
  // The first version with --no-mcp.
  const restricted = { trusted, untrusted: ["--no-approve"], minVersion: "1.0.4" };
  return {
    advisor: { ...restricted, args: [...first, "--no-tools", "--no-mcp"], tools: [] },
    readOnly: {
      ...restricted,
      // --tools alone keeps the MCP tools, and starts their servers.
      args: [...first, "--tools", READ_TOOLS.join(), "--no-mcp"],
      tools: READ_TOOLS,
    },
    agent: { trusted, minVersion, args: first },
  };
}

export const pi: HarnessDefinition = {
  id: "pi",
  name: "Pi",
  binary: "pi",
  package: "@earendil-works/pi-coding-agent",
  install: "npm install -g @earendil-works/pi-coding-agent",
  provenVersion: "1.12.0",
  login: 'run "pi" and enter /login',
  // Pi waits for its extensions at the session's end, however long they take.
  exitGraceMs: 10_000,
  // The first version that says when a run is over.
  modes: modes(["-p"], "0.80.4"),
  format: ["--mode", "json"],
  flags,
  prepare: (request, host) => prepare(request, host),
  vet: vetTrimmed,
  stdin: trimmedStdin,
  parser: (report, request) => new PrintParser(report, request),
  live: {
    // The first version that says when an extension took the prompt.
    modes: modes([], "0.99.0"),
    format: ["--mode", "rpc"],
    flags,
    prepare: (request, host) => prepare(request, host, true),
    serves: (request, host) => request.use !== "oneOff" || leavesSeed(request, host),
    dependsOn,
    vet: shieldCommand,
    parser: (report, request, host) => new PiRpcParser(report, request, host),
  },
  streamsText: true,
  readOnlyNetwork: { linux: false },
  models: { args: ["--list-models"], search: ["--list-models", "{value}"], parse: parseModelTable },
  limits: [
    "The restricted modes ignore the project's `.pi` folder unless you pass `trustProject`, even where Pi is set to trust every project. `AGENTS.md` and `CLAUDE.md` load in every mode. An agent follows the user's saved trust decision.",
    "The user's own extensions run in every mode, so their hooks and blocks hold. The restricted modes start no MCP server and offer no extension's tool, unless it replaces `read`, `grep`, `find` or `ls`.",
    "Read-only mode has no shell and no web tool, and can read any file that the user can. `addDirs` only tells the model about the folders.",
    "`grep` and `find` need `rg` and `fd`, which Pi downloads when they are missing.",
    "The restricted modes save no session in the project, whatever `sessionDir` says, and cannot resume one that is saved there. With `trustProject`, they are refused while the project has packages that Pi would install in `.pi`.",
    "A one-off run trims the white space around its prompt. A prompt that begins with `/` gets a first line with a zero-width space, and a warning, since nothing else stops Pi from running it as a command, skill or template.",
    "`resume` takes a whole session id, in the directory where the session began. A session resumed as an agent gets the `defaultTools` back, but not an extension's or MCP tool that a restricted turn took away.",
    "A prompt with images fails on a model that takes none.",
    "Pi has no background commands of its own, so no run waits for one that the model started with `&`. Its MCP client connects in the background, and a run may end before a server's failure shows, unless the server's `exposure` is `direct`.",
    "The listing has only providers with credentials, and its sizes are rounded as Pi prints them.",
  ],
  rig: () => import("./rig.ts"),
};
