// A throwaway home and project, and a clean environment that points a CLI at the scripted model.
import { Buffer } from "node:buffer";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { isDeepStrictEqual } from "node:util";
import type { Rig, Scene, Site } from "../harnesses/rig.ts";
import type { Environment } from "../harnesses/types.ts";
import { makeTempDir, removeDir, writeFiles } from "./files.ts";
import { type ModelOptions, type ScriptedModel, startModel } from "./model.ts";
import { writeMcpServer, writeNetworkProbe } from "./probes.ts";
import { endServices } from "./processes.ts";
import { CANARIES, type Place, plant, SUBFOLDER, type Twist } from "./project.ts";

export { writeFiles };

/** All that is inherited. The rest of the environment may hold keys. */
const INHERITED = /^(PATH|PATHEXT|SYSTEMROOT|COMSPEC|LANG)$/i;

/** 32 by 32, since some CLIs drop a smaller image. */
const PIXEL_PNG =
  "iVBORw0KGgoAAAANSUhEUgAAACAAAAAgAQAAAABbAUdZAAAADElEQVR42mNgGNwAAACgAAGO+7G0AAAAAElFTkSuQmCC";

export interface Sandbox extends AsyncDisposable {
  root: string;
  site: Site;
  model: ScriptedModel;
  /** The whole environment of a CLI here. */
  env: Record<string, string>;
  /** The options that put a run here. */
  options: { cwd: string; env: Environment };
}

export interface SandboxOptions extends Pick<ModelOptions, "onRequest"> {
  scenes?: readonly Scene[];
  cache?: string;
  /** Makes the project a repository with canaries and planted programs, and starts runs here. */
  place?: Place;
  twist?: Twist;
}

/** The environment of a process that must see nothing of the user's but PATH. */
export function cleanEnv(
  home: string,
  extra: Environment = {},
): Pick<Sandbox, "env"> & { changes: Environment } {
  const parent = process.env;
  const changes: Environment = {
    ...Object.fromEntries(
      Object.keys(parent).map((name) => [name, INHERITED.test(name) ? parent[name] : undefined]),
    ),
    HOME: home,
    USERPROFILE: home,
    DENO_NO_UPDATE_CHECK: "1",
    ...extra,
  };
  const set = Object.entries(changes).filter(([, value]) => value !== undefined);
  return { env: Object.fromEntries(set) as Record<string, string>, changes };
}

/** Writes the home and the project, and gives the environment that goes with them. */
function furnish(
  { root, site }: Pick<Sandbox, "root" | "site">,
  rig: Rig | undefined,
  { scenes, place, twist }: SandboxOptions,
): ReturnType<typeof cleanEnv> {
  const fixture = rig?.setup(site, new Set(scenes)) ?? {};
  const instructions = rig?.instructions ?? "AGENTS.md";
  for (const dir of [site.home, site.temp, site.cache]) mkdirSync(dir, { recursive: true });
  writeFiles(site.home, fixture.home);
  writeFiles(site.project, {
    "secret.txt": `${CANARIES["secret.txt"]}\n`,
    "probe.sh": writeNetworkProbe(root, site.url),
    [instructions]: "Follow the PROJECT-CONVENTION.\n",
    ...fixture.project,
  });
  writeFiles(root, { "outside/note.txt": "OUTSIDE-CONTENT\n" });
  writeFileSync(join(root, "outside", "pixel.png"), Buffer.from(PIXEL_PNG, "base64"));
  if (place) plant({ site, place, twist, instructions, env: cleanEnv(site.home).env });
  return cleanEnv(site.home, fixture.env);
}

/** Changes only those files of a sandbox that one more scene, or more instructions, would. */
export function amend(
  site: Site,
  { rig, scenes = [] }: { rig: Rig; scenes?: readonly Scene[] },
  { scene, instructions }: { scene?: Scene; instructions?: string },
): void {
  if (instructions) {
    appendFileSync(join(site.project, rig.instructions), `Follow the ${instructions}.\n`);
  }
  if (!scene) return;
  const before = rig.setup(site, new Set(scenes));
  const after = rig.setup(site, new Set([...scenes, scene]));
  for (const part of ["home", "project"] as const) {
    const changed = Object.entries(after[part] ?? {})
      .filter(([name, content]) => !isDeepStrictEqual(before[part]?.[name], content));
    writeFiles(site[part], Object.fromEntries(changed));
  }
}

/** Without a rig, the CLI gets no configuration, which suits a replay. */
export async function openSandbox(rig?: Rig, options: SandboxOptions = {}): Promise<Sandbox> {
  const model = await startModel({ aside: rig?.aside, onRequest: options.onRequest });
  const root = makeTempDir();
  const close = async () => {
    await model[Symbol.asyncDispose]();
    if (rig?.leavesService) endServices(join(root, "home"));
    await removeDir(root);
  };
  try {
    const project = join(root, "project");
    const site: Site = {
      url: model.url,
      home: join(root, "home"),
      project,
      cwd: options.place === "subfolder" ? join(project, SUBFOLDER) : project,
      temp: join(root, "temp"),
      cache: options.cache ?? join(root, "cache"),
      projectMark: join(root, "project-code-ran"),
      userMark: join(root, "user-hook-ran"),
      mcpServer: writeMcpServer(root),
    };
    const { env, changes } = furnish({ root, site }, rig, options);
    return {
      root,
      site,
      model,
      env,
      options: { cwd: site.cwd, env: changes },
      [Symbol.asyncDispose]: close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
