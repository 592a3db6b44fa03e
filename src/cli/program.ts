import { Command, CommanderError } from "commander";
import { Exit } from "../system/errors.ts";
import { print, printError } from "../system/output.ts";
import { VERSION } from "../system/version.ts";
import { addHealthCommands } from "./commands/health.ts";
import { addHookCommands } from "./commands/hooks.ts";
import { addInstallCommands } from "./commands/install.ts";
import { addModelCommands } from "./commands/models.ts";
import { addReleaseCommands } from "./commands/release.ts";
import { addRunCommands } from "./commands/run.ts";

/** Every command and option. An action imports its handler when it runs, and sets `process.exitCode`. */
export function createProgram(): Command {
  const program = new Command("domestique")
    .version(VERSION)
    .exitOverride()
    .enablePositionalOptions()
    .configureOutput({
      writeOut: (text) => print(text.trimEnd()),
      outputError: (text) => printError(text.replace(/^error:/, "Error:").trimEnd()),
    })
    .showHelpAfterError("See --help for the options.");
  addInstallCommands(program);
  addHealthCommands(program);
  addReleaseCommands(program);
  addModelCommands(program);
  addRunCommands(program);
  addHookCommands(program);
  return program;
}

export async function runProgram(args: string[]): Promise<number> {
  try {
    await createProgram().parseAsync(args, { from: "user" });
    return Number(process.exitCode ?? Exit.done);
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? Exit.done : Exit.usage;
    throw error;
  }
}
