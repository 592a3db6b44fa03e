import type { Command } from "commander";
import { withInstallOptions } from "../install/command.ts";
import { addStatusCommand } from "../status/command.ts";

function healthCommand(program: Command, name: string, description: string): Command {
  return withInstallOptions(program.command(name), ["global"])
    .description(description)
    .argument("[dir]", "a folder in the project (default: the current directory)")
    .option("--json", "print one JSON document");
}

export function addHealthCommands(program: Command): void {
  addStatusCommand(program);

  healthCommand(program, "doctor", "find what would keep the workflow from working, and print each fix")
    .option("--network", "also check that each client's API is reachable, and from which region")
    .action(async (folder: string | undefined, options) => {
      process.exitCode = await (await import("./doctor.ts")).doctor(folder, options);
    });

  healthCommand(program, "smoke", "ask each client what it loaded, with no login and no model call")
    .option("--live", "also make one short, billed call to each pinned model")
    .action(async (folder: string | undefined, options) => {
      process.exitCode = await (await import("./smoke.ts")).smoke(folder, options);
    });
}
