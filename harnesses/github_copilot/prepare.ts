import type { Host, Preparation, Request } from "../definition.ts";
import { newSessionArgs, resumeRefusal } from "../shared/session_id.ts";
import type { Environment } from "../types.ts";

const INSTRUCTION_DIRS = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS";
/** Each loads one kind of a project's code. `--trust-folder` cannot be used with a session id. */
const OPT_INS = ["EXTENSIONS", "REPO_HOOKS", "WORKSPACE_MCP"];

function trust({ mode, trustProject }: Request): Environment {
  if (mode === "agent" && !trustProject) return {};
  const value = trustProject ? "true" : undefined;
  return Object.fromEntries(OPT_INS.map((name) => [`GITHUB_COPILOT_PROMPT_MODE_${name}`, value]));
}

export function prepare(request: Request, host: Host): Preparation {
  const base = {
    args: newSessionArgs(request),
    env: trust(request),
    refusal: resumeRefusal(request),
  };
  if (!request.system || base.refusal) return base;
  // No flag adds to the system prompt, but an instructions file in a listed folder does.
  if (request.dir.includes(",")) {
    return { refusal: "cannot take system while the temp folder's path holds a comma; set TMPDIR" };
  }
  const dirs = [host.env(INSTRUCTION_DIRS), request.dir].filter(Boolean).join();
  return {
    ...base,
    env: { ...base.env, [INSTRUCTION_DIRS]: dirs },
    // The first line keeps the text from being read as front matter.
    files: { "system.instructions.md": `Instructions for this session:\n\n${request.system}` },
  };
}
