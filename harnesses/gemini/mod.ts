import type { HarnessDefinition, Host, Preparation, Request } from "../definition.ts";
import { defined, num, obj, objects, parseJson, str } from "../shared/json.ts";
import type { Model } from "../types.ts";
import { POLICY, prepareAdvisor } from "./advisor.ts";
import { GeminiParser } from "./events.ts";
import { blockingOutput } from "./flush.ts";
import { addDirsRefusal } from "./input.ts";
import { vet } from "./prompt.ts";

const PROVEN = "0.72.0";

function prepare(request: Request, host: Host): Preparation {
  // With no session to find, "latest" would quietly start a new one.
  if (request.resume === "latest") {
    return { refusal: 'resumes by id, not "latest"; pass the sessionId of an earlier result' };
  }
  const refusal = addDirsRefusal(request);
  if (refusal) return { refusal };
  const { env, ...rest } = request.mode === "advisor" ? prepareAdvisor(request, host) : {};
  const nodeOptions = env?.NODE_OPTIONS ?? host.env("NODE_OPTIONS");
  return { ...rest, env: { ...env, ...blockingOutput(nodeOptions) } };
}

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
  // The relaunch starts a second Node only to give it a larger heap.
  env: { GEMINI_CLI_NO_RELAUNCH: "true" },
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
      // The flag takes effect after the settings are read, too late for the project's deny rules.
      env: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
    },
  },
  format: ["--output-format", "stream-json"],
  flags: {
    model: ["--model", "{value}"],
    addDirs: ["--include-directories", "{value}"],
    resume: ["--resume", "{value}"],
  },
  prepare,
  vet,
  parser: (report, { mode }) => new GeminiParser(report, mode === "advisor"),
  plain: { separator: "\n", end: "\n" },
  streamsText: true,
  models: { args: ["models", "list", "-o", "json"], parse: parseModels },
  limits: [
    "There is no read-only mode. The CLI can drop a policy without a word, and once read tools are allowed, such a run looks like any other.",
    "An advisor is refused where the system's policy folder holds a policy, or the temp folder's path holds a comma. The CLI would ignore the policy that takes the tools away.",
    "The CLI attaches the file behind any `@path` in the workspace, so an advisor refuses such a prompt. An agent warns of any `@word`, since the CLI may attach a file with a similar name.",
    "A prompt that starts with `/` gets a space before it, or the CLI would run it as a command.",
    "Without `trustProject`, an advisor takes only the key, cloud project and model from a project's `.env` files. The CLI would load every variable, and some of them run code.",
    "Without `trustProject`, an advisor ignores the project's `.gemini/settings.json`, even in a folder that the user has trusted.",
    "An advisor still gets the project's `GEMINI.md`, the files that it imports and a listing of the project, and runs outside the CLI's container sandbox.",
    "An agent always loads the project's settings, since its deny rules cannot be had without its hooks.",
    "`effort`, `system` and `images` are refused. The CLI has no flag for effort, can only replace its system prompt, and attaches only files in the workspace that are not ignored.",
    "The CLI exits without flushing its output, so it is started with a one-line preload in `NODE_OPTIONS` that makes its pipes block. The commands that it runs do not inherit this.",
    "With no model set, the CLI first asks a small model which one to use. Pass `model` to save that request.",
    "If the CLI retries a broken stream without an event, the text of the broken attempt stays at the front of the answer. No contract case has made it do so.",
  ],
  rig: () => import("./rig.ts"),
};
