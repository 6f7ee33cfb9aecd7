// What Gemini CLI does with its settings, input and errors, and Qwen Code, a fork of it, still does.
import { join } from "node:path";
import type { Host, Json, Report, Request, Vetting } from "../definition.ts";
import type { RunError } from "../types.ts";
import { obj, strings } from "./json.ts";
import { parseJsonc } from "./jsonc.ts";

const MAX_STDIN_BYTES = 8 * 1024 * 1024;

export function readSettings(dir: string, host: Host): Json {
  return obj(parseJsonc(host.read(join(dir, "settings.json")) ?? ""));
}

/** The names that these settings give to instructions files. */
export function instructionNames(settings: readonly Json[]): string[] {
  return strings(settings.flatMap(({ context }) => obj(context).fileName)).map((name) =>
    name.trim()
  );
}

/**
 * Whether to keep a process open. In its sandbox the CLI is another process, perhaps of another
 * release. `variable` is the value of the one that turns the sandbox on or off.
 */
export function staysOpen(request: Request, settings: () => Json[], variable?: string): boolean {
  if (request.use === "oneOff") return false;
  if (request.extraArgs?.some((arg) => /^(-s|--sandbox)\b/.test(arg))) return false;
  if (variable) return /^(0|false)$/i.test(variable);
  return !settings().some(({ tools }) => obj(tools).sandbox);
}

/** The report for a preload's list of the commands that run in the background. */
export function backgroundOf(commands: unknown): Report {
  return {
    type: "background",
    tasks: strings(commands).map((name) => ({ kind: "command", name })),
  };
}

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
