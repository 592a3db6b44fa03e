import type { Command } from "commander";
import { withInstallOptions } from "../install/command.ts";

export function addStatusCommand(program: Command): void {
  withInstallOptions(program.command("status"), ["global", "json"])
    .description("show the clients, packs and model pins, and how each file stands")
    .argument("[dir...]", "a folder in the project (default: the current directory); several give one table")
    .action(async (folders: string[], options) => {
      process.exitCode = await (await import("./handler.ts")).status(folders, options);
    });
}
