import { join } from "node:path";
import type { HarnessDefinition, Host, Preparation, Request, Vetting } from "../definition.ts";
import { addDirsRefusal, vetStdin } from "../gemini/input.ts";
import { vetMentions } from "../shared/mentions.ts";
import { QwenParser } from "./events.ts";
import { takesSchema } from "./schema.ts";

/** An @ that gets a space before it, or a mention that loses a backslash. */
const REWRITTEN = /[^ \\]@|@[^\s@\\]*\\/;

function prepare(request: Request, host: Host): Preparation {
  const refusal = addDirsRefusal(request);
  if (refusal || !request.trustProject) return { refusal };
  const folder = host.realPath(request.cwd) ?? request.cwd;
  return {
    files: { "trusted.json": JSON.stringify({ [folder]: "TRUST_FOLDER" }) },
    env: { QWEN_CODE_TRUSTED_FOLDERS_PATH: join(request.dir, "trusted.json") },
  };
}

function mentions(prompt: string, request: Request, host: Host): Vetting {
  const { warnings = [] } = vetMentions(prompt, request, host, { confined: true });
  if (!REWRITTEN.test(prompt)) return { warnings };
  const warning = "The CLI rewrites each @word in the prompt: it puts a space before it, and " +
    "drops its backslashes";
  return { warnings: [...warnings, warning] };
}

export const qwen: HarnessDefinition = {
  id: "qwen",
  name: "Qwen Code",
  binary: "qwen",
  package: "@qwen-code/qwen-code",
  install: "npm install -g @qwen-code/qwen-code",
  provenVersion: "0.35.1",
  env: { QWEN_CODE_SUPPRESS_YOLO_WARNING: "1" },
  modes: { agent: { args: ["--approval-mode", "yolo"], trusted: [] } },
  format: ["--output-format", "stream-json", "--include-partial-messages"],
  flags: {
    model: ["--model", "{value}"],
    system: ["--append-system-prompt={value}"],
    schema: ["--json-schema", "@{file}"],
    addDirs: ["--include-directories", "{value}"],
    resume: ["--resume", "{value}"],
  },
  prepare,
  vet: (prompt, request, host) => vetStdin(prompt, () => mentions(prompt, request, host)),
  takesSchema,
  parser: (report, { resume }) => new QwenParser(report, resume !== undefined),
  streamsText: true,
  limits: [
    "There is no advisor and no read-only mode. The CLI can only deny tools by name, so a tool from a newer release or a user's setting would get through.",
    "With folder trust on, a run in a folder that the user has not trusted ends with a `mode` error, since the CLI would decline every edit. `trustProject` trusts the folder for that run.",
    "With folder trust off, which is the default, the CLI loads a project's settings but only those of its hooks that the user has approved, even with `trustProject`. A warning says when hooks were left out.",
    "The CLI attaches the file or folder behind any `@path` in the workspace, and puts a space before an `@` that has none. A prompt that starts with `/` gets a space before it, or it would run as a command. Each draws a warning.",
    "`system` travels in an argument, where other users of the machine can see it.",
    "`effort` and `images` are refused. The CLI has no flag for either, and drops an `@path` image without a word when the file is ignored.",
    "A resumed turn has no `usage`, since the CLI gives only the whole session's.",
    "When an answer breaks off, the CLI asks the model for the rest and joins the parts. A warning says so.",
    "After its answer, the CLI asks the model what to remember. The run waits a second for that, and then stops it.",
  ],
  rig: () => import("./rig.ts"),
};
