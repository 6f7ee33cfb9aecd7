// Gemini CLI attaches any @path, whatever its policy says.
import { join, resolve } from "node:path";
import type { Host, Request, Vetting } from "../definition.ts";
import { parseJson, str } from "../shared/json.ts";
import { findMentions, vetMentions } from "../shared/mentions.ts";
import { vetStdin } from "./input.ts";

/** A hunk header's @@ is no mention. */
const MENTION = /@[^\s@]/;

/** The folders that settings add to the workspace. The files may hold comments. */
function includedDirs(cwd: string, host: Host): string[] {
  const home = host.env("GEMINI_CLI_HOME") || host.home() || cwd;
  return [home, cwd].flatMap((dir) => {
    const settings = host.read(join(dir, ".gemini", "settings.json")) ?? "";
    const lists = settings.match(/"includeDirectories"\s*:\s*\[[^\]]*/g) ?? [];
    return lists.flatMap((list) => list.match(/"(?:\\.|[^"\\])*"/g)!.slice(1));
  }).map((quoted) =>
    resolve(
      cwd,
      (str(parseJson(quoted)) ?? "").replace(/^(~|%userprofile%)(?=$|[/\\])/i, () => home)
        .replace(/\$\{?(\w+)\}?/g, (whole, name) => host.env(name) ?? whole),
    )
  );
}

function mentions(prompt: string, request: Request, host: Host): Vetting {
  if (!MENTION.test(prompt)) return {};
  // With its glob tool, the CLI settles for any file whose name holds the word.
  if (request.mode === "agent") {
    const warning = "The CLI may attach a file for each @word in the prompt: the one that it " +
      "names, or else one with a similar name";
    return { warnings: [warning] };
  }
  const workspace = { ...request, addDirs: includedDirs(request.cwd, host) };
  // Not confined: the CLI also attaches its own saved chats and the user's GEMINI.md.
  const vetting = vetMentions(prompt, workspace, host, { filesOnly: true });
  if (vetting.refusal) return vetting;
  const [folder] = findMentions(prompt, workspace, host, { confined: true }).found;
  return folder
    ? {
      warnings: [`The prompt names the folder @${folder}, so the CLI puts a space before each @`],
    }
    : {};
}

export function vet(prompt: string, request: Request, host: Host): Vetting {
  return vetStdin(prompt, () => mentions(prompt, request, host));
}
