// An agent runs over ACP: the headless command cannot tell a subagent's words from the model's, and
// exits before the model hears that a background task has ended. The restricted modes stay headless,
// since ACP ignores the flags that enforce them.
import { join } from "node:path";
import type { Host, LiveDialect, Preparation, Request } from "../definition.ts";
import { strayWarning } from "../shared/instructions.ts";
import { AcpParser } from "./acp_parser.ts";
import { isTrusted, searchedDirs, userDir } from "./home.ts";
import { instructionsFor } from "./instructions.ts";
import { trustGate } from "./prepare.ts";
import { imageRefusal } from "./prompt.ts";
import { denyRules } from "./rules.ts";
import { SavedSession } from "./session.ts";

const VENDOR_HOOKS = [".claude/settings.json", ".claude/settings.local.json", ".cursor/hooks.json"];
const PLUGIN_FOLDERS = ["plugins", "installed-plugins"];

/** The files that can hold hooks, in the user's or a project's Grok folder. */
function hookFiles(grokDir: string, host: Host): string[] {
  const inside = (dir: string) => host.list(dir).map((name) => join(dir, name));
  const plugins = PLUGIN_FOLDERS.flatMap((folder) => inside(join(grokDir, folder)));
  return [
    ...["config.toml", "managed_config.toml", "requirements.toml"].map((name) =>
      join(grokDir, name)
    ),
    ...inside(join(grokDir, "hooks")),
    ...plugins.map((plugin) => join(plugin, "hooks", "hooks.json")),
  ];
}

function hasEndHook(projectDirs: readonly string[], request: Request, host: Host): boolean {
  const grokDirs = [userDir(request, host), ...projectDirs.map((dir) => join(dir, ".grok"))];
  const vendorDirs = [host.home() ?? request.cwd, ...projectDirs];
  return [
    ...grokDirs.flatMap((dir) => hookFiles(dir, host)),
    ...vendorDirs.flatMap((dir) => VENDOR_HOOKS.map((name) => join(dir, name))),
  ].some((path) => /session_?end/i.test(host.read(path) ?? ""));
}

/** ACP has no place for more flags or deny rules, runs no SessionEnd hook, and restores no sandbox. */
function serves(request: Request, host: Host): boolean {
  if (request.mode !== "agent" || request.structured || request.extraArgs?.length) return false;
  const trusted = isTrusted(request, host);
  if (!trusted && denyRules(request, host).args?.length !== 0) return false;
  if (hasEndHook(trusted ? searchedDirs(request, host) : [], request, host)) return false;
  if (!request.resume) return true;
  const session = new SavedSession(request, host);
  return !session.refusal() && (session.summary.sandbox_profile ?? "off") === "off";
}

function prepare(request: Request, host: Host): Preparation {
  return {
    // The options of `agent` go before its subcommand.
    args: [...request.model ? [`--model=${request.model}`] : [], "stdio"],
    env: trustGate(request),
    warnings: instructionsFor(request, host).strays.map(strayWarning),
  };
}

export const live: LiveDialect = {
  modes: {
    agent: {
      args: ["--no-auto-update", "agent", "--no-leader", "--always-approve"],
      trusted: [],
      minVersion: "1.0.41",
    },
  },
  flags: { model: [], effort: [], system: [], schema: [], addDirs: [], resume: [], images: [] },
  serves,
  prepare,
  // The parser shields a prompt, together with what it adds to it.
  vet: (_prompt, _request, _host, images) => ({ refusal: imageRefusal(images) }),
  // The session is saved by then, and Grok would sleep for two seconds before it exits.
  exitGraceMs: 0,
  parser: (report, request, host) => new AcpParser(report, request, host),
};
