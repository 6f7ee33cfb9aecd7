// What a process reads as it starts, beyond what `prepare` hands it.
import { join } from "node:path";
import type { Host, Request } from "../definition.ts";
import { obj } from "../shared/json.ts";
import { ancestors } from "../shared/paths.ts";
import { projectDirs } from "../shared/project.ts";
import { loadedInstructions } from "./instructions.ts";
import { projectSettings, userSettings, userState } from "./settings.ts";

/** The CLI rewrites the rest of its state as it runs. */
function mcpServers(cwd: string, host: Host): unknown[] {
  const state = userState(cwd, host);
  const local = projectDirs(cwd, host).map((dir) => obj(obj(state.projects)[dir]));
  return [
    [state, ...local].flatMap(({ mcpServers }) => Object.entries(obj(mcpServers))),
    local.flatMap(({ disabledMcpServers }) => disabledMcpServers ?? []),
    ancestors(cwd).map((dir) => host.read(join(dir, ".mcp.json"))),
  ];
}

export function dependsOn({ mode, cwd, trustProject }: Request, host: Host): unknown {
  const loadsProject = mode === "agent" || trustProject;
  return [
    userSettings(cwd, host),
    loadedInstructions(cwd, loadsProject, host),
    loadsProject ? projectSettings(projectDirs(cwd, host), host) : [],
    mode === "agent" ? mcpServers(cwd, host) : [],
  ];
}
