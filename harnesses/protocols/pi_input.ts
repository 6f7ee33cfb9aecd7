// What Pi and its forks would make of a prompt or a session id if it were passed as it came.
import type { Message, Request, Vetting } from "../definition.ts";

/** Only a first character of "/" makes a command. White space would be trimmed, and this is not. */
const SHIELD = "\u200b\n";
const SAMPLE_ID = "00000000-0000-0000-0000-000000000000";

export function shieldCommand(prompt: string): Vetting {
  if (!prompt.trimStart().startsWith("/")) return {};
  const warning = 'The prompt begins with "/", so a line with a zero-width space was put before ' +
    "it to keep it from running as a command";
  return { prompt: SHIELD + prompt, warnings: [warning] };
}

/** For a CLI that trims what it reads from stdin. */
export function vetTrimmed(prompt: string): Vetting {
  const trimmed = prompt.trim();
  return { prompt: trimmed, ...shieldCommand(trimmed) };
}

export function trimmedStdin({ prompt, images }: Message, { resume }: Request): string {
  // The CLI offers to fork another project's session, and would take a prompt of "yes" as consent.
  const decline = resume ? "\n" : "";
  // It also joins its note on each image to the prompt's last word.
  return decline + prompt + (images.length > 0 ? "\n\nAttached:" : "");
}

/** The CLI takes a prefix for whichever session matches first, and creates a missing file. */
export function resumeRefusal({ resume }: Request): string | undefined {
  if (!resume) return;
  const shape = resume.replace(/[\da-f]/gi, "0");
  if (resume.endsWith(".jsonl") || shape !== SAMPLE_ID && SAMPLE_ID.startsWith(shape)) {
    return `cannot resume "${resume}": it is not a whole session id; pass a result's sessionId`;
  }
}
