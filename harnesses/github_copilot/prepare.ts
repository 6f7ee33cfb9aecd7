import { join } from "node:path";
import type { Host, Preparation, Request } from "../definition.ts";
import { strayWarning } from "../shared/instructions.ts";
import { newSessionArgs, resumeRefusal } from "../shared/session_id.ts";
import type { Environment } from "../types.ts";
import { INSTRUCTION_DIRS, projectInstructions, userInstructions } from "./instructions.ts";
import { sessionsDir } from "./session_log.ts";

/** Each loads one kind of a project's code. `--trust-folder` cannot be used with a session id. */
const OPT_INS = ["EXTENSIONS", "REPO_HOOKS", "WORKSPACE_MCP"];

function trust({ mode, trustProject }: Request): Environment {
  if (mode === "agent" && !trustProject) return {};
  const value = trustProject ? "true" : undefined;
  return Object.fromEntries(OPT_INS.map((name) => [`GITHUB_COPILOT_PROMPT_MODE_${name}`, value]));
}

/** No flag adds to the system prompt, but an instructions file in a listed folder does. */
function withSystem({ system, dir }: Request, host: Host): Preparation {
  if (!system) return {};
  if (dir.includes(",")) {
    return { refusal: "cannot take system while the temp folder's path holds a comma; set TMPDIR" };
  }
  return {
    env: { [INSTRUCTION_DIRS]: [host.env(INSTRUCTION_DIRS), dir].filter(Boolean).join() },
    // The first line keeps the text from being read as front matter.
    files: { "system.instructions.md": `Instructions for this session:\n\n${system}` },
  };
}

/** Copilot can only leave out all instructions, so the rest go in as a private agent's prompt. */
function withoutStrays(request: Request, host: Host): Preparation | undefined {
  const { sections, strays } = projectInstructions(request, host);
  if (strays.length === 0) return;
  const prompt = [...userInstructions(request, host), ...sections, request.system ?? ""];
  return {
    args: [
      "--no-custom-instructions",
      `--plugin-dir=${join(request.dir, "plugin")}`,
      "--agent=harnesses:instructed",
    ],
    files: {
      "plugin/plugin.json": JSON.stringify({ name: "harnesses" }),
      "plugin/agents/instructed.agent.md": "---\ndescription: Follows the instructions\n---\n" +
        prompt.join("\n\n"),
    },
    warnings: strays.map(strayWarning),
  };
}

/** All but the session, which ACP names by itself. */
export function prepareProcess(request: Request, host: Host): Preparation {
  const refusal = resumeRefusal(request);
  if (refusal) return { refusal };
  const checked = request.mode === "agent" ? undefined : withoutStrays(request, host);
  const instructions = checked ?? withSystem(request, host);
  return { ...instructions, env: { ...trust(request), ...instructions.env } };
}

export function prepare(request: Request, host: Host): Preparation {
  // The parser reads here. A program that may not is refused now, and not after its answer.
  host.realPath(sessionsDir(request, host));
  const prepared = prepareProcess(request, host);
  return { ...prepared, args: [...newSessionArgs(request), ...prepared.args ?? []] };
}
