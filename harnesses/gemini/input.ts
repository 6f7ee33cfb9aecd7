// What Gemini CLI does to its input, and Qwen Code, a fork of it, still does.
import type { Request, Vetting } from "../definition.ts";

const MAX_STDIN_BYTES = 8 * 1024 * 1024;

export function addDirsRefusal({ addDirs }: Request): string | undefined {
  const dir = addDirs.find((dir) => dir.includes(","));
  return dir && `cannot add ${dir}, as it splits a path at a comma; rename it`;
}

/** Keeps a prompt from being cut short or run as a command. `mentions` vets its @paths. */
export function vetStdin(prompt: string, mentions: () => Vetting): Vetting {
  if (Buffer.byteLength(prompt) >= MAX_STDIN_BYTES) {
    return { refusal: "cuts a prompt off at 8 MiB; shorten it" };
  }
  const vetting = mentions();
  if (!prompt.startsWith("/")) return vetting;
  const warning = "A space was put before the prompt, so that the CLI does not run it as a command";
  return { ...vetting, prompt: ` ${prompt}`, warnings: [...vetting.warnings ?? [], warning] };
}
