import type { Command } from "commander";
import { withInstallOptions } from "./install.ts";

function healthCommand(program: Command, name: string, description: string): Command {
  return withInstallOptions(program.command(name), ["global"])
    .description(description)
    .argument("[dir]", "a folder in the project (default: the current directory)")
    .option("--json", "print one JSON document");
}

export function addHealthCommands(program: Command): void {
  healthCommand(program, "status", "show the clients, packs and model pins, and how each file stands").action(
    async (folder: string | undefined, options) => {
      process.exitCode = await (await import("../status.ts")).status(folder, options);
    },
  );
}
