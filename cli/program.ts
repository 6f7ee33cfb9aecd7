// The commands and their flags. What each does is loaded only when it runs.
import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { VERSION } from "../runner/version.ts";

type Action = (...args: never[]) => Promise<number> | number;

const MAX_SECONDS = 2_147_483;

const EXAMPLES = `
Examples:
  harnesses run claude "Is this design sound?"          an advisor, with no tools
  git diff | harnesses run claude "Review this"         the prompt and the piped text
  harnesses run codex --read-only "Find the race"       reads, and changes nothing
  harnesses run claude --tools "Fix the lint errors"    a full agent
  harnesses compare claude,pi "Name this function"      several at once
  harnesses verify codex                                prove its modes, with no key`;

const RUN_NOTES = `
Examples:
  harnesses run pi --model openai-codex/gpt-5.4 "Review this plan"
  harnesses run claude --schema verdict.json --prompt-file question.md
  slow-build 2>&1 | harnesses run claude "Why did this fail?" -
  harnesses run claude -- --help        a prompt that looks like a flag

Exit codes: 0 answered, 2 refused, 124 timed out, 127 not installed,
128+N ended by signal N, and otherwise the CLI's own code, or 1.`;

class Program extends Command {
  override createCommand(name?: string): Command {
    return new Program(name);
  }

  /** A flag's name holds no space, so "- fix this" is a prompt. */
  override parseOptions(args: string[]): { operands: string[]; unknown: string[] } {
    const { operands, unknown } = super.parseOptions(args);
    if (this.commands.length > 0 || !/^-[^\s=]*\s/.test(unknown[0] ?? "")) {
      return { operands, unknown };
    }
    const rest = this.parseOptions(unknown.slice(1));
    return { operands: [...operands, unknown[0], ...rest.operands], unknown: rest.unknown };
  }
}

function seconds(text: string): number {
  if (/^(\d+\.?\d*|\.\d+)$/.test(text) && Number(text) <= MAX_SECONDS) {
    return Math.ceil(Number(text) * 1000);
  }
  throw new InvalidArgumentError(`Give a number of seconds from 0 to ${MAX_SECONDS}.`);
}

const repeated = (value: string, earlier: string[] = []) => [...earlier, value];
const ids = (text: string) => text.split(",").map((id) => id.trim()).filter(Boolean);

function withRunFlags(command: Command): Command {
  return command
    .argument("[prompt...]", "what to ask; piped input is added to it, and - waits for that")
    .option("--read-only", "let the model read the project and change nothing")
    .option("--tools", "let the model edit files and run commands")
    .option("--json", "print the CLI's own JSON")
    .option("--model <name>", "the model")
    .option("--effort <word>", "the reasoning effort, in the CLI's own words")
    .option("--timeout <seconds>", "stop after this long", seconds)
    .option("--idle-timeout <seconds>", "stop after this long without progress", seconds)
    .option("--cwd <dir>", "the project directory")
    .option("--prompt-file <file>", "read the prompt from a file")
    .option("--no-stdin", "ignore standard input")
    .option("--system <text>", "add to the system prompt")
    .option("--image <file>", "attach an image (repeatable)", repeated)
    .option("--schema <file>", "a JSON Schema, in a file or inline, that the answer must match")
    .option("--ephemeral", "save no session")
    .option("--trust-project", "load the project's hooks and plugins in a restricted mode")
    .option("--add-dir <dir>", "another folder to read (repeatable)", repeated);
}

function output(description: string, ...choices: string[]): Option {
  return new Option("--output <format>", description).choices(choices).default(choices[0]);
}

function build(
  run: (load: () => Promise<Action>) => (...args: unknown[]) => Promise<void>,
): Command {
  const program = new Program("harnesses")
    .description("Run coding-agent CLIs in a mode that they enforce.")
    .version(VERSION)
    .addHelpText("after", EXAMPLES)
    .configureOutput({ outputError: (text, write) => write(text.replace(/[^\P{Cc}\n]/gu, "?")) })
    .exitOverride();

  withRunFlags(program.command("run").argument("<id>", "the harness: see harnesses list"))
    .description("ask one CLI; it has no tools unless you give it some")
    .option("--resume <session>", "continue an earlier conversation")
    .option("--binary <path>", "the CLI to start, in place of the one on PATH")
    .option(
      "--extra-arg <arg>",
      "one of the CLI's own arguments (repeatable; needs --tools)",
      repeated,
    )
    .option("--fallback <ids>", "try these if it is missing, signed out, limited or offline", ids)
    .addOption(output("the answer, the result as JSON, or JSON lines", "text", "result", "events"))
    .addHelpText("after", RUN_NOTES)
    .action(run(async () => (await import("./run.ts")).run));

  withRunFlags(
    program.command("compare").argument("<ids>", "id or id:model, with commas between", ids),
  )
    .description("ask several CLIs at once")
    .addOption(output("the answers, or the results as JSON", "text", "result"))
    .action(run(async () => (await import("./compare.ts")).compare));

  program.command("models").description("list a CLI's models")
    .argument("<id>", "the harness")
    .argument("[search]", "keep the models that match")
    .option("--json", "print JSON")
    .option("--timeout <seconds>", "stop after this long", seconds)
    .option("--binary <path>", "the CLI to start, in place of the one on PATH")
    .action(run(async () => (await import("./models.ts")).models));

  program.command("list").description("show the harnesses, their modes and what is installed")
    .option("--json", "print JSON")
    .action(run(async () => (await import("./list.ts")).list));

  program.command("info").description("show one harness's flags for each mode, and its limits")
    .argument("<id>", "the harness")
    .action(run(async () => (await import("./info.ts")).info));

  program.command("permissions").description("print the narrowest Deno flags for some harnesses")
    .argument("<ids>", "the harnesses, with commas between", ids)
    .option("--cwd <dir>", "the project that the runs will be in")
    .action(run(async () => (await import("./permissions.ts")).permissions));

  program.command("verify").description(
    "prove each mode on the installed CLIs, with no key or cost",
  )
    .argument("[ids]", "the harnesses, with commas between; all installed ones by default", ids)
    .option("--json", "print JSON")
    .option("--binary <path>", "the CLI to check, in place of the one on PATH")
    .option("--all", "run every case, and not only the core")
    .option("--cases <names>", "run only these cases", ids)
    .option("--seed <n>", "pick other random prompts (default: 1)", Number)
    .option("--record <dir>", "write recordings of the runs there")
    .action(run(async () => (await import("./verify.ts")).verify));

  program.command("mcp").description("serve the harnesses as MCP tools on stdio")
    .addOption(
      new Option("--max-mode <mode>", "the widest mode that a client may ask for")
        .choices(["advisor", "read-only", "agent"]).default("agent"),
    )
    .option("--wait <seconds>", "return a runId after this long (default: 50)", seconds)
    .action(run(async () => (await import("./mcp.ts")).mcp));

  program.command("completions").description("print a completion script")
    .argument("<shell>", "bash, zsh or fish")
    .action(run(async () => (await import("./completions.ts")).completions));

  return program;
}

export async function dispatch(args: readonly string[]): Promise<number> {
  let code = 0;
  const program = build((load) => async (...given) => {
    const [action, { guarded }] = await Promise.all([load(), import("./failures.ts")]);
    code = await guarded(() => action(...given as never[]));
  });
  try {
    await program.parseAsync([...args], { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    return error.exitCode === 0 ? 0 : 2;
  }
  return code;
}
