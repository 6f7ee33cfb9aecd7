// Gemini CLI follows a linked GEMINI.md anywhere, and its imports to any file in the project.
import { dirname, join, resolve } from "node:path";
import type { Host, Request } from "../definition.ts";
import { instructionNames } from "../shared/gemini_family.ts";
import { isStray } from "../shared/instructions.ts";
import { isInside } from "../shared/paths.ts";
import { projectDirs } from "../shared/project.ts";
import { settingsOf } from "./settings.ts";

const IMPORT = /(?<=^|[ \t\r\n])@([./a-z][^ \t\r\n]*)/gi;
const MAX_IMPORT_DEPTH = 5;

/** A project's instructions files and their imports, by the paths that the CLI would use. */
export interface Instructions {
  /** Those that an advisor must not get. */
  stray: string[];
  /** What the others hold. */
  texts: Record<string, string | undefined>;
}

export function instructionsOf(request: Request, host: Host): Instructions {
  const dirs = projectDirs(request.cwd, host);
  const names = ["GEMINI.md", ...instructionNames(settingsOf(request, host))];
  const found: Instructions = { stray: [], texts: {} };
  let files = dirs.flatMap((dir) => names.map((name) => join(dir, name)));
  for (let depth = 0; depth <= MAX_IMPORT_DEPTH; depth++) {
    const imports: string[] = [];
    for (const file of files) {
      if (file in found.texts || found.stray.includes(file)) continue;
      if (request.mode === "advisor" && isStray(file, dirs[0], host)) {
        found.stray.push(file);
        continue;
      }
      found.texts[file] = host.read(file);
      for (const [, name] of found.texts[file]?.matchAll(IMPORT) ?? []) {
        imports.push(resolve(dirname(file), name));
      }
    }
    files = imports.filter((file) => isInside(dirs[0], host.realPath(file) ?? file));
  }
  return found;
}
