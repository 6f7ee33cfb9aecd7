import { join } from "node:path";
import type { Host } from "../definition.ts";
import { obj, parseJson, str } from "../shared/json.ts";
import { configDir } from "./settings.ts";

/** Past this length, the name of a project's folder ends in a hash. */
const MAX_NAME = 200;

/** How the two messages begin that record a /clear. */
const CLEAR_RECORD = /^(<local-command-caveat>|<command-name>\/clear<)/;

/** The user may have continued the session while its process waited. */
function isBlank(transcript: string | undefined): boolean {
  if (transcript === undefined) return false;
  return transcript.split("\n").every((line) => {
    const { message } = obj(parseJson(line));
    return message === undefined || CLEAR_RECORD.test(str(obj(message).content) ?? "");
  });
}

/** The files of a session in which nobody has spoken. `claude -c` would continue such a one. */
export function blankTranscripts(id: string, cwd: string, host: Host): string[] {
  const projects = join(configDir(cwd, host), "projects");
  const name = (host.realPath(cwd) ?? cwd).normalize().replace(/[^a-z0-9]/gi, "-");
  const folders = name.length > MAX_NAME
    ? host.list(projects).filter((folder) => folder.startsWith(name.slice(0, MAX_NAME)))
    : [name];
  return folders.map((folder) => join(projects, folder, `${id}.jsonl`))
    .filter((path) => isBlank(host.read(path)));
}
