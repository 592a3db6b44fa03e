import { Argument, type Command, Option } from "commander";
import { CLIENT_IDS } from "../../clients/index.ts";

export function addFleetCommand(program: Command): void {
  program
    .command("fleet")
    .description("turn orchestrator-only mode on or off for this repo")
    .addArgument(new Argument("[action]").choices(["on", "off", "status"]).default("status"))
    .addOption(new Option("--executor <client>", "who writes the code, where a run names nobody").choices(CLIENT_IDS))
    .option("--json", "print one JSON document")
    .action(async (action, options) => (await import("./handler.ts")).fleet(action, options));
}
