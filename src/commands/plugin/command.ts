import type { Command } from "commander";
import { withInstallOptions } from "../install/command.ts";

export function addPluginCommand(program: Command): void {
  const command = program
    .command("plugin")
    .description("render packs as a plugin and marketplace")
    .requiredOption("--out <dir>", "the folder to write")
    .addHelpText("after", "\nExample:\n  domestique plugin --out ../our-plugin --with lead,sprint")
    .action(async (options) => {
      process.exitCode = await (await import("./handler.ts")).writePluginFolder(options);
    });
  withInstallOptions(command, ["with", "without", "downgrade", "dryRun", "check", "diff", "json"]);
}
