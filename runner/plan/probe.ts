// Plans a short command that asks a CLI about itself.
import { parse } from "node:path";
import type { HarnessDefinition, Template } from "../../harnesses/definition.ts";
import type { Environment, InvokeOptions } from "../../harnesses/types.ts";
import { HarnessError } from "../errors.ts";
import { resolvePath } from "../process/resolve.ts";
import { runtimePath } from "../runtime/system.ts";
import { hostFor } from "./host.ts";
import { type Plan, planOnce } from "./plan.ts";
import { pathOutsideProject } from "./search_path.ts";

export interface Probe {
  args: Template;
  /** What `{value}` stands for in the arguments. */
  value?: string;
  env?: Environment;
  /** Whether it may start in the project. */
  inProject?: boolean;
}

/** Some CLIs run code from their working directory even for --version. Nobody keeps any here. */
function neutralDir(): string {
  return parse(runtimePath()).root;
}

/** A probe does not need the permissions of a restricted run, nor a process directory. */
function safePath({ cwd = ".", env }: InvokeOptions): Environment {
  try {
    return pathOutsideProject(resolvePath(cwd), hostFor(env));
  } catch (error) {
    if (error instanceof HarnessError) return {};
    throw error;
  }
}

export function planProbe(of: HarnessDefinition, probe: Probe, options: InvokeOptions): Plan {
  const { id, name, binary, install, login, env, services } = of;
  const definition: HarnessDefinition = {
    ...{ id, name, binary, install, login, env, services },
    modes: { agent: { args: [], env: probe.env } },
    prompt: probe.args,
    prepare: () => ({ env: safePath(options) }),
  };
  const cwd = probe.inProject ? options.cwd : neutralDir();
  const planned = planOnce(definition, probe.value ?? "", { ...options, tools: true, cwd }, {});
  return { ...planned, invocation: { ...planned.invocation, stdin: undefined } };
}
