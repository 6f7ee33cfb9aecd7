// Leaving out a project's settings leaves out its code. This puts back all else that a run needs.
import { join } from "node:path";
import type { Host, Json, Preparation, Request } from "../definition.ts";
import { holdsHome, projectDirs } from "../shared/project.ts";
import { instructions } from "./instructions.ts";
import { providerSettings } from "./provider.ts";
import { denyRules, forbidden } from "./rules.ts";
import { projectSettings, userSettings } from "./settings.ts";

/** Settings can hold a key, and so go in a private file. */
function withSettings(settings: Json, request: Request): Preparation {
  if (Object.keys(settings).length === 0) return {};
  return {
    args: ["--settings", join(request.dir, "settings.json")],
    files: { "settings.json": JSON.stringify(settings) },
  };
}

export function prepare(request: Request, host: Host): Preparation {
  const { mode, cwd, trustProject } = request;
  if (mode === "agent" || mode === "advisor" && trustProject) return {};
  const dirs = projectDirs(cwd, host);
  const files = projectSettings(dirs, host);
  const { settings = {}, refusal } = trustProject ? {} : providerSettings(files, request, host);
  if (refusal) return { refusal };
  if (mode === "advisor") return withSettings(settings, request);

  const broken = files.find((file) => !file.settings)?.path;
  if (broken) {
    return {
      refusal: `cannot apply the deny rules in ${broken}: it is not a JSON object; mend it`,
    };
  }
  const [root] = dirs;
  const deny = denyRules(files, dirs);
  // The CLI reads only below its working directory, and --add-dir would load more than access.
  const additionalDirectories = dirs.length > 1 && !holdsHome(root, host) ? [root] : [];
  const needed = deny.length > 0 || additionalDirectories.length > 0;
  const permissions = needed ? { permissions: { deny, additionalDirectories } } : {};
  const prepared = withSettings({ ...settings, ...permissions }, request);
  if (trustProject) return prepared;
  const rules = [...deny, ...forbidden(userSettings(cwd, host))];
  return { ...prepared, ...instructions({ root, cwd: dirs.at(-1)!, rules }, host) };
}
