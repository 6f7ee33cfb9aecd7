// The user's and the project's configuration of Gemini CLI.
import { dirname, join, resolve } from "node:path";
import type { Host, Json, Request } from "../definition.ts";
import { readSettings } from "../shared/gemini_family.ts";
import { obj } from "../shared/json.ts";
import { parseJsonc } from "../shared/jsonc.ts";
import { isInside } from "../shared/paths.ts";

export function userDir(cwd: string, host: Host): string {
  return resolve(cwd, host.env("GEMINI_CLI_HOME") || host.home() || ".", ".gemini");
}

/** The user's settings, and the project's where the CLI will read them. */
export function settingsOf({ cwd, mode, trustProject }: Request, host: Host): Json[] {
  const user = readSettings(userDir(cwd, host), host);
  return mode === "agent" || trustProject
    ? [user, readSettings(join(cwd, ".gemini"), host)]
    : [user];
}

/** Why an agent, which always loads the project's code, must not start in this folder. */
export function distrust({ cwd, trustProject }: Request, host: Host): string | undefined {
  const setting = host.env("GEMINI_CLI_TRUST_WORKSPACE");
  if (trustProject || setting === "true") return;
  const remedy = "an agent loads the project's code; pass trustProject, or leave tools off";
  if (setting === "false") {
    return `is told by GEMINI_CLI_TRUST_WORKSPACE not to trust, and ${remedy}`;
  }

  const dir = userDir(cwd, host);
  const file = resolve(dir, "trustedFolders.json");
  const path = resolve(cwd, host.env("GEMINI_CLI_TRUSTED_FOLDERS_PATH") || file);
  const text = host.read(path);
  if (!text?.includes("DO_NOT_TRUST")) return;
  if (obj(obj(readSettings(dir, host).security).folderTrust).enabled === false) return;
  const rules = parseJsonc(text);
  if (rules === undefined) {
    return `cannot tell from ${path}, which is not JSON, what to trust; mend it`;
  }

  const real = (path: string) => host.realPath(path) ?? path;
  // As in the CLI, the longest rule that holds the folder decides.
  const [rule] = Object.entries(obj(rules))
    .filter(([path, level]) =>
      isInside(real(resolve(cwd, level === "TRUST_PARENT" ? dirname(path) : path)), real(cwd))
    )
    .sort(([a], [b]) => b.length - a.length);
  if (rule?.[1] === "DO_NOT_TRUST") {
    return `is told by ${path} not to trust ${rule[0]}, and ${remedy}`;
  }
}
