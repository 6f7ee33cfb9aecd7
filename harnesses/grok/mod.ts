import type { HarnessDefinition, Message, ModeSpec } from "../definition.ts";
import { vetMentions } from "../shared/mentions.ts";
import { parseEvents } from "./events.ts";
import { parseModels } from "./models.ts";
import { prepare } from "./prepare.ts";

/** One name that Grok does not know, such as `x_search`, would turn every tool back on. */
const READ_TOOLS = ["read_file", "grep", "list_dir", "web_search"];
/** A user can choose another tool set. `Read` and `Grep` also stand for `read` and `grep_files`. */
const OTHER_READERS = ["hashline_read", "hashline_grep", "Read", "Grep"];
/** The tools that reach MCP servers, which an allowlist always keeps. */
const MCP_TOOLS = "search_tool,use_tool,CallMcpTool";

/** The allowlist fails open on a version that names a tool differently. */
const restricted: Partial<ModeSpec> = { trusted: [], minVersion: "1.0.13" };

/** Grok looks for a command in the first text block only, so an empty one goes before a slash. */
function contentBlocks({ prompt, images }: Message): string {
  const texts = /^[\s\u0085]*\//.test(prompt) ? ["", prompt] : [prompt];
  return JSON.stringify([
    ...texts.map((text) => ({ type: "text", text: text.toWellFormed() })),
    ...images.map(({ mediaType, base64 }) => ({
      type: "image",
      mimeType: mediaType,
      data: base64,
    })),
  ]);
}

export const grok: HarnessDefinition = {
  id: "grok",
  name: "Grok Build",
  binary: "grok",
  package: "@xai-official/grok",
  install: "npm install -g @xai-official/grok",
  provenVersion: "1.0.41",
  env: {
    // A second request that carries the whole conversation, for a line in the dashboard.
    GROK_TURN_SUMMARY: "0",
    // A retry shows in no output, so the text of a broken attempt would be glued to the answer.
    GROK_MAX_RETRIES: "0",
    GROK_TURN_TRANSIENT_RETRY: "0",
  },
  modes: {
    advisor: {
      ...restricted,
      // An empty allowlist means every tool, so this allows one and takes it away again.
      args: ["--tools", "read_file", "--disallowed-tools", `read_file,${MCP_TOOLS}`, "--deny", "*"],
      tools: [],
    },
    readOnly: {
      ...restricted,
      // The sandbox alone leaves the temp folder writable, and an unlisted MCP tool still runs.
      args: [
        ...["--sandbox", "read-only", "--tools", [...READ_TOOLS, ...OTHER_READERS].join()],
        ...["--disallowed-tools", MCP_TOOLS, "--deny", "Edit,Bash,MCPTool"],
      ],
      tools: [...READ_TOOLS, ...OTHER_READERS, "read", "grep_files"],
    },
    agent: { args: ["--always-approve"], trusted: [] },
  },
  format: ["--output-format", "streaming-json"],
  flags: {
    model: ["--model={value}"],
    effort: ["--effort={value}"],
    system: (_, { resume }) => resume ? [] : ["--rules={value}"],
    schema: ["--json-schema={value}"],
    addDirs: [],
    resume: ["--resume={value}"],
    images: [],
  },
  // Without --verbatim, a long prompt is cut down to an excerpt.
  prompt: ["--verbatim", "--prompt-file", "{file}.json"],
  stdin: contentBlocks,
  prepare,
  vet: (prompt, request, host) => vetMentions(prompt, request, host, { filesOnly: true }),
  // The schema travels in an argument.
  takesSchema: (schema) => JSON.stringify(schema).length < 6000,
  parser: parseEvents,
  plain: { separator: "", end: "\n" },
  streamsText: true,
  readOnlyNetwork: { linux: false, darwin: true },
  models: { args: ["models"], parse: parseModels },
  limits: [
    "Read-only mode has Grok's file readers and its web search, inside Grok's sandbox, which needs `bwrap` on Linux. It has no shell, page fetch, MCP tool or X search: Grok's allowlist cannot name X search without turning every tool back on.",
    "Your own hooks and MCP servers start in every mode. In read-only mode on Linux they have no network, and can write only to `~/.grok` and the temp folder.",
    "A project's code runs only in a folder that you trusted in Grok, or with `trustProject`, which saves nothing. The restricted modes ignore a setting that trusts every folder.",
    "In an untrusted folder, read-only and agent runs are still given the project's deny rules and instruction files. Read-only mode also denies what the project's ask rules name. Where one of your own rules asks, Grok cancels the turn and the run ends as `incomplete`.",
    "Grok attaches the file behind any `@path` in a prompt, even one that a rule denies. An advisor refuses such a prompt, and the other modes warn. A prompt that begins with `/` gets a space before it.",
    "Retries are off, because Grok does not announce one and joins the broken attempt's text to the answer. Resume a failed run, or set `GROK_MAX_RETRIES` in `env` to accept that.",
    "A session keeps its first sandbox: only a read-only session can be resumed as read-only, and it cannot be resumed as an agent. A resumed session also keeps its earlier `system` text, and new text is added to it.",
    "`resume` takes the whole id of a session on this machine. A new session is given its id with `--session-id`, so `extraArgs` cannot choose another session.",
    "`system`, `schema` and an untrusted project's instructions travel as arguments, which other users of the machine can see. `addDirs` only tells the model about the folders, since Grok reads any path.",
    "Grok leaves out a very small image, and makes a second request to give a new session a title.",
  ],
  rig: () => import("./rig.ts"),
};
