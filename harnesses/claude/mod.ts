import type { Dialect, HarnessDefinition, Json, ModeSpec } from "../definition.ts";
import { dependsOn } from "./depends_on.ts";
import { ALLOW_MCP, TELL_OF_QUESTIONS } from "./hooks.ts";
import { oneOffInput } from "./input.ts";
import { ClaudeLiveParser } from "./live.ts";
import { OneOffParser } from "./one_off.ts";
import { prepare } from "./prepare.ts";
import { nativeSchema } from "./schema.ts";

const NO_TOOLS = "You have no tools in this session. You cannot run commands, read or write " +
  "files, or browse. Answer from the conversation alone. Never write out a tool call, and never " +
  "report the result of something that you did not run.";

/** The first version that takes a prompt verbatim. Older ones attach @paths and run /commands. */
const VERBATIM_PROMPTS = "2.1.248";

/** How long the user's SessionEnd hooks may take. By itself, the CLI gives them 1.5 s. */
const END_HOOKS_MS = 10_000;

const restricted = {
  untrusted: ["--setting-sources", "user"],
  trusted: [],
  minVersion: VERBATIM_PROMPTS,
};

function agent(hooks: Json): ModeSpec {
  return {
    args: [
      ...["-p", "--permission-mode", "acceptEdits", "--allowedTools", "Bash,WebFetch,WebSearch"],
      ...["--settings", JSON.stringify({ hooks })],
    ],
    env: {
      // To tell whether a finished task will still wake the model.
      CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: "1",
      // To count the last request of a foreground subagent as it ends.
      CLAUDE_CODE_FORWARD_SUBAGENT_TEXT: "1",
      // Else a one-off run stops its subagents after a time, and reports success.
      CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS: "0",
    },
  };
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
    agent: agent(ALLOW_MCP),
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
    schema: [],
    addDirs: ["--add-dir", "{value}"],
    // With the snapshot on, the first turn's system prompt would outlive a change of mode.
    resume: ["--resume", "{value}", "--system-prompt-snapshot", "off"],
    images: [],
    ephemeral: ["--no-session-persistence"],
  },
  prepare,
};

export const claude: HarnessDefinition = {
  ...dialect,
  modes: { ...dialect.modes, agent: agent({ ...ALLOW_MCP, ...TELL_OF_QUESTIONS }) },
  id: "claude",
  name: "Claude Code",
  binary: "claude",
  package: "@anthropic-ai/claude-code",
  install: "npm install -g @anthropic-ai/claude-code",
  login: 'run "claude auth login", or set ANTHROPIC_API_KEY',
  provenVersion: "2.1.358",
  env: {
    CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS: String(END_HOOKS_MS),
    // The marks of a parent Claude Code session, which make a child refuse to start.
    CLAUDECODE: undefined,
    CLAUDE_CODE_ENTRYPOINT: undefined,
    CLAUDE_CODE_SSE_PORT: undefined,
  },
  exitGraceMs: END_HOOKS_MS + 1000,
  stdin: oneOffInput,
  takesSchema: (schema) => nativeSchema(schema) !== undefined,
  parser: (report, { resume }) => new OneOffParser(report, resume !== undefined),
  live: {
    ...dialect,
    parser: (report, request, host) => new ClaudeLiveParser(report, request, host),
    dependsOn,
  },
  structured: "result",
  streamsText: true,
  readOnlyNetwork: { linux: false },
  limits: [
    "The restricted modes load only the user's settings, so that no project hook, plugin or key helper runs. The project's `model` and `effortLevel` are kept.",
    "A restricted run is refused where the project's settings name another endpoint or provider, unless you pass `trustProject` or have trusted the folder in Claude Code. A trusted folder's `env` and key helpers then apply too.",
    "Read-only mode can read the whole repository, under the deny and ask rules of each folder from its top down to `cwd`. An agent has the bare CLI's reach: from a subfolder, its file tools need `addDirs` for the rest.",
    "Read-only mode is given the project's `CLAUDE.md` files (else `AGENTS.md`), `.claude/rules`, and the Markdown or text files that those import from inside the project. Below `cwd`, up to 64 folders are searched, and past that the model is told to look for itself. Folders of dependencies or build output, and those with a dot in their name, are passed over. An advisor gets none of them without `trustProject`.",
    "Read-only mode has no shell and no web tool.",
    "Prompts are sent verbatim, which also skips the CLI's turn-start attachments, such as skill listings.",
    "An agent's MCP tools are approved by a hook, which deny and ask rules outrank. With `disableAllHooks`, or your own `--settings` in `extraArgs`, they need an allow rule. A server's questions are declined, with a warning; in a one-off run that too takes hooks, and a POSIX shell.",
    "`SessionEnd` hooks get 10 seconds.",
    "A restricted pool begins each later session with `/clear`. The model sees a short note of that, and the user's `SessionEnd` and `SessionStart` hooks run with the reason `clear`. With a command of your own named `clear`, each process serves one call. The blank session that `/clear` saves is removed when the pool ends its process; it stays if your program exits without closing the pool, or may not write to `~/.claude/projects`.",
    "The CLI states cost, and a subagent's output tokens, only when a turn ends. A stopped run's `usage` has every finished request's input, but lacks those. Where a conversation's turn is stopped with a subagent in the background, the next one lacks its cost.",
    "An inherited `ANTHROPIC_API_KEY` bills the API, not a subscription. `authSource` shows it, and `env: { ANTHROPIC_API_KEY: undefined }` removes it.",
  ],
  rig: () => import("./rig.ts"),
};
