import { join } from "node:path";
import type { Host, Preparation, Request, Vetting } from "../definition.ts";
import { shieldMentions } from "../shared/mentions.ts";
import { resumeRefusal, shieldCommand } from "../protocols/pi_input.ts";
import { agentDir, mentionDirs } from "../shared/paths.ts";
import { CONTEXT_FILES, findAppended, startFiles } from "../protocols/pi_context.ts";

/** What OMP reads from a configuration folder as it starts. */
const ENTRIES = [
  ...[
    "config.yml",
    "config.yaml",
    "settings.json",
    "models.yml",
    "mcp.json",
    "extensions",
    "hooks",
  ],
  ...["tools", "rules", "agents", "AGENTS.md", "RULES.md", "SYSTEM.md", "APPEND_SYSTEM.md"],
];

/** Unlike other commands, a skill is run from anywhere in a prompt. */
const shieldSkills = (text: string) => text.replace(/(?<!\S)\/skill:(?=\S)/g, "\u200b$&");

export function vet(prompt: string, request: Request, host: Host): Vetting {
  const { prompt: shielded = prompt, warnings = [] } = shieldCommand(prompt);
  const sent = shieldSkills(shielded);
  const skills = sent === shielded
    ? []
    : ['A zero-width space was put before "/skill:" to keep it from running as a command'];
  return { prompt: shieldMentions(sent, request, host), warnings: [...warnings, ...skills] };
}

function userDir({ cwd }: Request, host: Host): string {
  const root = host.env("PI_CONFIG_DIR") || ".omp";
  const profile = host.env("OMP_PROFILE") ?? host.env("PI_PROFILE");
  return profile && profile !== "default"
    ? join(host.home() ?? "", root, "profiles", profile, "agent")
    : agentDir(host, cwd, "PI_CODING_AGENT_DIR", `${root}/agent`);
}

/** A resumed session keeps its tools, so the one that carries a schema's value would be missing. */
export function yields({ schema, resume }: Request): boolean {
  return schema !== undefined && !resume;
}

/** What a resumed session would miss: it keeps its system prompt while the model has that cached. */
function missed(request: Request): string {
  return request.resume ? [request.system, mentionDirs(request)].filter(Boolean).join("\n\n") : "";
}

/** The first prompt of a process, with all that could not go into the system prompt. */
export function restate(prompt: string, request: Request, host: Host): string {
  const text = shieldMentions(shieldSkills(missed(request)), request, host);
  return text ? `${prompt}\n\nStanding instructions for this session:\n${text}` : prompt;
}

/** `enforced` says that OMP is given the schema. If not, the model is told of it. */
export function prepare(request: Request, host: Host, enforced: boolean): Preparation {
  const refusal = resumeRefusal(request);
  const instruction = request.schema && !enforced &&
    `Give each final answer as bare JSON that fits this schema:\n${JSON.stringify(request.schema)}`;
  const warnings = request.resume && (instruction || missed(request))
    ? ["A resumed session keeps its system prompt, so our additions were put after the prompt too"]
    : [];
  if (!request.system && !instruction) return { refusal, warnings };
  // OMP takes one addition to the system prompt, so APPEND_SYSTEM.md has to go into ours.
  const path = findAppended([join(request.cwd, ".omp"), userDir(request, host)], host);
  const system = [path && host.read(path), instruction].filter(Boolean).join("\n\n");
  return { refusal, warnings, system };
}

/** Of the many other tools' folders that OMP also reads, this has only the instructions. */
export function dependsOn(request: Request, host: Host): unknown {
  const user = userDir(request, host);
  const dirs = [join(request.cwd, ".omp"), user];
  return startFiles(request, host, { userDir: user, dirs, names: CONTEXT_FILES, entries: ENTRIES });
}
