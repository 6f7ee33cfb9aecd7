// Asks what Deno allows, without ever prompting. Node and Bun allow everything.
import { codeOf, HarnessError } from "../errors.ts";
import { RUNTIME } from "./system.ts";

export type Permission = "run" | "env" | "read" | "write";

const KEYS = { run: "command", env: "variable", read: "path", write: "path" } as const;

/** Whether `name` is granted for `target` or, without one, for everything. */
export function allowed(name: Permission, target?: string): boolean {
  if (RUNTIME !== "deno") return true;
  const descriptor = { name, [KEYS[name]]: target } as Deno.PermissionDescriptor;
  const status = Deno.permissions.querySync(descriptor);
  return status.state === "granted" && !status.partial;
}

/** Throws an error that names the missing flag. `purpose` completes "Cannot …". */
export function demand(name: Permission, target: string | undefined, purpose: string): void {
  if (allowed(name, target)) return;
  const flag = `--allow-${name}${target === undefined ? "" : `=${target}`}`;
  // Deno resolves a granted program when it starts, so a missing one looks ungranted.
  const installed = name === "run" ? `, and check that ${target} is installed` : "";
  throw new HarnessError("permission", `Cannot ${purpose}: run Deno with ${flag}${installed}`);
}

export function readEnv(name: string): string | undefined {
  demand("env", name, `read the variable ${name}`);
  return RUNTIME === "deno" ? Deno.env.get(name) : process.env[name];
}

/** Whether the runtime, as opposed to the system, refused something. */
export function isDenial(error: unknown): boolean {
  return (error as Error | undefined)?.name === "NotCapable" ||
    codeOf(error) === "ERR_ACCESS_DENIED";
}
