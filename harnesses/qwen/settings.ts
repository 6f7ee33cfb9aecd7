// What Qwen Code reads only as it starts.
import { join } from "node:path";
import type { Host, Json, Request } from "../definition.ts";
import { instructionNames, readSettings } from "../shared/gemini_family.ts";
import { agentDir, filesIn } from "../shared/paths.ts";
import { projectDirs } from "../shared/project.ts";

const INSTRUCTIONS = ["QWEN.md", "AGENTS.md", ".qwen/QWEN.local.md"];

function configDirs({ cwd }: Request, host: Host): string[] {
  return [agentDir(host, cwd, "QWEN_HOME", ".qwen"), join(cwd, ".qwen")];
}

/** The user's settings and the project's, less the stamp that the CLI puts in them. */
export function settingsOf(request: Request, host: Host): Json[] {
  return configDirs(request, host).map((dir) => ({
    ...readSettings(dir, host),
    $version: undefined,
  }));
}

export function dependsOn(request: Request, host: Host): unknown {
  const [user, project] = configDirs(request, host);
  const settings = settingsOf(request, host);
  const names = [...INSTRUCTIONS, ...instructionNames(settings)];
  const files = [
    ...[user, ...projectDirs(request.cwd, host)].flatMap((dir) =>
      names.map((name) => join(dir, name))
    ),
    ...[user, project].flatMap((dir) => [join(dir, ".env"), ...filesIn(join(dir, "rules"), host)]),
    join(user, "trustedFolders.json"),
    join(user, "extensions", "extension-enablement.json"),
    join(request.cwd, ".qwenignore"),
    join(request.cwd, ".mcp.json"),
  ];
  return [settings, files.map((file) => host.read(file))];
}
