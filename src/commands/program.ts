import { Command, CommanderError } from "commander";
import { Exit, UserError } from "../platform/errors.ts";
import { print } from "../platform/output.ts";
import { VERSION } from "../platform/version.ts";
import { addFleetCommand } from "./fleet/command.ts";
import { addHealthCommands } from "./health/command.ts";
import { addHelpCommand, shortenHelp } from "./help.ts";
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
    .hook("preAction", (_, command) => takeEarlierOptions(command));
  addHealthCommands(program);
  addInstallCommands(program);
  addUpdateCommand(program);
  addRunCommand(program);
  addRunsCommand(program);
  addTaskCommands(program);
  addFleetCommand(program);
  addVerifyCommand(program);
  addReviewCommand(program);
  addScanCommand(program);
  addModelCommands(program);
  addPluginCommand(program);
  addCompletionsCommand(program);
  addHookCommand(program);
  addHelpCommand(program, createProgram);
  return program;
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
    await shortenHelp(createProgram()).parseAsync(args, { from: "user" });
    return Number(process.exitCode ?? Exit.done);
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return Exit.done;
    if (error.code === "commander.help") return Exit.usage;
    throw new UserError(`${error.message.replace(/^error: /, "")}\nSee --help for the options.`, Exit.usage);
  }
}
