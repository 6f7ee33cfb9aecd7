// What the user's own Grok folder says.
import { join } from "node:path";
import type { Host, Json, Request } from "../definition.ts";
import { obj } from "../shared/json.ts";
import { agentDir } from "../shared/paths.ts";
import { isCheckout, mainCheckout, projectDirs, projectRoot } from "../shared/project.ts";
import { parseToml } from "../shared/toml.ts";

export function userDir({ cwd }: Request, host: Host): string {
  return agentDir(host, cwd, "GROK_HOME", ".grok");
}

export function userFile(name: string, request: Request, host: Host): Json {
  return obj(parseToml(host.read(join(userDir(request, host), name)) ?? ""));
}

/** From the project's top down to `cwd`. The home's files are the user's own. */
export function searchedDirs({ cwd }: Request, host: Host): string[] {
  const home = host.home();
  const realHome = home && host.realPath(home);
  return projectDirs(cwd, host).filter((dir) => dir !== realHome);
}

/** The folders that the user trusted in Grok. */
export function trustedFolders(request: Request, host: Host): string[] {
  const folders = obj(userFile("trusted_folders.toml", request, host).folders);
  return Object.keys(folders).filter((dir) => obj(folders[dir]).trusted === true);
}

/** Whether Grok is sure to load the project's rules and instructions by itself. */
export function isTrusted(request: Request, host: Host): boolean {
  if (request.trustProject) return true;
  if (request.mode === "agent") {
    const gate = host.env("GROK_FOLDER_TRUST") ??
      obj(userFile("config.toml", request, host).folder_trust).enabled;
    if (/^(0|false|off|no)$/i.test(String(gate))) return true;
  }
  // A worktree shares the trust of its main checkout, which a bare repository does not have.
  const root = projectRoot(request.cwd, host);
  const main = mainCheckout(root, host);
  return trustedFolders(request, host).includes(isCheckout(main, host) ? main : root);
}
