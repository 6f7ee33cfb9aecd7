// Gemini CLI follows a linked GEMINI.md anywhere, and its imports to any file in the project.
import { dirname, join, resolve } from "node:path";
import type { Host, Request } from "../definition.ts";
import { isStray } from "../shared/instructions.ts";
import { isInside } from "../shared/paths.ts";
import { projectDirs } from "../shared/project.ts";
import { instructionNames } from "./settings.ts";

const IMPORT = /(?<=^|[ \t\r\n])@([./a-z][^ \t\r\n]*)/gi;
const MAX_IMPORT_DEPTH = 5;

/** The instructions files and imports that an advisor must not get, as the CLI would name them. */
export function strayInstructions(request: Request, host: Host): string[] {
  const dirs = projectDirs(request.cwd, host);
  const names = instructionNames(request, host);
  const seen = new Set<string>();
  const stray: string[] = [];
  let files = dirs.flatMap((dir) => names.map((name) => join(dir, name.trim())));
  for (let depth = 0; depth <= MAX_IMPORT_DEPTH; depth++) {
    const imports: string[] = [];
    for (const file of files) {
      if (seen.has(file)) continue;
      seen.add(file);
      if (isStray(file, dirs[0], host)) stray.push(file);
      else {
        for (const [, name] of host.read(file)?.matchAll(IMPORT) ?? []) {
          imports.push(resolve(dirname(file), name));
        }
      }
    }
    files = imports.filter((file) => isInside(dirs[0], host.realPath(file) ?? file));
  }
  return stray;
}
