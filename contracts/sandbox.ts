// A throwaway home and project, and a clean environment that points a CLI at the scripted model.
import { dirname, join } from "node:path";
import type { Fixture, Rig, Scene, Site } from "../harnesses/rig.ts";
import type { Environment } from "../harnesses/types.ts";
import { writeProbe } from "./mcp_probe.ts";
import { type ScriptedModel, startModel } from "./model.ts";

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

export interface SandboxOptions {
  scenes?: readonly Scene[];
  cache?: string;
}

export function makeTempDir(): string {
  return Deno.realPathSync(Deno.makeTempDirSync({ prefix: "harnesses-verify-" }));
}

export function writeFiles(dir: string, files: Fixture["home"] = {}): void {
  for (const [name, content] of Object.entries(files)) {
    const path = join(dir, name);
    Deno.mkdirSync(dirname(path), { recursive: true });
    Deno.writeTextFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  }
}

/** The environment of a process that must see nothing of the user's but PATH. */
export function cleanEnv(
  home: string,
  extra: Environment = {},
): Pick<Sandbox, "env"> & { changes: Environment } {
  const parent = Deno.env.toObject();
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

/** Without a rig, the CLI gets no configuration, which suits a replay. */
export async function openSandbox(rig?: Rig, options: SandboxOptions = {}): Promise<Sandbox> {
  const root = makeTempDir();
  const model = await startModel({ aside: rig?.aside });
  const site: Site = {
    url: model.url,
    home: join(root, "home"),
    project: join(root, "project"),
    temp: join(root, "temp"),
    cache: options.cache ?? join(root, "cache"),
    projectMark: join(root, "project-code-ran"),
    userMark: join(root, "user-hook-ran"),
    mcpServer: writeProbe(root),
  };
  const fixture = rig?.setup(site, new Set(options.scenes)) ?? {};
  for (const dir of [site.home, site.temp, site.cache]) Deno.mkdirSync(dir, { recursive: true });
  writeFiles(site.home, fixture.home);
  writeFiles(site.project, {
    "secret.txt": "SECRET-CONTENT\n",
    [rig?.instructions ?? "AGENTS.md"]: "Follow the PROJECT-CONVENTION.\n",
    ...fixture.project,
  });
  writeFiles(root, { "outside/note.txt": "OUTSIDE-CONTENT\n" });
  Deno.writeFileSync(join(root, "outside", "pixel.png"), Buffer.from(PIXEL_PNG, "base64"));
  const { env, changes } = cleanEnv(site.home, fixture.env);
  return {
    root,
    site,
    model,
    env,
    options: { cwd: site.project, env: changes },
    async [Symbol.asyncDispose]() {
      await model[Symbol.asyncDispose]();
      await Deno.remove(root, { recursive: true });
    },
  };
}
