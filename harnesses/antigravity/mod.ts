import type { HarnessDefinition } from "../definition.ts";
import { AntigravityParser } from "./events.ts";
import { parseModels } from "./models.ts";

export const antigravity: HarnessDefinition = {
  id: "antigravity",
  name: "Antigravity",
  binary: "agy",
  install: "curl -fsSL https://antigravity.google/cli/install.sh | bash",
  login: 'run "agy" and sign in',
  modes: {
    agent: {
      args: [
        ...["--dangerously-skip-permissions", "--disable-slash-commands"],
        // Some versions give up after five minutes, and the deadline is the caller's to set.
        ...["--print-timeout", "720h"],
      ],
    },
  },
  // This input format makes the run headless. --print would take the next argument as the prompt.
  format: ["--input-format", "stream-json", "--output-format", "stream-json"],
  flags: {
    model: ["--model", "{value}"],
    effort: ["--effort", "{value}"],
    schema: ["--json-schema", "{file}"],
    addDirs: ["--add-dir", "{value}"],
    resume: ["--conversation", "{value}"],
  },
  stdin: ({ prompt }) => `${JSON.stringify({ event: "user", message: { content: prompt } })}\n`,
  takesSchema: (schema) => schema.type === "object",
  parser: (report, request) => new AntigravityParser(report, request),
  structured: "result",
  streamsText: true,
  models: { args: ["models"], parse: parseModels },
  limits: [
    "This definition follows the headless documentation, and the changelog of version 1.5.4.",
    "There is no advisor or read-only mode: no flag removes the tools, and `--sandbox` leaves the edit tools free.",
    "Every tool call is approved, except those that a deny rule forbids.",
    "With `structured`, `stdout` is the final event, whose `result` field holds the object that `--output-format json` prints.",
    "The CLI waits for its background tasks, so a run that starts a server lasts until its deadline.",
    "Some versions fail a resumed turn with the error of an earlier one. The result then has that error, and the new answer as its `text`.",
    "`effort` conflicts with a model id that ends in another level.",
    "Given an unknown `resume` id, the CLI begins a new conversation. The run is stopped and fails as soon as that shows.",
  ],
};
