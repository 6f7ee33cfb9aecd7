import type { Dialect, HarnessDefinition } from "../definition.ts";
import { PreloadedParser, takeOrders } from "../protocols/preloaded.ts";
import { seal, staysOpen } from "../shared/gemini_family.ts";
import { defined, num, obj, objects, parseJson, str } from "../shared/json.ts";
import type { Model } from "../types.ts";
import { POLICY } from "./advisor.ts";
import { GeminiParser } from "./events.ts";
import { dependsOn, prepare } from "./prepare.ts";
import { serveGemini } from "./serve.ts";
import { settingsOf } from "./settings.ts";

const PROVEN = "0.72.0";

const DIALECT: Dialect = {
  modes: {
    advisor: {
      args: [
        ...["--skip-trust", "--admin-policy", "{dir}/deny.toml"],
        ...["--allowed-mcp-server-names", "__none__"],
      ],
      trusted: [],
      files: { "deny.toml": POLICY },
      tools: [],
      minVersion: PROVEN,
    },
    agent: {
      args: ["--skip-trust", "--approval-mode", "yolo"],
      trusted: [],
      // The flag takes effect after the settings are read, too late for the project's deny rules.
      env: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
    },
  },
  format: ["--output-format", "stream-json"],
  flags: {
    model: ["--model", "{value}"],
    addDirs: ["--include-directories", "{value}"],
    ephemeral: [],
    resume: ["--resume", "{value}"],
  },
};

function parseModels(stdout: string): Model[] | undefined {
  const rows = parseJson(stdout.slice(stdout.search(/^\[\]?\r?$|^\[\{/m)));
  if (!Array.isArray(rows)) return;
  return objects(rows).flatMap((row) => {
    const id = str(row.modelId);
    const limits = obj(row.contextLimits);
    return id === undefined ? [] : defined({
      provider: "google",
      id,
      name: str(row.displayName),
      contextWindow: num(limits.inputTokens),
      maxOutputTokens: num(limits.outputTokens),
    });
  });
}

export const gemini: HarnessDefinition = {
  id: "gemini",
  name: "Gemini CLI",
  binary: "gemini",
  package: "@google/gemini-cli",
  install: "npm install -g @google/gemini-cli",
  provenVersion: PROVEN,
  login: 'run "gemini" and sign in, or set GEMINI_API_KEY',
  env: {
    // The relaunch starts a second Node only to give it a larger heap.
    GEMINI_CLI_NO_RELAUNCH: "true",
    // With a lapsed login the CLI would ask to open a browser, and take the prompt for the reply.
    NO_BROWSER: "true",
  },
  // The CLI runs the user's SessionEnd hooks after its result.
  exitGraceMs: 10_000,
  ...DIALECT,
  prepare,
  vet: seal,
  parser: (report, request) => new GeminiParser(report, request),
  plain: { separator: "\n", end: "\n" },
  streamsText: true,
  models: { args: ["models", "list", "-o", "json"], parse: parseModels },
  live: {
    ...DIALECT,
    serves(request, host) {
      // An advisor's sandbox is turned off.
      const sandbox = request.mode === "advisor" ? "false" : host.env("GEMINI_SANDBOX");
      return staysOpen(request, () => settingsOf(request, host), sandbox);
    },
    prepare: (request, host) => prepare(request, host, { serve: serveGemini, takeOrders }),
    dependsOn,
    vet: () => ({}),
    parser: (report, request) =>
      new PreloadedParser(report, (report) => new GeminiParser(report, request)),
  },
  limits: [
    "There is no read-only mode. The CLI can drop a policy without a word, and once read tools are allowed, such a run looks like any other.",
    "An advisor is refused where the system's policy folder holds a policy, or the temp folder's path holds a comma. The CLI would ignore the policy that takes the tools away.",
    "Without `trustProject`, an advisor takes only the key, cloud project and model from a project's `.env` files. The CLI would load every variable, and some of them run code.",
    "Without `trustProject`, an advisor ignores the project's `.gemini/settings.json`, even in a folder that the user has trusted.",
    "An advisor gets the project's `GEMINI.md`, the files that it imports and a listing of the project, and runs outside the CLI's container sandbox. A link or import that leads out of the project, into `.git` or to a `.env` file is left out, with a warning.",
    "An agent always loads the project's settings, since its deny rules cannot be had without its hooks. In a folder marked `DO_NOT_TRUST` it is therefore refused without `trustProject`.",
    "`effort`, `system` and `images` are refused. The CLI has no flag for effort, can only replace its system prompt, and attaches only files in the workspace that are not ignored.",
    "The CLI is started with a preload in `NODE_OPTIONS`, which its commands do not inherit. It hands over the prompt as plain text, and reports cut and retried answers, failed commands and usage. A build that does not load it, such as a standalone binary, draws a warning: it still attaches no file, but each `@` reaches the model as `\\@`, and a cut answer looks whole.",
    "That preload also keeps the CLI open for a conversation or a pool, and makes a run `ephemeral`. Without it, these fail and say so. An agent in the CLI's sandbox is resumed for each turn.",
    "The model is not told when a background command ends. A one-off or pooled run waits for the command all the same, and the CLI ends any that is left when it exits.",
    "With no model set, the CLI first asks a small model which one to use. Pass `model` to save that request.",
  ],
  rig: () => import("./rig.ts"),
};
