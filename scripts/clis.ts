// Installs the real CLIs, and what they run on, into an ignored folder.
import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { type Harness, listHarnesses } from "../mod.ts";

export const ROOT: string = join(import.meta.dirname!, "..");
export const CLIS: string = join(ROOT, ".clis");
export const BIN: string = join(CLIS, "bin");

/** From conda-forge, by the program that each gives. */
const RUNTIME: Readonly<Record<string, string>> = {
  node: "nodejs=26.10.0",
  bwrap: "bubblewrap=0.11.1",
  rg: "ripgrep=15.2.0",
  fd: "fd-find=10.4.2",
};
/** The oldest line of Node that the package supports. */
const OLDEST_NODE = "nodejs=22.22.3";
/** OMP runs on Bun. */
const BUN = "bun@1.5.0";
/** The real agent on which `acpHarness` is tested. */
const KIMI = "@moonshot-ai/kimi-code@2.12.0";

/** The harnesses whose CLIs can be installed from npm. */
export function installable(): Harness[] {
  return listHarnesses().filter(({ definition }) => definition.provenVersion && definition.package);
}

export async function run(command: string, options: Deno.CommandOptions): Promise<void> {
  const { code } = await new Deno.Command(command, { stdin: "null", ...options }).spawn().status;
  if (code !== 0) throw new Error(`${command} ${options.args?.join(" ")} exited with ${code}`);
}

/** Fills the folder `name`, unless it was already filled from these `specs`. */
async function provide(
  name: string,
  specs: string[],
  fill: (dir: string) => Promise<void>,
): Promise<string> {
  const dir = join(CLIS, name);
  const stamp = join(dir, "installed.txt");
  const wanted = specs.join("\n");
  const fresh = existsSync(stamp) && Deno.readTextFileSync(stamp) === wanted;
  if (fresh && !wanted.includes("@latest")) return dir;
  console.log(`Installing ${specs.join(" ")}`);
  if (existsSync(dir)) Deno.removeSync(dir, { recursive: true });
  await fill(dir);
  Deno.writeTextFileSync(stamp, wanted);
  return dir;
}

function link(dir: string, name: string): void {
  Deno.mkdirSync(BIN, { recursive: true });
  // A rename leaves no moment in which a run from another checkout finds the program missing.
  const draft = join(BIN, `.${name}-${Deno.pid}`);
  Deno.symlinkSync(relative(BIN, join(dir, name)), draft);
  Deno.renameSync(draft, join(BIN, name));
}

/** Installs npm packages. Only their own install scripts run, in a home and PATH of ours. */
export function installPackages(name: string, specs: string[]): Promise<string> {
  return provide(name, specs, async (dir) => {
    const quiet = ["--no-audit", "--no-fund", "--no-package-lock", "--loglevel=error"];
    await run("npm", {
      args: ["install", "--prefix", dir, "--ignore-scripts", ...quiet, ...specs],
    });
    const HOME = Deno.makeTempDirSync();
    const runtime = join(CLIS, "runtime", "bin");
    try {
      for (const spec of specs) {
        await run(join(runtime, "npm"), {
          args: ["run", "--if-present", "--silent", "postinstall"],
          cwd: join(dir, "node_modules", spec.slice(0, spec.lastIndexOf("@"))),
          clearEnv: true,
          env: { HOME, PATH: `${runtime}:/usr/bin:/bin` },
          stdout: "null",
        });
      }
    } finally {
      Deno.removeSync(HOME, { recursive: true });
    }
  });
}

function installPrograms(name: string, specs: string[]): Promise<string> {
  return provide(name, specs, async (dir) => {
    const args = ["create", "--yes", "--quiet", "-p", dir, "-c", "conda-forge", ...specs];
    await run("micromamba", { args }).catch((cause) => {
      throw new Error("The real CLIs need micromamba on PATH, to get their runtime", { cause });
    });
  });
}

export function installOldestNode(): Promise<string> {
  return installPrograms("oldest-node", [OLDEST_NODE]);
}

export async function installKimi(): Promise<void> {
  link(join(await installPackages("kimi", [KIMI]), "node_modules", ".bin"), "kimi");
}

/** Installs each CLI at its proven version or, with `latest`, at its newest. */
export async function installClis(harnesses: Harness[], latest = false): Promise<void> {
  const runtime = await installPrograms("runtime", Object.values(RUNTIME));
  for (const name of Object.keys(RUNTIME)) link(join(runtime, "bin"), name);
  link(join(await installPackages("bun", [BUN]), "node_modules", ".bin"), "bun");
  for (const { id, binary, definition } of harnesses) {
    const spec = `${definition.package}@${latest ? "latest" : definition.provenVersion}`;
    link(join(await installPackages(id, [spec]), "node_modules", ".bin"), binary);
  }
}
