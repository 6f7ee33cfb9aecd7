import { join } from "node:path";
import type { Host, Preparation, Request, Vetting } from "../definition.ts";
import { vetMentions } from "../mentions.ts";
import { resumeRefusal, shieldCommand } from "../pi/input.ts";
import { agentDir, findAppended } from "../pi/prepare.ts";

/** Unlike other commands, a skill is run from anywhere in a prompt. */
const SKILL = /(?<=\s)\/skill:(?=\S)/g;

export function vet(prompt: string, request: Request, host: Host): Vetting {
  const { prompt: shielded = prompt, warnings = [] } = shieldCommand(prompt);
  const sent = shielded.replace(SKILL, "\u200b$&");
  const skills = sent === shielded
    ? []
    : ['A zero-width space was put before "/skill:" to keep it from running as a command'];
  const mentions = vetMentions(prompt, request, host).warnings ?? [];
  return { prompt: sent, warnings: [...warnings, ...skills, ...mentions] };
}

function userDir({ cwd }: Request, host: Host): string {
  const root = host.env("PI_CONFIG_DIR") || ".omp";
  const profile = host.env("OMP_PROFILE") ?? host.env("PI_PROFILE");
  return profile && profile !== "default"
    ? join(host.home() ?? "", root, "profiles", profile, "agent")
    : agentDir(host, cwd, "PI_CODING_AGENT_DIR", `${root}/agent`);
}

/** OMP takes one addition to the system prompt, so APPEND_SYSTEM.md has to go into ours. */
export function prepare(request: Request, host: Host, instruction?: string): Preparation {
  const refusal = resumeRefusal(request);
  if (refusal || !request.system && !instruction) return { refusal };
  const path = findAppended([join(request.cwd, ".omp"), userDir(request, host)], host);
  return { system: [path && host.read(path), instruction].filter(Boolean).join("\n\n") };
}

/** The RPC mode has no schema flag. */
export function prepareLive(request: Request, host: Host): Preparation {
  const instruction = request.schema &&
    `Give each final answer as bare JSON that fits this schema:\n${JSON.stringify(request.schema)}`;
  return prepare(request, host, instruction);
}
