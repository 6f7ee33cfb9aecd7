import type { HarnessDefinition } from "../definition.ts";
import { trimmedStdin, vetTrimmed } from "../protocols/pi_input.ts";
import { FLAGS } from "../protocols/pi_flags.ts";
import { parseModelTable } from "../protocols/pi_models.ts";
import { PrimeAgentParser } from "./events.ts";
import { prepare } from "./prepare.ts";

export const primeAgent: HarnessDefinition = {
  id: "prime-agent",
  name: "Prime Agent",
  binary: "prime-agent",
  install: "curl -fsSL https://app.primeintellect.ai/prime-agent/install.sh | sh",
  login: 'run "prime-agent" and enter /login',
  // The first client starts the daemon that all share. On Node it then takes the bare name as its
  // title, in place of its arguments.
  services: ["--mode daemon", "prime-agent"],
  modes: {
    // The floor is the version whose source shows that --no-tools covers an extension's tools.
    advisor: { args: ["-p", "--no-tools"], trusted: [], tools: [], minVersion: "0.8.0" },
    agent: { args: ["-p"] },
  },
  format: ["--mode", "json"],
  flags: { ...FLAGS, resume: ["--resume", "{value}"] },
  prepare,
  vet: vetTrimmed,
  stdin: trimmedStdin,
  parser: (report, request) => new PrimeAgentParser(report, request),
  streamsText: true,
  models: {
    args: ["model", "list"],
    search: ["model", "list", "{value}"],
    // With no terminal on stdin, the table goes to stderr.
    parse: (stdout, stderr) => parseModelTable(`${stdout}\n${stderr}`),
  },
  limits: [
    "This definition follows the source of version 0.8.0.",
    "There is no read-only mode, since the one tool is a Python shell.",
    "The CLI has no trust step. An advisor is refused in a project whose `.prime/agent` folder has extensions, packages or an npm command, unless you pass `trustProject`. An agent always loads them.",
    "An advisor is also refused where the CLI would rename `.prime/agent/commands`, follow the project's `sessionDir`, or send a `SYSTEM.md` that links out of the project.",
    "The work is done in a worker under a background service. All of a user's runs share that service, so it is left running. A stopped run ends the client, and the service ends the worker after a grace period of its own.",
    "White space around a prompt is trimmed. A prompt that begins with `/` gets a first line with a zero-width space, and a warning, so that no command runs.",
    "`resume` takes a whole session id, in the directory where the session began. `addDirs` only tells the model about the folders.",
    "The listing has only providers with credentials, and its sizes are rounded as the CLI prints them.",
  ],
};
