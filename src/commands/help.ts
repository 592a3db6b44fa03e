// Help in two lengths: `--help` has what most people need, and `help --all` is the whole reference.
import { type Command, Help, type Option } from "commander";
import { print } from "../platform/output.ts";

const MAIN_COMMANDS = `Most people need only these. \`dom\` is short for \`domestique\`.

  dom               install the workflow in this repo, or upgrade it
  dom run plan.md   work through a plan unattended, onto a branch
  dom runs show     see how a run went; with --open, as a page
  dom verify        show by running it that your current change is real
  dom review        have a model review your current change
  dom status        see what is installed, edited or outdated
  dom doctor        find out why something does not work
  dom uninstall     leave the repo as it was
`;

const COMMON_INSTALL_FLAGS = "--platform --guest --with --without --force --dry-run --check --diff --version --help";
const COMMON_RUN_FLAGS = `--issue --label --from-pr --branch --spec --answer --pr --dry-run --until --max-cost
  --max-workers --detach --executor --reviewer --setup-command --check-command --sandbox --help`;

/** The options that `--help` keeps, for each command that has many. */
const COMMON_FLAGS: Record<string, string> = {
  domestique: COMMON_INSTALL_FLAGS,
  "domestique run": COMMON_RUN_FLAGS,
  "domestique runs resume": COMMON_RUN_FLAGS,
  "domestique runs redo": COMMON_RUN_FLAGS,
  "domestique runs add": COMMON_RUN_FLAGS,
  "domestique runs drop": COMMON_RUN_FLAGS,
};

const WIDTH = 80;
const REFERENCE_WIDTH = 120;

function nameOf(command: Command): string {
  return command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();
}

function subcommandsOf(command: Command): Command[] {
  return new Help().visibleCommands(command).filter((child) => command.commands.includes(child));
}

function withSubcommands(command: Command): Command[] {
  return [command, ...subcommandsOf(command).flatMap(withSubcommands)];
}

export function shortenHelp(program: Command): Command {
  const others = subcommandsOf(program)
    .map((command) => command.name())
    .filter((name) => !MAIN_COMMANDS.includes(`dom ${name} `));
  program.addHelpText("before", MAIN_COMMANDS);
  program.addHelpText("after", () => `\n${new Help().boxWrap(`Other commands: ${others.join(", ")}.`, WIDTH)}`);
  for (const command of withSubcommands(program)) {
    const common = COMMON_FLAGS[nameOf(command)]?.split(/\s+/);
    if (!common) continue;
    command.configureHelp({
      visibleOptions: () => new Help().visibleOptions(command).filter(({ long = "" }) => common.includes(long)),
      visibleCommands: () => [],
      ...(command === program && { visibleArguments: () => [], commandDescription: () => "" }),
    });
    const hint = `For every option: ${nameOf(command).replace("domestique", "domestique help")} --all`;
    command.addHelpText("after", command === program ? hint : `\n${hint}`);
  }
  return program;
}

const identityOf = ({ flags, description }: Option): string => `${flags} ${description}`;
const flagsOf = (options: Option[]): string => options.map(({ long }) => long).join(", ");

/** Names the `shared` options, which `owner` has described, or else the few of its options that are not among them. */
function describeShared(shared: Option[], owner: Command): string {
  const lacking = owner.options.filter((option) => !shared.map(identityOf).includes(identityOf(option)));
  const isShorter = lacking.length > 0 && 2 * lacking.length < shared.length - 4;
  return isShorter ? `the options of \`${nameOf(owner)}\` but ${flagsOf(lacking)}` : flagsOf(shared);
}

export interface ReferenceSection {
  name: string;
  text: string;
}

/** The help of a command and of those below it, with each option described once. It uses the command up. */
export function reference(top: Command): ReferenceSection[] {
  const owners = new Map<string, Command>();
  return withSubcommands(top).map((command) => {
    for (const option of command.options) if (!owners.has(identityOf(option))) owners.set(identityOf(option), command);
    const optionsFrom = (owner: Command): Option[] =>
      command.options.filter((option) => owners.get(identityOf(option)) === owner);
    const shared = [...new Set(owners.values())]
      .filter((owner) => owner !== command && optionsFrom(owner).length > 0)
      .map((owner) => describeShared(optionsFrom(owner), owner));
    let text = "";
    command.configureOutput({ writeOut: (more) => (text += more) });
    command.configureHelp({
      helpWidth: REFERENCE_WIDTH,
      visibleOptions: () => optionsFrom(command),
      visibleCommands: () => [],
      commandUsage: () => new Help().commandUsage(command).replace(" [options]", ""),
      formatHelp: (_, help) =>
        new Help().formatHelp(command, help) + (shared.length > 0 ? `\nAlso: ${shared.join(", ")}\n` : ""),
    });
    command.outputHelp();
    return { name: nameOf(command), text: text.trimEnd() };
  });
}

/** `create` makes a program whose help has not been shortened. */
export function addHelpCommand(program: Command, create: () => Command): void {
  const find = (top: Command, words: string[]): Command =>
    words.reduce(
      (parent, word) =>
        parent.commands.find((child) => child.name() === word) ?? program.error(`unknown command '${word}'`),
      top,
    );
  program
    .helpCommand(false)
    .command("help")
    .description("show a command's help")
    .argument("[command...]")
    .option("--all", "with every option and subcommand")
    .action((words: string[], { all }: { all?: boolean }) => {
      if (!all) return find(program, words).outputHelp();
      const sections = reference(find(create(), words));
      print(sections.map(({ text }) => text).join("\n\n\n"));
    });
}
