import { rmSync } from "node:fs";
import { join } from "node:path";
import { BIN, CLIS, run } from "./clis.ts";
import { pack } from "./pack.ts";

/** Empties `project`, and installs the package there as a user of npm would, with no Deno. */
export async function installPacked(project: string): Promise<void> {
  const dist = Deno.makeTempDirSync();
  try {
    const tarball = await pack(dist);
    rmSync(project, { recursive: true, force: true });
    Deno.mkdirSync(project, { recursive: true });
    Deno.writeTextFileSync(join(project, "package.json"), '{ "type": "module" }\n');
    await run(join(CLIS, "runtime", "bin", "npm"), {
      args: ["install", "--no-audit", "--no-fund", "--ignore-scripts", "--loglevel=error", tarball],
      cwd: project,
      env: { PATH: `${BIN}:/usr/bin:/bin` },
    });
  } finally {
    Deno.removeSync(dist, { recursive: true });
  }
}
