import type { HarnessDefinition } from "../definition.ts";
import { contentBlocks } from "../protocols/acp.ts";
import { HeadlessParser } from "./events.ts";
import { live } from "./live.ts";
import { HEADLESS_MODES } from "./modes.ts";
import { parseModels } from "./models.ts";
import { prepare, sentWithPrompt } from "./prepare.ts";
import { imageRefusal, shield } from "./prompt.ts";
import { withReminder } from "./system.ts";

const END_HOOKS_MS = 10_000;

export const grok: HarnessDefinition = {
  id: "grok",
  name: "Grok Build",
  binary: "grok",
  package: "@xai-official/grok",
  install: "npm install -g @xai-official/grok",
  login: 'run "grok login", or set XAI_API_KEY',
  provenVersion: "1.0.41",
  env: {
    // A second request that carries the whole conversation, for a line in the dashboard.
    GROK_TURN_SUMMARY: "0",
    // Grok would move a foreground command to the background after 15 s, ahead of its own timeout.
    GROK_FOREGROUND_BLOCK_BUDGET_MS: "36000000",
    GROK_SESSION_END_HOOKS_TIMEOUT_MS: String(END_HOOKS_MS),
  },
  modes: HEADLESS_MODES,
  format: ["--output-format", "streaming-json"],
  flags: {
    model: ["--model={value}"],
    effort: ["--effort={value}"],
    system: [],
    schema: ["--json-schema={value}"],
    addDirs: [],
    resume: ["--resume={value}"],
    images: [],
  },
  // Without --verbatim, a long prompt is cut down to an excerpt.
  prompt: ["--verbatim", "--prompt-file", "{file}.json"],
  stdin: (message) => JSON.stringify(contentBlocks(message)),
  prepare,
  vet: (prompt, request, host, images) => ({
    refusal: imageRefusal(images),
    prompt: shield(withReminder(prompt, sentWithPrompt(request, host)), request, host),
  }),
  // The schema travels in an argument.
  takesSchema: (schema) => JSON.stringify(schema).length < 6000,
  parser: (report, request, host) => new HeadlessParser(report, request, host),
  exitGraceMs: END_HOOKS_MS + 1000,
  plain: { separator: "", end: "\n" },
  streamsText: true,
  readOnlyNetwork: { linux: false, darwin: true },
  models: { args: ["models"], parse: parseModels },
  live,
  limits: [
    "Read-only mode has Grok's file readers and its web search, inside Grok's sandbox, which needs `bwrap` on Linux. It has no shell, page fetch, MCP tool or X search: Grok's allowlist cannot name X search without turning every tool back on.",
    "Your own hooks and MCP servers start in every mode. In read-only mode on Linux they have no network, and can write only to `~/.grok` and the temp folder.",
    "A project's code runs only in a folder that you trusted in Grok, or with `trustProject`, which saves nothing. The restricted modes ignore a setting that trusts every folder.",
    "In an untrusted folder, read-only and agent runs are still given the project's deny rules and instruction files. Read-only mode also denies what the project's ask rules name, and its `grep` skips a denied relative path at any depth. Where one of your own rules asks, a restricted run ends as `incomplete`, and an agent approves, as `grok --always-approve` does.",
    "An `@` that would attach a file gets an invisible word joiner (U+2060) after it. A prompt that begins with `/` gets a space before it.",
    "Agents, conversations and pools run over ACP. They use the headless command, with a process for each turn, where ACP cannot hold the set-up: with `structured` or `extraArgs`, a `SessionEnd` hook, or deny rules that we must pass (an untrusted project's, and in read-only mode any project's and your own anchored paths), and to resume under another sandbox. Grok skips a `SessionEnd` hook over ACP, and we do not see one in `/etc/grok` or in a plugin outside `.grok`.",
    "Under the headless command, background commands end with the run, and a turn that ends before its background subagent is `incomplete`. There is no `ephemeral`: Grok always saves the prompt.",
    "The headless command retries a request up to `GROK_MAX_RETRIES` times, 3 by default, and its `retry` events come with the next output.",
    "Grok marks a stream that just ends only by leaving out its token counts, so a last reply without them is `incomplete`. For a model server that never sends counts, set `HARNESSES_GROK_NO_USAGE=1`.",
    "A session keeps its first sandbox and folder: only a read-only session can be resumed as read-only, it cannot be resumed as an agent, and only an advisor can resume from another `cwd`. It also keeps its system prompt until the model changes, so new `system` text goes with the prompt.",
    "The headless command takes `system` and instructions in a private agent file, and Grok then drops its advice on checking work in a browser. If you chose an agent of your own, they go with the prompt instead, and a restricted run in a trusted project is refused when its instructions or skills link out of it.",
    "`resume` takes the whole id of a session on this machine. A new session is given its id with `--session-id`, so `extraArgs` cannot choose another session.",
    "The headless command takes `schema` as an argument, which other users of the machine can see. `addDirs` only tells the model about the folders, since Grok reads any path.",
    "An image under 8 pixels a side or 512 in all is refused. Grok makes a second request to give a new session a title.",
  ],
  rig: () => import("./rig.ts"),
};
