// A thread's session file, which Codex keeps in a folder named for the local day that it began.
import { join } from "node:path";
import type { Host, Request } from "../definition.ts";
import { obj, parseJson } from "../shared/json.ts";
import type { Usage } from "../types.ts";
import { codexHome } from "./config.ts";
import { usageOf } from "./usage.ts";

const DAY_MS = 86_400_000;

function readRollout(id: string, home: string, host: Host): string | undefined {
  // The id is a version 7 UUID, which opens with the time.
  const began = parseInt(id.replace("-", "").slice(0, 12), 16);
  for (const time of [began, began - DAY_MS, began + DAY_MS]) {
    const dir = join(home, "sessions", ...new Date(time).toISOString().slice(0, 10).split("-"));
    const name = host.list(dir).find((name) => name.endsWith(`${id}.jsonl`));
    if (name) return host.read(join(dir, name));
  }
}

/** The running total that a process starts from, if that can be known. */
export function usageBefore({ resume, cwd }: Request, host: Host): Usage | undefined {
  if (resume === undefined) return {};
  try {
    const lines = readRollout(resume.toLowerCase(), codexHome(cwd, host), host)?.split("\n");
    const last = lines?.findLast((line) => line.includes('"total_token_usage":'));
    return lines && usageOf(obj(obj(obj(parseJson(last ?? "")).payload).info).total_token_usage);
  } catch {
    // A file that is too large to read costs the run only its count.
    return undefined;
  }
}
