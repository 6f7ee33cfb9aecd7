// A project's instructions file can be a link to a secret, which a CLI would send to the model.
import { basename } from "node:path";
import type { Host } from "../definition.ts";
import { isInside } from "./paths.ts";
import { holdsHome } from "./project.ts";

export const INSTRUCTIONS_HEADING = "Project instructions from ";

const NEVER_INSTRUCTIONS = /^\.env($|\.)|[/\\]\.git[/\\]/i;

/**
 * Whether a restricted run must leave out `path`, which is named as instructions in the project at
 * `root`: it leads out of the project, into `.git` or to a `.env` file.
 */
export function isStray(path: string, root: string, host: Host): boolean {
  const real = host.realPath(path);
  if (real === undefined || holdsHome(root, host)) return false;
  if (!isInside(root, real)) return true;
  return NEVER_INSTRUCTIONS.test(basename(real)) ||
    NEVER_INSTRUCTIONS.test(real.slice(root.length));
}

export function strayWarning(path: string): string {
  return `Left out the instructions in ${path}: it leads out of the project, or to a secret`;
}

/** One file's instructions, as they go into a system prompt. */
export function instructionsSection(path: string, text: string): string {
  return `${INSTRUCTIONS_HEADING}${path}:\n\n${text.trim()}`;
}
