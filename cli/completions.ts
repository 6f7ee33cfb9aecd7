// Completion scripts, written from the commands themselves.
import type { Command, Option } from "commander";
import { listHarnesses } from "../runner/registry.ts";
import { refuse, show } from "../runner/errors.ts";
import { print } from "./output.ts";

const harnessIds = () => listHarnesses().map(({ id }) => id);
const flagsOf = ({ options }: Command) => [...options.map(({ long }) => long!), "--help"];

/** The words that a command's first argument can be. */
function firstWords({ registeredArguments: [first] }: Command): string[] {
  return !first ? [] : first.name() === "shell" ? Object.keys(SHELLS) : harnessIds();
}

function valuesOf({ argChoices, flags }: Option): string[] | undefined {
  return argChoices ?? (flags.endsWith("<ids>") ? harnessIds() : undefined);
}

/** The `case` that bash and zsh share. It sets `offer` from `command`, `previous` and `word`. */
function chooser(commands: readonly Command[]): string {
  const arms = commands.flatMap((command) => [
    ...command.options.filter(({ required }) => required).map((option) =>
      `${command.name()}:${option.long}:*) offer="${valuesOf(option)?.join(" ") ?? ""}" ;;`
    ),
    `${command.name()}:*:-*) offer="${flagsOf(command).join(" ")}" ;;`,
    `${command.name()}:${command.name()}:*) offer="${firstWords(command).join(" ")}" ;;`,
  ]);
  const top = `:*) offer="${
    commands.map((command) => command.name()).join(" ")
  } --help --version" ;;`;
  return `  case "$command:$previous:$word" in\n    ${[top, ...arms].join("\n    ")}\n  esac`;
}

const SHELLS: Record<string, (commands: readonly Command[]) => string> = {
  bash: (commands) =>
    `_harnesses() {
  local command= offer= word=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]}
  ((COMP_CWORD > 1)) && command=\${COMP_WORDS[1]}
${chooser(commands)}
  COMPREPLY=($(compgen -W "$offer" -- "$word"))
}
complete -o default -F _harnesses harnesses`,

  zsh: (commands) =>
    `#compdef harnesses
_harnesses() {
  local command= offer= word=\${words[CURRENT]} previous=\${words[CURRENT-1]}
  ((CURRENT > 2)) && command=\${words[2]}
${chooser(commands)}
  if [[ -n $offer ]]; then compadd -- \${=offer}; else _files; fi
}
if [[ $funcstack[1] == _harnesses ]]; then _harnesses "$@"; else compdef _harnesses harnesses; fi`,

  fish(commands) {
    const quote = (text: string) => `'${text.replace(/['\\]/g, "\\$&")}'`;
    return commands.flatMap((command) => {
      const inside = `-n '__fish_seen_subcommand_from ${command.name()}'`;
      return [
        `-f -n __fish_use_subcommand -a ${command.name()} -d ${quote(command.description())}`,
        `-f ${inside} -a '${firstWords(command).join(" ")}'`,
        ...command.options.map((option) => {
          const values = valuesOf(option);
          const value = values ? ` -x -a '${values.join(" ")}'` : option.required ? " -r -F" : "";
          return `${inside} -l ${option.long!.slice(2)}${value} -d ${quote(option.description)}`;
        }),
      ];
    }).map((line) => `complete -c harnesses ${line}`).join("\n");
  },
};

export function completions(shell: string, _flags: unknown, command: Command): number {
  if (!Object.hasOwn(SHELLS, shell)) refuse(`Unknown shell ${show(shell)}: use bash, zsh or fish`);
  print(`${SHELLS[shell](command.parent!.commands)}\n`);
  return 0;
}
