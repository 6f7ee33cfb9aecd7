import type { Dialect, HarnessDefinition, Json, LiveParser, Message } from "../definition.ts";
import { failure } from "../shared/failure.ts";
import { obj, str } from "../shared/json.ts";
import { StreamJsonParser } from "../protocols/stream_json.ts";
import { restoreProject } from "./project.ts";

const NO_TOOLS = "You have no tools in this session. You cannot run commands, read or write " +
  "files, or browse. Answer from the conversation alone. Never write out a tool call, and never " +
  "report the result of something that you did not run.";

/** The first version that takes a prompt verbatim. Older ones attach @paths and run /commands. */
const VERBATIM_PROMPTS = "2.1.248";

const restricted = {
  untrusted: ["--setting-sources", "user"],
  trusted: [],
  minVersion: VERBATIM_PROMPTS,
};

function userMessage({ prompt, images }: Message): Json {
  const blocks = images.map(({ mediaType, base64 }) => ({
    type: "image",
    source: { type: "base64", media_type: mediaType, data: base64 },
  }));
  const content = blocks.length > 0 ? [...blocks, { type: "text", text: prompt }] : prompt;
  return { type: "user", message: { role: "user", content }, client_composed: true };
}

class LiveStreamJson extends StreamJsonParser implements LiveParser {
  start(): void {
    const value = {
      type: "control_request",
      request_id: "start",
      request: { subtype: "initialize" },
    };
    this.report({ type: "send", value });
  }

  prompt(message: Message): void {
    this.report({ type: "send", value: userMessage(message) });
  }

  override event(event: Json): false | void {
    if (event.type !== "control_response") return super.event(event);
    const { subtype, error } = obj(event.response);
    this.report(
      subtype === "success" ? { type: "ready" } : { type: "fatal", error: failure(str(error)) },
    );
  }
}

const dialect: Dialect = {
  modes: {
    advisor: {
      ...restricted,
      args: ["-p", "--strict-mcp-config", "--tools", ""],
      system: NO_TOOLS,
      tools: ["StructuredOutput"],
    },
    readOnly: {
      ...restricted,
      args: [
        "-p",
        "--strict-mcp-config",
        "--tools",
        "Read,Glob,Grep",
        "--permission-mode",
        "dontAsk",
      ],
      tools: ["Read", "Glob", "Grep", "StructuredOutput"],
    },
    agent: {
      args: ["-p", "--permission-mode", "acceptEdits", "--allowedTools", "Bash,WebFetch,WebSearch"],
    },
  },
  format: [
    ...["--input-format", "stream-json", "--output-format", "stream-json"],
    ...["--verbose", "--include-partial-messages"],
  ],
  flags: {
    model: ["--model", "{value}"],
    effort: ["--effort", "{value}"],
    // The caller's text stays out of the process table.
    system: (text) =>
      text === NO_TOOLS
        ? ["--append-system-prompt", "{value}"]
        : ["--append-system-prompt-file", "{file}"],
    schema: ["--json-schema", "{value}"],
    addDirs: ["--add-dir", "{value}"],
    // With the snapshot on, the first turn's system prompt would outlive a change of mode.
    resume: ["--resume", "{value}", "--system-prompt-snapshot", "off"],
    images: [],
  },
  prepare: restoreProject,
};

export const claude: HarnessDefinition = {
  ...dialect,
  id: "claude",
  name: "Claude Code",
  binary: "claude",
  package: "@anthropic-ai/claude-code",
  install: "npm install -g @anthropic-ai/claude-code",
  provenVersion: "2.1.358",
  // The marks of a parent Claude Code session, which make a child refuse to start.
  env: {
    CLAUDECODE: undefined,
    CLAUDE_CODE_ENTRYPOINT: undefined,
    CLAUDE_CODE_SSE_PORT: undefined,
  },
  stdin: (message) => `${JSON.stringify(userMessage(message))}\n`,
  // The answer is a tool's input, so it must be an object, and the schema travels in an argument.
  takesSchema(schema) {
    const text = JSON.stringify(schema);
    return schema.type === "object" && text.length < 6000 &&
      !/"(prefixItems|unevaluated\w+|\$dynamic\w+)":/.test(text);
  },
  parser: (report, { resume }) => new StreamJsonParser(report, resume !== undefined),
  live: {
    ...dialect,
    parser: (report, { resume }) => new LiveStreamJson(report, resume !== undefined),
  },
  structured: "result",
  streamsText: true,
  readOnlyNetwork: { linux: false },
  limits: [
    "The restricted modes load only the user's settings, so that no project hook, plugin or key helper runs.",
    "Read-only mode is given the project's deny and ask rules, its `CLAUDE.md` files (else `AGENTS.md`), `.claude/rules/*.md`, and the Markdown or text files that those import from inside the project. An advisor gets none of them without `trustProject`.",
    "Read-only mode has no shell and no web tool.",
    "Prompts are sent verbatim, which also skips the CLI's turn-start attachments, such as skill listings.",
    "An agent's MCP tools run only where the user's settings allow them.",
    "An inherited `ANTHROPIC_API_KEY` bills the API, not a subscription. `authSource` shows it, and `env: { ANTHROPIC_API_KEY: undefined }` removes it.",
  ],
  rig: () => import("./rig.ts"),
};
