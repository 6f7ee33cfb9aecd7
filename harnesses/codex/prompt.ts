// Codex attaches a skill's file wherever a prompt holds `$` and its name, and cannot be told not to.
import { basename, join } from "node:path";
import type { Host, Message, Request, Vetting } from "../definition.ts";
import { JOINER } from "../shared/mention_targets.ts";
import { projectDirs } from "../shared/project.ts";
import { codexHome } from "./config.ts";

const MAX_PROMPT_CHARACTERS = 1_048_576;
/** A name, and the path after it when the two make a Markdown link. */
const MENTION = /\$([\w:-]+)(?=(\]\s*\()?)/g;
/** A plugin's skill is named for both. */
const PLUGIN_SKILL = /^[a-z][\w-]*:[a-z][\w-]*$/;
const SKILL_FILE = "SKILL.md";
/** Codex's own bounds on a search for skills. */
const MAX_DEPTH = 6;
const MAX_FOLDERS = 2000;
/** The skills that Codex unpacks into its home on first use. */
const BUNDLED = [
  ...["create-statusline", "imagegen", "match-settings-to-the-task", "openai-docs"],
  ...["review-agent", "skill-creator", "skill-installer"],
];

function skillsIn(root: string, host: Host): string[] {
  const found: string[] = [];
  const queue = [{ dir: root, depth: 0 }];
  for (const { dir, depth } of queue) {
    const names = host.list(dir);
    if (names.includes(SKILL_FILE)) {
      const declared = /^name:\s*["']?([\w:-]+)/m.exec(host.read(join(dir, SKILL_FILE)) ?? "");
      found.push(declared?.[1] ?? basename(dir));
    }
    if (depth === MAX_DEPTH || queue.length > MAX_FOLDERS) continue;
    for (const name of names) {
      if (!/\.\w{1,4}$/.test(name)) queue.push({ dir: join(dir, name), depth: depth + 1 });
    }
  }
  return found;
}

/** Tells whether a name is a skill's. Where the skills cannot be read, any name may be. */
function skillTest({ cwd }: Request, host: Host): (name: string) => boolean {
  try {
    const owners = [
      codexHome(cwd, host),
      join(host.home() ?? cwd, ".agents"),
      ...projectDirs(cwd, host).flatMap((dir) => [join(dir, ".agents"), join(dir, ".codex")]),
    ];
    const found = owners.flatMap((dir) => skillsIn(join(dir, "skills"), host));
    const names = new Set([...BUNDLED, ...found]);
    return (name) => names.has(name) || PLUGIN_SKILL.test(name);
  } catch {
    return () => true;
  }
}

/** Puts an invisible joiner after each `$` that names a skill. A model may copy it, so only there. */
function shieldSkills(prompt: string, request: Request, host: Host): string {
  let isSkill: ((name: string) => boolean) | undefined;
  return prompt.replace(MENTION, (mention, name: string, link?: string) => {
    isSkill ??= skillTest(request, host);
    return link !== undefined || isSkill(name) ? `$${JOINER}${name}` : mention;
  });
}

/** exec takes instructions only as an argument, which every user of the machine can read. */
export function stdin({ prompt }: Message, request: Request, host: Host): string {
  return request.system ? `${shieldSkills(request.system, request, host)}\n\n${prompt}` : prompt;
}

export function vet(given: string, request: Request, host: Host): Vetting {
  const prompt = shieldSkills(given, request, host);
  if (prompt.length <= MAX_PROMPT_CHARACTERS) return { prompt };
  // Codex counts code points.
  const length = prompt.replace(/[\u{10000}-\u{10ffff}]/gu, " ").length;
  if (length <= MAX_PROMPT_CHARACTERS) return { prompt };
  return {
    refusal:
      `takes a prompt of at most ${MAX_PROMPT_CHARACTERS} characters, and this has ${length}; ` +
      "put the rest in a file for it to read",
  };
}
