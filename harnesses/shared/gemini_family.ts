// What Gemini CLI does to its input and its errors, and Qwen Code, a fork of it, still does.
import type { Report, Request, Vetting } from "../definition.ts";
import type { RunError } from "../types.ts";

const MAX_STDIN_BYTES = 8 * 1024 * 1024;

export function addDirsRefusal({ addDirs }: Request): string | undefined {
  const dir = addDirs.find((dir) => dir.includes(","));
  return dir && `cannot add ${dir}, as it splits a path at a comma; rename it`;
}

/**
 * Seals a prompt, so that it attaches no file and runs no command even where the preload, which
 * unseals it, does not load. A backslash is the CLI's own escape for an @.
 */
export function seal(prompt: string): Vetting {
  const sealed = prompt.replaceAll("@", "\\@").replace(/^(?=\u2060*\/)/, "\u2060");
  if (Buffer.byteLength(sealed) < MAX_STDIN_BYTES) return { prompt: sealed };
  return { refusal: "cuts a prompt off at 8 MiB; shorten it" };
}

/** Undoes `seal`, also behind what a hook put first. It runs in the preload. */
export function unseal(text: string): string {
  return text.replaceAll("\\@", "@").replace(/(?<=^|<\/hook_context>\n\n)\u2060(?=\u2060*\/)/, "");
}

/** The warning for a run in which the preload did not load. */
export function noPreload(loss: string, remedy: string): Report {
  const message = "The CLI ran without our preload, so each @ in the prompt kept a backslash " +
    `before it, and ${loss}; ${remedy}`;
  return { type: "warning", message };
}

/** The reason inside "[API Error: …]". */
export function unwrapError(message: string | undefined): string | undefined {
  return message?.replace(/^\[API Error: ([^]*)\]/, "$1");
}

/** What is wrong with an answer whose last reply ended for this reason. */
export function cutShort(finish: string | undefined): RunError | undefined {
  if (finish === "STOP") return;
  const how = finish === "MAX_TOKENS" ? "the output limit" : finish ?? "a stream with no finish";
  return { kind: "incomplete", message: `The answer was cut short by ${how}` };
}
