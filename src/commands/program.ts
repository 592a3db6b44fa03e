import { Command, CommanderError } from "commander";
import { Exit, UserError } from "../platform/errors.ts";
import { print } from "../platform/output.ts";
import { VERSION } from "../platform/version.ts";
import { addFleetCommand } from "./fleet/command.ts";
import { addHealthCommands } from "./health/command.ts";
import { addHookCommand } from "./hook/command.ts";
import { addInstallCommands } from "./install/command.ts";
import { addModelCommands } from "./models/command.ts";
import { addPluginCommand } from "./plugin/command.ts";
import { addReviewCommand } from "./review/command.ts";
import { addRunCommand } from "./run/command.ts";
import { addRunsCommand } from "./runs/command.ts";
import { addScanCommand } from "./scan/command.ts";
import { addTaskCommands } from "./task/command.ts";
import { addCompletionsCommand, addUpdateCommand } from "./update/command.ts";
import { addVerifyCommand } from "./verify/command.ts";

const MAIN_COMMANDS = `Most people need only these. \`dom\` is short for \`domestique\`.

  dom               install the workflow in this repo, or upgrade it
  dom run plan.md   work through a plan unattended, onto a branch
  dom verify        show by running it that your current change is real
  dom review        have a model review your current change
  dom status        see what is installed, edited or outdated
  dom doctor        find out why something does not work
  dom uninstall     leave the repo as it was
`;

/** Every command and option. An action imports its handler when it runs, and sets `process.exitCode`. */
export function createProgram(): Command {
  const program = new Command("domestique")
    .version(VERSION)
    .exitOverride()
    .enablePositionalOptions()
    .configureOutput({
      writeOut: (text) => print(text.replace(/\n$/, "")),
      // They are thrown as well, and printed with every other error.
      outputError: () => {},
    })
    .addHelpText("before", MAIN_COMMANDS)
    .hook("preAction", (_, command) => takeEarlierOptions(command));
  program.commandsGroup("Looking after an install:");
  addHealthCommands(program);
  addInstallCommands(program);
  addUpdateCommand(program);
  program.commandsGroup("Getting work done:");
  addRunCommand(program);
  addRunsCommand(program);
  addTaskCommands(program);
  addFleetCommand(program);
  addVerifyCommand(program);
  addReviewCommand(program);
  addScanCommand(program);
  program.commandsGroup("Models:");
  addModelCommands(program);
  program.commandsGroup("Other commands:");
  addPluginCommand(program);
  addCompletionsCommand(program);
  addHookCommand(program);
  return program.helpCommand("help [command]", "show a command's options");
}

/** In `domestique --dry-run undo`, commander gives the option to the main command, and the undo would be real. */
function takeEarlierOptions(command: Command): void {
  for (let outer = command.parent; outer; outer = outer.parent) {
    for (const option of outer.options) {
      const key = option.attributeName();
      if (outer.getOptionValueSource(key) !== "cli") continue;
      if (!command.options.some(({ long }) => long === option.long))
        command.error(`\`${command.name()}\` takes no ${option.long}.`);
      if (option.required && command.getOptionValueSource(key) === "cli")
        command.error(`Give ${option.long} after \`${command.name()}\` only.`);
      command.setOptionValueWithSource(key, outer.getOptionValue(key), "cli");
    }
  }
}

export async function runProgram(args: string[]): Promise<number> {
  try {
    await createProgram().parseAsync(args, { from: "user" });
    return Number(process.exitCode ?? Exit.done);
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return Exit.done;
    if (error.code === "commander.help") return Exit.usage;
    throw new UserError(`${error.message.replace(/^error: /, "")}\nSee --help for the options.`, Exit.usage);
  }
}
