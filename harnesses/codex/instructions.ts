// Codex follows a link in the place of AGENTS.md anywhere, and can only drop all such files at once.
import { join } from "node:path";
import type { Host, Preparation } from "../definition.ts";
import { instructionsSection, isStray, strayWarning } from "../shared/instructions.ts";
import { num, strings } from "../shared/json.ts";
import { projectRoot } from "../shared/project.ts";
import { setting } from "../shared/toml.ts";
import type { Settings } from "./config.ts";

const NAMES = ["AGENTS.override.md", "AGENTS.md"];
const DEFAULT_BUDGET = 32 * 1024;

/** For each folder of the project, the files that may hold its instructions, best first. */
function candidatesOf({ config, project }: Settings): string[][] {
  const names = [...NAMES, ...strings(config.project_doc_fallback_filenames)];
  return project.map((dir) => names.map((name) => join(dir, name)));
}

/** Every file that Codex may take instructions from. `home` is its own. */
export function instructionFiles(settings: Settings, home: string): string[] {
  return [...NAMES.map((name) => join(home, name)), ...candidatesOf(settings).flat()];
}

/** Where one of the project's instructions is stray, turns them off and passes on the others. */
export function withoutStrayInstructions(settings: Settings, host: Host): Preparation {
  const { config, project } = settings;
  const budget = num(config.project_doc_max_bytes) ?? DEFAULT_BUDGET;
  const root = projectRoot(project[0], host);
  const candidates = candidatesOf(settings);
  const strays = candidates.flat().filter((path) => isStray(path, root, host));
  if (strays.length === 0 || budget === 0) return {};
  // Codex takes one file from each folder.
  const sections = candidates.flatMap((paths) => {
    const path = paths.find((path) => !strays.includes(path) && host.read(path)?.trim());
    return path ? [instructionsSection(path, host.read(path)!)] : [];
  });
  return {
    args: setting("project_doc_max_bytes", 0),
    system: sections.join("\n\n").slice(0, budget),
    warnings: strays.map(strayWarning),
  };
}
