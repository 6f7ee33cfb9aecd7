import { join } from "node:path";
import type { Dialect, HarnessDefinition, Host, Preparation, Request } from "../definition.ts";
import { PreloadedParser, takeOrders } from "../protocols/preloaded.ts";
import { addDirsRefusal, seal, staysOpen } from "../shared/gemini_family.ts";
import { preload } from "../shared/preload.ts";
import { QwenParser } from "./events.ts";
import { inQwen, type PreloadOptions } from "./preload.ts";
import { takesSchema } from "./schema.ts";
import { serveQwen } from "./serve.ts";
import { dependsOn, settingsOf } from "./settings.ts";

const PROVEN = "0.35.1";

const DIALECT: Dialect = {
  // Older ones call a cut answer, or an API error, a success.
  modes: { agent: { args: ["--approval-mode", "yolo"], trusted: [], minVersion: PROVEN } },
  format: ["--output-format", "stream-json", "--include-partial-messages"],
  flags: {
    model: ["--model", "{value}"],
    system: [],
    schema: ["--json-schema", "@{file}"],
    addDirs: ["--include-directories", "{value}"],
    ephemeral: ["--chat-recording=false"],
    resume: ["--resume", "{value}"],
  },
};

function prepare(request: Request, host: Host, live: PreloadOptions = {}): Preparation {
  const refusal = addDirsRefusal(request);
  if (refusal) return { refusal };
  const files: Record<string, string> = {};
  if (request.system) files["system.md"] = request.system;
  const systemFile = request.system && join(request.dir, "system.md");
  const env = preload(inQwen, { systemFile, ...live }, host.env("NODE_OPTIONS"));
  if (!request.trustProject) return { files, env };
  const folder = host.realPath(request.cwd) ?? request.cwd;
  return {
    files: { ...files, "trusted.json": JSON.stringify({ [folder]: "TRUST_FOLDER" }) },
    env: { ...env, QWEN_CODE_TRUSTED_FOLDERS_PATH: join(request.dir, "trusted.json") },
  };
}

export const qwen: HarnessDefinition = {
  id: "qwen",
  name: "Qwen Code",
  binary: "qwen",
  package: "@qwen-code/qwen-code",
  install: "npm install -g @qwen-code/qwen-code",
  provenVersion: PROVEN,
  login: 'run "qwen" and then /auth, or set OPENAI_API_KEY',
  env: { QWEN_CODE_SUPPRESS_YOLO_WARNING: "1" },
  ...DIALECT,
  prepare,
  vet: seal,
  takesSchema,
  parser: (report, request) => new QwenParser(report, request),
  streamsText: true,
  live: {
    ...DIALECT,
    serves: (request, host) =>
      staysOpen(request, () => settingsOf(request, host), host.env("QWEN_SANDBOX")),
    prepare: (request, host) => prepare(request, host, { serve: serveQwen, takeOrders }),
    dependsOn,
    vet: () => ({}),
    parser: (report, request) =>
      new PreloadedParser(report, (report) => new QwenParser(report, request)),
  },
  limits: [
    "There is no advisor and no read-only mode. The CLI can only deny tools by name, so a tool from a newer release or a user's setting would get through.",
    "Versions before 0.35.1 are refused, since they report some failures as answers. On Node 20, npm installs 0.15.10: move to Node 22.15 or later first.",
    "With folder trust on, a run in a folder that the user has not trusted ends with a `mode` error, since the CLI would decline every edit. `trustProject` trusts the folder for that run.",
    "With folder trust off, which is the default, the CLI loads a project's settings but only those of its hooks that the user has approved, even with `trustProject`. A warning says when hooks were left out.",
    "The CLI is started with a preload in `NODE_OPTIONS`, which needs Node 22.15. It hands over the prompt as plain text and `system` from a private file, and reports each request's usage. Without it a run with `system` fails, and any other draws a warning: it still attaches no file, but each `@` reaches the model as `\\@`.",
    "That preload also keeps the CLI open for a conversation or a pool, which fail without it and say so. There the model is not woken when a background command ends. In the CLI's sandbox, each turn is resumed.",
    "`effort` and `images` are refused. The CLI has no flag for either, and drops an `@path` image without a word when the file is ignored.",
    "At the output limit, the CLI first asks for the whole answer again, and after that for the rest.",
    "Some providers resend all the text so far in each piece of a stream. So when a piece begins with all the text before it, the CLI keeps that text once, whatever the provider: `1` and then `10` give `10`.",
    "After its answer, the CLI asks the model what to remember. That request is not in `usage`. A one-off run waits a second for it, and then stops it. The CLI runs no `SessionEnd` hook in this mode.",
  ],
  rig: () => import("./rig.ts"),
};
