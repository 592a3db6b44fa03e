import { type Command, Help, type Option } from "commander";
import { SELECTOR_WORDS } from "../clients/selector.ts";
import { builtInPacks } from "../packs/catalog.ts";

export type Shell = "bash" | "zsh" | "fish";

interface Word {
  text: string;
  description: string;
}

/** What can be typed after an option. */
interface Value {
  flag: string;
  choices: string[];
  takesFiles: boolean;
}

/** What can be typed after one chain of command names, such as `/models/set`. */
interface Level {
  path: string;
  /** Subcommands, and the choices of arguments. */
  words: Word[];
  flags: Word[];
  /** The options that take a value. */
  valued: Value[];
  takesFiles: boolean;
}

function levels(command: Command, packs: string[], path = ""): Level[] {
  // The command's own help leaves rare options out.
  const help = new Help();
  const subcommands = help.visibleCommands(command);
  const options = help.visibleOptions(command);
  const choices = command.registeredArguments.flatMap((argument) => argument.argChoices ?? []);
  const level: Level = {
    path,
    words: [
      ...subcommands.map((sub) => ({ text: sub.name(), description: firstLine(help.subcommandDescription(sub)) })),
      ...choices.map(bare),
    ],
    flags: options.map((option) => ({ text: flagOf(option), description: firstLine(option.description) })),
    valued: options.filter((option) => option.required).map((option) => valueAfter(option, packs)),
    takesFiles: command.registeredArguments.some((argument) => !argument.argChoices),
  };
  return [level, ...subcommands.flatMap((sub) => levels(sub, packs, `${path}/${sub.name()}`))];
}

function valueAfter(option: Option, packs: string[]): Value {
  const flag = flagOf(option);
  if (option.flags.endsWith("<packs>")) return { flag, choices: packs, takesFiles: true };
  // `--platform` declares no choices, because it accepts any letter case.
  const choices = option.argChoices ?? (flag === "--platform" ? SELECTOR_WORDS : []);
  return { flag, choices, takesFiles: choices.length === 0 };
}

const flagOf = (option: Option): string => option.long ?? option.flags;
const bare = (text: string): Word => ({ text, description: "" });
const firstLine = (text: string): string => text.replace(/\n.*/s, "");
const quote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
const quoteFish = (text: string): string => `'${text.replace(/['\\]/g, "\\$&")}'`;
const commandPaths = (all: Level[]): string[] => all.map((level) => level.path).filter(Boolean);

/** The arms of a `case` over `<path> <previous word>`, which Bash and zsh read alike. */
function caseArms(all: Level[], list: (words: Word[]) => string): string {
  const arm = (pattern: string, words: Word[], flags: Word[], files: boolean): string =>
    `    ${pattern}) offers=(${list(words)}) flags=(${list(flags)}) files=${files ? 1 : ""} ;;`;
  return all
    .flatMap(({ path, words, flags, valued, takesFiles }) => [
      ...valued.map((value) => arm(quote(`${path} ${value.flag}`), value.choices.map(bare), [], value.takesFiles)),
      arm(`${quote(`${path} `)}*`, words, flags, takesFiles),
    ])
    .join("\n");
}

function bash(all: Level[]): string {
  return `_domestique() {
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD - 1]} level='' word files offers flags
  # Bash splits --flag=value into three words.
  if [ "$current" = '=' ]; then current=''; elif [ "$previous" = '=' ]; then previous=\${COMP_WORDS[COMP_CWORD - 2]}; fi
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case $level/$word in ${commandPaths(all).join(" | ")}) level=$level/$word ;; esac
  done
  case "$level $previous" in
${caseArms(all, (words) => words.map(({ text }) => quote(text)).join(" "))}
  esac
  case $current in -*) offers=("\${flags[@]}") ;; esac
  COMPREPLY=()
  for word in "\${offers[@]}"; do
    case $word in "$current"*) COMPREPLY+=("$word") ;; esac
  done
  # With no reply, Bash offers file names.
  [ -n "$files" ] || compopt +o default 2>/dev/null || true
}
complete -o default -F _domestique domestique dom`;
}

function zsh(all: Level[]): string {
  const entry = ({ text, description }: Word): string => quote(description ? `${text}:${description}` : text);
  return `#compdef domestique dom
_domestique() {
  local level='' previous=\${words[CURRENT-1]} word files
  local -a offers flags
  for word in "\${(@)words[2,CURRENT-1]}"; do
    case $level/$word in ${commandPaths(all).join(" | ")}) level=$level/$word ;; esac
  done
  if compset -P '--*='; then previous=\${IPREFIX%=}; fi
  case "$level $previous" in
${caseArms(all, (words) => words.map(entry).join(" "))}
  esac
  if [[ $PREFIX == -* ]]; then _describe option flags; return; fi
  _describe word offers
  [[ -z $files ]] || _files
}
if [[ $funcstack[1] == _domestique ]]; then _domestique "$@"; else compdef _domestique domestique dom; fi`;
}

function fish(all: Level[]): string {
  const rules = all.flatMap(({ path, words, flags, valued, takesFiles }) => {
    const rule = `complete -c domestique -n "__domestique_at '${path}'"`;
    const value = (text: string): string => {
      const found = valued.find(({ flag }) => flag === text);
      return found ? ` ${found.takesFiles ? "-r -F" : "-x"} -a ${quoteFish(found.choices.join(" "))}` : "";
    };
    const flag = (text: string): string => text.replace(/^--?/, (dashes) => (dashes === "--" ? "-l " : "-s "));
    return [
      ...(takesFiles ? [] : [`${rule} -f`]),
      ...words.map(({ text, description }) => `${rule} -a ${quoteFish(text)} -d ${quoteFish(description)}`),
      ...flags.map(({ text, description }) => `${rule} ${flag(text)}${value(text)} -d ${quoteFish(description)}`),
    ];
  });
  return `function __domestique_at
    set -l level ''
    for word in (commandline -opc)[2..]
        contains -- "$level/$word" ${commandPaths(all).join(" ")}; and set level "$level/$word"
    end
    test "$level" = "$argv[1]"
end
${rules.join("\n")}
complete -c dom -w domestique`;
}

/** A script that completes the program's visible commands, options and choices. */
export async function completionScript(program: Command, shell: Shell): Promise<string> {
  const packs = (await builtInPacks()).map(({ name }) => name);
  return { bash, zsh, fish }[shell](levels(program, packs));
}
