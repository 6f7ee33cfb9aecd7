import { join } from "node:path";
import type { Host, Preparation, Request } from "../definition.ts";
import { addDirsRefusal } from "../shared/gemini_family.ts";
import { filesIn } from "../shared/paths.ts";
import { preload } from "../shared/preload.ts";
import { prepareAdvisor } from "./advisor.ts";
import { instructionsOf } from "./instructions.ts";
import { inGemini, type PreloadOptions } from "./preload.ts";
import { distrust, settingsOf, userDir } from "./settings.ts";

/** Longer than the runner waits, so that the runner decides, and says what it left. */
const BACKGROUND_MS = 60_000;

export function prepare(
  request: Request,
  host: Host,
  live: Pick<PreloadOptions, "serve" | "takeOrders"> = {},
): Preparation {
  // With no session to find, "latest" would quietly start a new one.
  if (request.resume === "latest") {
    return { refusal: 'resumes by id, not "latest"; pass the sessionId of an earlier result' };
  }
  const advisor = request.mode === "advisor";
  const refusal = addDirsRefusal(request) ?? (advisor ? undefined : distrust(request, host));
  if (refusal) return { refusal };
  const { env = {}, ...rest } = advisor ? prepareAdvisor(request, host) : {};
  const stray = advisor ? instructionsOf(request, host).stray : [];
  // A CLI that did not load the preload would send those files. With this set, it reads none.
  const unlock = stray.length > 0 && host.env("GEMINI_RESTRICTED_MODE") !== "true";
  const lock = unlock ? { GEMINI_RESTRICTED_MODE: "true" } : {};
  const options = {
    stray,
    unlock,
    backgroundMs: BACKGROUND_MS,
    ephemeral: request.ephemeral,
    ...live,
  };
  const loader = preload(inGemini, options, env.NODE_OPTIONS ?? host.env("NODE_OPTIONS"));
  return { ...rest, env: { ...env, ...lock, ...loader } };
}

/** What the CLI reads only as it starts. */
export function dependsOn(request: Request, host: Host): unknown {
  const [user, project] = [userDir(request.cwd, host), join(request.cwd, ".gemini")];
  const files = [
    ...[user, project].flatMap((
      dir,
    ) => [join(dir, ".env"), ...filesIn(join(dir, "policies"), host)]),
    join(user, "GEMINI.md"),
    join(user, "extensions", "extension-enablement.json"),
    join(request.cwd, ".geminiignore"),
  ];
  const { texts } = instructionsOf(request, host);
  return [settingsOf(request, host), texts, files.map((file) => host.read(file))];
}
