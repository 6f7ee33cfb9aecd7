import { spawnOnDeno } from "./deno_spawn.ts";
import { spawnOnNode } from "./node_spawn.ts";
import { type Exit, type Spawned, SpawnFailure, type SpawnOptions } from "./spawned.ts";
import { RUNTIME } from "./system.ts";

/** Starts a program with its stdin on a pipe. Throws a `SpawnFailure`, or the runtime's denial. */
export const spawn: (program: string, options: SpawnOptions) => Spawned = RUNTIME === "deno"
  ? spawnOnDeno
  : spawnOnNode;

/** Resolves when what `spawn` threw has its code and message. */
export async function explained(error: unknown): Promise<void> {
  if (error instanceof SpawnFailure) await error.explained;
}

async function textOf(child: Spawned, stream: "stdout" | "stderr"): Promise<string> {
  const decoder = new TextDecoder();
  let text = "";
  await child.read(stream, (bytes) => {
    text += decoder.decode(bytes, { stream: true });
  }).ended;
  return text + decoder.decode();
}

/** Runs a tool of the system to its end, or kills it after `budgetMs`. */
export async function runTool(
  program: string,
  { budgetMs, ...options }: SpawnOptions & { budgetMs?: number },
): Promise<Exit & { stdout: string; stderr: string; overdue: boolean }> {
  let child: Spawned;
  try {
    child = spawn(program, options);
  } catch (error) {
    await explained(error);
    throw error;
  }
  let overdue = false;
  const expire = () => {
    overdue = true;
    child.kill();
  };
  const timer = budgetMs === undefined ? undefined : setTimeout(expire, budgetMs);
  const [exit, stdout, stderr] = await Promise.all([
    child.exited,
    textOf(child, "stdout"),
    textOf(child, "stderr"),
    child.closeStdin(),
  ]);
  clearTimeout(timer);
  return { ...exit, stdout, stderr, overdue };
}

/** Whether a program runs and succeeds with these arguments. Blocks until it has. */
export function succeeds(program: string, args: string[]): boolean {
  if (RUNTIME !== "deno") {
    const { spawnSync } = process.getBuiltinModule("node:child_process");
    return spawnSync(program, args, { stdio: "ignore" }).status === 0;
  }
  try {
    return new Deno.Command(program, { args }).outputSync().success;
  } catch {
    return false;
  }
}
