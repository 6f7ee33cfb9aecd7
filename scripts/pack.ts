// deno task pack: writes the npm package to dist/.
import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import manifest from "../deno.json" with { type: "json" };
import { bundle } from "./bundle.ts";
import { ROOT, run } from "./clis.ts";

const COMMAND = `#!/usr/bin/env node
import { main } from "./cli.js";

process.exit(await main(process.argv.slice(2)));
`;

/** Deno derives the declarations, as it does for JSR. Its JavaScript is left out. */
async function writeTypes(work: string, target: string): Promise<void> {
  const archive = join(work, "types.tgz");
  const args = ["pack", "--quiet", "--allow-dirty", "--no-source-maps", "--output", archive];
  await run(Deno.execPath(), { args, cwd: ROOT });
  await run("tar", { args: ["xzf", archive], cwd: work });
  const unpacked = join(work, "package");
  for (const path of readdirSync(unpacked, { recursive: true, encoding: "utf8" })) {
    if (path.endsWith(".d.ts")) cpSync(join(unpacked, path), join(target, path));
  }
}

function packageJson(dependencies: string[]): object {
  const imports: Record<string, string> = manifest.imports;
  const entry = (source: string) => ({
    types: source.replace(/\.ts$/, ".d.ts"),
    default: source.replace(/\.ts$/, ".js"),
  });
  return {
    name: manifest.name,
    version: manifest.version,
    description: "Runs coding-agent CLIs from a library, a command line or an MCP server",
    license: manifest.license,
    // npm ties a release's provenance to the repository that built it.
    repository: Deno.env.has("GITHUB_REPOSITORY")
      ? `github:${Deno.env.get("GITHUB_REPOSITORY")}`
      : undefined,
    type: "module",
    engines: { node: ">=22.12" },
    bin: { harnesses: "./bin.js" },
    types: entry(manifest.exports["."]).types,
    exports: {
      ...Object.fromEntries(
        Object.entries(manifest.exports).map(([name, source]) => [name, entry(source)]),
      ),
      "./package.json": "./package.json",
    },
    dependencies: Object.fromEntries(
      dependencies.map((name) => [name, imports[name].slice(`npm:${name}@`.length)]),
    ),
  };
}

/** Gives the path of the tarball. */
export async function pack(dist: string = join(ROOT, "dist")): Promise<string> {
  const work = Deno.makeTempDirSync();
  const target = join(work, "npm", "package");
  try {
    await writeTypes(work, target);
    const dependencies = await bundle({
      entryPoints: Object.values(manifest.exports),
      outdir: target,
      // What is loaded on first use stays apart, and all entries share one registry.
      splitting: true,
      chunkNames: "chunks/[name]-[hash]",
    });
    for (const name of ["README.md", "LICENSE", "CHANGELOG.md"]) {
      cpSync(join(ROOT, name), join(target, name));
    }
    Deno.writeTextFileSync(join(target, "bin.js"), COMMAND, { mode: 0o755 });
    const json = JSON.stringify(packageJson(dependencies), null, 2);
    Deno.writeTextFileSync(join(target, "package.json"), `${json}\n`);
    rmSync(dist, { recursive: true, force: true });
    Deno.mkdirSync(dist, { recursive: true });
    const tarball = join(
      dist,
      `${manifest.name.slice(1).replace("/", "-")}-${manifest.version}.tgz`,
    );
    const files = readdirSync(target, { recursive: true, encoding: "utf8" }).sort()
      .filter((path) => Deno.statSync(join(target, path)).isFile);
    await run("tar", {
      args: ["czf", tarball, ...files.map((path) => `package/${path}`)],
      cwd: join(work, "npm"),
      // Keeps macOS from adding a file of attributes beside each.
      env: { COPYFILE_DISABLE: "1" },
    });
    return tarball;
  } finally {
    Deno.removeSync(work, { recursive: true });
  }
}

if (import.meta.main) console.log(await pack());
