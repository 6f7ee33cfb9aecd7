import type { HarnessDefinition } from "../definition.ts";
import { shieldCommand } from "../protocols/pi_input.ts";
import { CursorParser } from "./events.ts";
import { parseModels } from "./models.ts";
import { prepare } from "./prepare.ts";

export const cursor: HarnessDefinition = {
  id: "cursor",
  name: "Cursor",
  binary: "cursor-agent",
  install: "curl -fsS https://cursor.com/install | bash",
  login: 'run "cursor-agent login", or set CURSOR_API_KEY',
  modes: {
    // Without --trust it exits in a new directory, and without --force it only proposes changes.
    agent: { args: ["-p", "--trust", "--force"], trusted: ["--approve-mcps"] },
  },
  format: ["--output-format", "stream-json", "--stream-partial-output"],
  flags: {
    model: ["--model", "{value}"],
    addDirs: ["--add-dir", "{value}"],
    resume: ["--resume={value}"],
  },
  prepare,
  vet: shieldCommand,
  parser: (report) => new CursorParser(report),
  structured: "result",
  streamsText: true,
  models: { args: ["models"], parse: parseModels },
  limits: [
    "The CLI is closed source. This definition follows its documentation and the output that its users have published.",
    "There is no advisor or read-only mode, since `--mode ask` has not been shown to hold.",
    "Every run trusts the workspace, and approves every tool call that no deny rule forbids. `trustProject` also approves MCP servers that the user has not approved yet.",
    "There is no `effort`. The level is part of a model's id.",
    "A prompt that begins with `/` gets a first line with a zero-width space, so that no command runs, and draws a warning.",
    "`resume` is refused for an id that is not among the saved chats of `cwd`, since the CLI would begin a new chat without saying so.",
  ],
};
