// Read-only mode's part of the plugin. OpenCode's own rules on reading do not bind `grep`, and judge
// a link by its name. `gate` runs inside OpenCode, and may use only its parameters.
import type * as FileSystem from "node:fs";
import type * as Path from "node:path";
import type { Json } from "../definition.ts";

export interface GateSettings {
  /** The private agent, which has no tool until the gate gives it `permission`. */
  agent: string;
  permission: Json;
  /** The project's top folder, and where OpenCode would anchor its patterns when run there. */
  project: string;
  anchor: string;
  home: string;
  /** The YAML of the project's Markdown files that define the default agent. */
  frontMatter: readonly string[];
}

export interface GateContext {
  directory: string;
  worktree: string;
  fs: Pick<typeof FileSystem, "readFileSync" | "realpathSync" | "statSync">;
  path: typeof Path;
  tell(news: Json): void;
  fits(text: string, pattern: string): boolean;
  parseYaml(text: string): unknown;
}

interface Agent {
  permission?: unknown;
  tools?: Json;
  model?: string;
  variant?: string;
}

export interface Config extends Agent {
  default_agent?: string;
  agent: Record<string, Agent>;
}

interface Call {
  tool: string;
}

interface Outcome {
  output: string;
  metadata: { loaded?: string[] };
}

type Rule = [permission: string, pattern: string, action: unknown];

export function gate(settings: GateSettings, context: GateContext) {
  const { directory, worktree, fs, path, tell, fits, parseYaml } = context;
  const own = rulesOf({ permission: settings.permission });
  /** Rules that only OpenCode could read. Each list can deny, and none can allow. */
  const others: Rule[][] = [];

  function rulesOf({ tools, permission }: Agent): Rule[] {
    const entries = (value: unknown) =>
      Object.entries(typeof value === "string" ? { "*": value } : value ?? {});
    const switches = entries(tools).map(([name, on]) => [name, on ? "allow" : "deny"]);
    return [...switches, ...entries(permission)].flatMap(([name, value]) =>
      entries(value).map(([pattern, action]): Rule => [name, pattern, action])
    );
  }

  function normal(text: string): string {
    return path.sep === "/" ? text : text.replaceAll("\\", "/").toLowerCase();
  }

  /** Nobody is there to ask. A rule that asks denies, unless it only asks about everything. */
  function denies(rules: readonly Rule[], permission: string, subject: string): boolean {
    const [, pattern, action] = rules.findLast(([name, pattern]) => {
      const expanded = pattern.replace(/^(~|\$HOME)(?=\/|$)/, () => settings.home);
      return fits(permission, name) && fits(normal(subject), normal(expanded));
    }) ?? [];
    return action === "deny" || action === "ask" && pattern !== "*";
  }

  function realPath(file: string): string {
    try {
      return fs.realpathSync(file);
    } catch {
      return file;
    }
  }

  function mayEnter(file: string): boolean {
    const real = realPath(file);
    const steps = path.relative(settings.project, real);
    if (steps.split(path.sep)[0] !== ".." && !path.isAbsolute(steps)) return true;
    const isFolder = fs.statSync(real, { throwIfNoEntry: false })?.isDirectory();
    const subject = path.join(isFolder ? real : path.dirname(real), "*");
    // The caller's addDirs outrank a rule about every folder.
    const particular = others.map((rules) => rules.filter(([, pattern]) => pattern !== "*"));
    return ![own, ...particular].some((rules) => denies(rules, "external_directory", subject));
  }

  function mayRead(file: string): boolean {
    const isDenied = (name: string) =>
      denies(own, "read", path.relative(worktree, name)) ||
      others.some((rules) => denies(rules, "read", path.relative(settings.anchor, name)));
    return mayEnter(file) && !isDenied(file) && !isDenied(realPath(file));
  }

  /** Even a count of the matches in a denied file would give its content away. */
  function permittedMatches(output: string): string {
    const kept: string[] = [];
    let isPermitted = false;
    let count = 0;
    for (const line of output.split("\n")) {
      const isMatch = line.startsWith("  Line ");
      if (line && !isMatch) {
        isPermitted = line.endsWith(":") && path.isAbsolute(line) && mayRead(line.slice(0, -1));
      }
      if (isPermitted) kept.push(line);
      if (isPermitted && isMatch) count++;
    }
    if (count === 0) return "No files found";
    const isCut = /^(Found .*more matches|\.\.\..* truncated)/m.test(output);
    const note = isCut ? "\n\n(There may be more. Narrow the path or the pattern.)" : "";
    return `Found ${count} matches\n${kept.join("\n").trimEnd()}${note}`;
  }

  /** A file comes with the instructions of the folders above it, which may be links. */
  function permittedInstructions({ output, metadata: { loaded = [] } }: Outcome): string {
    const kept = loaded.filter((file) => {
      if (mayRead(file) && !realPath(file).split(path.sep).includes(".git")) return true;
      tell({ stray: file });
      return false;
    });
    const start = output.indexOf("\n<system-reminder>");
    if (kept.length === loaded.length || start < 0) return output;
    const sections = kept.map((file) => `Instructions from: ${file}\n${fs.readFileSync(file)}`);
    return [output.slice(0, start), ...sections].join("\n");
  }

  return {
    config(config: Config): void {
      const usual = config.agent[config.default_agent ?? "build"] ?? {};
      others.push([...rulesOf({ permission: config.permission }), ...rulesOf(usual)]);
      for (const yaml of settings.frontMatter) {
        try {
          others.push(rulesOf(parseYaml(yaml) ?? {}));
        } catch {
          // OpenCode, too, passes over an agent's file that it cannot parse.
        }
      }
      const agent = config.agent[settings.agent];
      agent.model ??= usual.model;
      agent.variant ??= usual.variant;
      agent.permission = settings.permission;
    },
    "tool.execute.before"({ tool }: Call, { args }: { args: Record<string, string> }): void {
      const target = path.resolve(directory, args.filePath ?? args.path ?? ".");
      const isSearch = tool === "grep" || tool === "glob";
      const isDenied = isSearch
        ? args.path && !mayEnter(path.resolve(directory, args.path)) ||
          others.some((rules) => denies(rules, tool, args.pattern))
        : tool === "read" && !mayRead(target);
      if (isDenied) throw new Error(`The user has specified a rule that forbids this ${tool}`);
    },
    "tool.execute.after"({ tool }: Call, outcome: Outcome): void {
      if (tool === "grep") outcome.output = permittedMatches(outcome.output);
      else if (tool === "read") outcome.output = permittedInstructions(outcome);
    },
  };
}
