// Finds the narrowest flags by planning each mode and noting what the plans look at.
import { relative } from "node:path";
import type { Host } from "../harnesses/definition.ts";
import { isInside } from "../harnesses/shared/paths.ts";
import type { Harness } from "../runner/harness.ts";
import { HOME_VARIABLE, hostFor } from "../runner/plan/host.ts";
import { planOnce } from "../runner/plan/plan.ts";
import { modeOptions } from "../runner/plan/options.ts";
import { plan, requestFor } from "../runner/plan/plan.ts";
import { PARENT_VARIABLE } from "../runner/process/environment.ts";
import { cleanupPrograms } from "../runner/process/platform.ts";
import { resolvePath } from "../runner/process/resolve.ts";
import { TEMP_VARIABLE, tempRoot } from "../runner/process/scratch.ts";
import { WATCHDOG_SHELL } from "../runner/process/watchdog.ts";
import { OS } from "../runner/runtime/system.ts";
import { modesOf } from "./describe.ts";
import { shellWord } from "./shell_word.ts";
import { resolveIds } from "./ids.ts";
import { note, print } from "./output.ts";

export function permissionFlags(harnesses: readonly Harness[], cwd: string): string[] {
  const env = new Set([PARENT_VARIABLE, ...OS === "windows" ? ["SYSTEMROOT"] : []]);
  const read = new Set<string>();
  const write = new Set<string>();
  const real = hostFor(undefined);
  const noted = <T>(look: (path: string) => T) => (path: string): T => {
    read.add(isInside(cwd, path) ? cwd : path);
    return look(path);
  };
  const host: Host = {
    env: (name) => {
      env.add(name);
      return real.env(name);
    },
    home: () => {
      env.add(HOME_VARIABLE);
      return real.home();
    },
    read: noted(real.read),
    list: noted(real.list),
    realPath: noted(real.realPath),
  };
  for (const harness of harnesses) {
    const { definition } = harness;
    const { flags = {}, live } = definition;
    for (const mode of modesOf(harness)) {
      // These two options are the ones that can need a private file, and a mention a look-up.
      const options = { ...modeOptions(mode), cwd, system: flags.system ? "text" : undefined };
      const schema = { type: "object", properties: {}, required: [], additionalProperties: false };
      const plans = [planOnce(definition, "see @no-such-file", options, { schema, host })];
      if (live?.modes[mode]) {
        const request = requestFor(definition, options, undefined, "pool");
        live.serves?.(request, host);
        live.dependsOn?.(request, host);
        plans.push(plan(definition, request, options, host));
      }
      if (plans.some(({ invocation }) => invocation.files)) {
        env.add(TEMP_VARIABLE);
        write.add(tempRoot());
        // A parser may read what the CLI leaves in the private folder.
        read.add(tempRoot());
      }
    }
  }
  const paths = [...read].filter((path, _, all) =>
    !all.some((other) => other !== path && isInside(other, path))
  );
  const grants = {
    run: [...new Set(harnesses.map(({ binary }) => binary)), ...cleanupPrograms()],
    env: [...env],
    read: paths.map((path) => isInside(process.cwd(), path) ? relative(".", path) || "." : path),
    write: [...write],
  };
  return Object.entries(grants).filter(([, values]) => values.length > 0).map(([name, values]) =>
    `--allow-${name}=${values.map((value) => value.replaceAll(",", ",,")).join(",")}`
  );
}

export function permissions(ids: string[], { cwd = "." }: { cwd?: string }): number {
  const flags = permissionFlags(resolveIds(ids).map(({ harness }) => harness), resolvePath(cwd));
  print(`${flags.map(shellWord).join(" ")}\n`);
  note(
    `These flags do not cover cleanup after your program dies. That takes a helper process: add ${WATCHDOG_SHELL} ` +
      "to --allow-run, which in effect allows running anything.",
    "dim",
  );
  return 0;
}
