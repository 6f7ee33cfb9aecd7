import { join, resolve } from "node:path";
import type { Host, Preparation, Request } from "../definition.ts";
import { obj, parseJson } from "../json.ts";
import { ancestors } from "../paths.ts";
import { resumeRefusal } from "./input.ts";

/** The user's configuration folder, which `variable` can move from `usual` in their home. */
export function agentDir(host: Host, cwd: string, variable: string, usual: string): string {
  const given = host.env(variable) || `~/${usual}`;
  return resolve(cwd, given.replace(/^~(?=$|[/\\])/, () => host.home() ?? "~"));
}

/**
 * The flag that adds to the system prompt also stops the CLI from looking for APPEND_SYSTEM.md.
 * This names the one that it would have found, in the first of `dirs` that has one.
 */
export function keepAppended(dirs: readonly string[], host: Host): string[] {
  const path = dirs.map((dir) => join(dir, "APPEND_SYSTEM.md")).find((path) => host.realPath(path));
  return path ? ["--append-system-prompt", path] : [];
}

/** The tools reach any path already, so all that the option has to do is tell the model. */
export function mentionDirs({ addDirs }: Request): string | undefined {
  if (addDirs.length > 0) return `These folders also belong to the task:\n${addDirs.join("\n")}`;
}

function trusts({ mode, cwd, trustProject }: Request, userDir: string, host: Host): boolean {
  if (trustProject || mode !== "agent") return trustProject;
  const json = (name: string) => obj(parseJson(host.read(join(userDir, name))?.trim() ?? ""));
  const saved = json("trust.json");
  const decision = ancestors(host.realPath(cwd) ?? cwd).map((dir) => saved[dir])
    .find((value) => typeof value === "boolean");
  return decision ?? json("settings.json").defaultProjectTrust === "always";
}

export function prepare(request: Request, host: Host): Preparation {
  const refusal = resumeRefusal(request);
  const system = mentionDirs(request);
  if (refusal || !system && !request.system) return { refusal };
  const userDir = agentDir(host, request.cwd, "PI_CODING_AGENT_DIR", ".pi/agent");
  const project = trusts(request, userDir, host) ? [join(request.cwd, ".pi")] : [];
  return { system, args: keepAppended([...project, userDir], host) };
}
