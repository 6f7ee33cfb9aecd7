// Sets up Grok's headless command.
import { join } from "node:path";
import type { Environment } from "../types.ts";
import type { Host, Preparation, Request } from "../definition.ts";
import { strayWarning } from "../shared/instructions.ts";
import { newSessionArgs } from "../shared/session_id.ts";
import { type Instructions, instructionsFor } from "./instructions.ts";
import { OUR_AGENT_FIRST } from "./modes.ts";
import { denyRules } from "./rules.ts";
import { SavedSession } from "./session.ts";
import { additions, agentFile, hasOwnAgent, lacking } from "./system.ts";

const AGENT_FILE = "agent.md";
const BACKGROUND_WAIT_SECONDS = 30;
/** Grok is silent while it retries, and its own 15 attempts would take minutes. */
const MAX_RETRIES = "3";

/**
 * The --trust flag would save the decision, where lifting the gate lasts for this run alone. The
 * restricted modes put back a gate that the user lifted for every folder.
 */
export function trustGate({ trustProject, mode }: Request): Environment {
  if (trustProject) return { GROK_FOLDER_TRUST: "0" };
  return mode === "agent" ? {} : { GROK_FOLDER_TRUST: "1" };
}

/** What the agent file cannot bring: a resumed session has its system prompt already. */
export function sentWithPrompt(request: Request, host: Host): string[] {
  if (!request.resume && !hasOwnAgent(request, host)) return [];
  return lacking(additions(instructionsFor(request, host), request), request, host);
}

function privateAgent(instructions: Instructions, request: Request, host: Host): Preparation {
  const { strays, unsafeSearches } = instructions;
  const texts = request.resume ? [] : additions(instructions, request);
  if (texts.length === 0 && unsafeSearches.length === 0) return {};
  if (hasOwnAgent(request, host)) {
    if (unsafeSearches.length === 0) return {};
    return {
      refusal: `cannot keep ${strays[0]} from an agent of your own choice, and it leads out of ` +
        "the project or to a secret; remove the link, or use Grok's default agent",
    };
  }
  return {
    args: [`--agent=${join(request.dir, AGENT_FILE)}`],
    files: { [AGENT_FILE]: agentFile(texts, unsafeSearches) },
    env: OUR_AGENT_FIRST,
  };
}

function backgroundArgs({ mode, extraArgs = [] }: Request): string[] {
  const isSet = extraArgs.some((arg) => /^--(background-wait|no-wait-for-background)/.test(arg));
  return mode !== "agent" || isSet ? [] : [`--background-wait-timeout=${BACKGROUND_WAIT_SECONDS}`];
}

export function prepare(request: Request, host: Host): Preparation {
  const rules = denyRules(request, host);
  const instructions = instructionsFor(request, host);
  const agent = privateAgent(instructions, request, host);
  const refusal = new SavedSession(request, host).refusal() ?? rules.refusal ?? agent.refusal;
  if (refusal) return { refusal };
  return {
    args: [
      ...rules.args ?? [],
      ...newSessionArgs(request),
      ...agent.args ?? [],
      ...backgroundArgs(request),
    ],
    files: agent.files,
    env: {
      ...trustGate(request),
      ...agent.env,
      GROK_MAX_RETRIES: host.env("GROK_MAX_RETRIES") ?? MAX_RETRIES,
      GROK_TURN_TRANSIENT_RETRY: host.env("GROK_TURN_TRANSIENT_RETRY") ?? "0",
      // The command exits in the middle of a turn that a finished task begins.
      GROK_AUTO_WAKE: "0",
    },
    warnings: instructions.strays.map(strayWarning),
  };
}
