import { join } from "node:path";
import type { Host, Request } from "../definition.ts";
import { inlineToml } from "../shared/toml.ts";
import { codexHome, readSettings } from "./config.ts";
import { instructionFiles } from "./instructions.ts";

/** What Codex writes into config.toml for itself. The trust in `projects` shows in `loaded`. */
const BOOKKEEPING = { projects: undefined, notice: undefined, tui: undefined };

/** The settings, rules, hooks and instructions that a thread reads only as it opens. */
export function dependsOn(request: Request, host: Host): unknown {
  const settings = readSettings(request, host);
  const layers = settings.layers.filter(({ loaded }) => loaded).map(({ dir, config, rules }) => [
    inlineToml({ ...config, ...BOOKKEEPING }),
    rules,
    host.read(join(dir, "hooks.json")),
  ]);
  const files = instructionFiles(settings, codexHome(request.cwd, host));
  return [layers, files.map((path) => host.read(path))];
}
