// Grok over ACP. Every agent runs this way where it can: the headless command cannot tell a
// subagent's words from the model's, and exits before the model hears that a task has ended.
import { basename } from "node:path";
import type { Host, LiveDialect, Preparation, Request } from "../definition.ts";
import { strayWarning } from "../shared/instructions.ts";
import { inlineToml, parseToml } from "../shared/toml.ts";
import { AcpParser } from "./acp_parser.ts";
import { isTrusted, searchedDirs } from "./home.ts";
import { instructionFiles, instructionsFor } from "./instructions.ts";
import { ACP_MODES } from "./modes.ts";
import { trustGate } from "./prepare.ts";
import { imageRefusal } from "./prompt.ts";
import { denyRules } from "./rules.ts";
import { SavedSession } from "./session.ts";
import { settingsFiles } from "./settings.ts";
import { hasOwnAgent } from "./system.ts";

/** Grok skips a SessionEnd hook over ACP. */
function hasEndHook(trusted: boolean, request: Request, host: Host): boolean {
  return settingsFiles(trusted ? searchedDirs(request, host) : [], request, host)
    .some((path) => /session_?end/i.test(host.read(path) ?? ""));
}

/** A restricted session has our profile, which takes the place of any other agent. */
function suitsProfile(request: Request, host: Host): boolean {
  return request.use !== "oneOff" && !hasOwnAgent(request, host) &&
    instructionsFor(request, host).unsafeSearches.length === 0;
}

/** Only the headless command finds a session in another folder, and restores its sandbox. */
function canLoad(request: Request, host: Host): boolean {
  const session = new SavedSession(request, host);
  const wanted = request.mode === "readOnly" ? "read-only" : "off";
  const { sandbox_profile = wanted } = session.summary;
  return sandbox_profile === wanted && !session.refusal() && !session.otherFolder;
}

function serves(request: Request, host: Host): boolean {
  const isAgent = request.mode === "agent";
  if (request.structured || request.extraArgs?.length) return false;
  if (!isAgent && !suitsProfile(request, host)) return false;
  const trusted = isTrusted(request, host);
  // ACP has no place for a deny rule that Grok does not find by itself.
  if (!(isAgent && trusted) && denyRules(request, host).args?.length !== 0) return false;
  return !hasEndHook(trusted, request, host) && (!request.resume || canLoad(request, host));
}

function prepare(request: Request, host: Host): Preparation {
  return {
    // The options of `agent` go before its subcommand.
    args: [...request.model ? [`--model=${request.model}`] : [], "stdio"],
    env: trustGate(request),
    warnings: instructionsFor(request, host).strays.map(strayWarning),
  };
}

/** At its first start, Grok adds a note under `marketplace`, and its sandbox makes empty files. */
function contentOf(path: string, host: Host): string | undefined {
  const text = host.read(path);
  const config = basename(path) === "config.toml" ? parseToml(text ?? "") : undefined;
  return config ? inlineToml({ ...config, marketplace: undefined }) : text || undefined;
}

function dependsOn(request: Request, host: Host): unknown {
  const settings = settingsFiles(searchedDirs(request, host), request, host);
  const paths = [...settings, ...instructionFiles(request, host)];
  return Object.fromEntries(paths.map((path) => [path, contentOf(path, host)]));
}

export const live: LiveDialect = {
  modes: ACP_MODES,
  flags: { model: [], effort: [], system: [], schema: [], addDirs: [], resume: [], images: [] },
  serves,
  prepare,
  dependsOn,
  // The parser shields a prompt, together with what it adds to it.
  vet: (_prompt, _request, _host, images) => ({ refusal: imageRefusal(images) }),
  // The session is saved by then, and Grok would sleep for two seconds before it exits.
  exitGraceMs: 0,
  parser: (report, request, host) => new AcpParser(report, request, host),
};
