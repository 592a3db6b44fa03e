import { Argument, type Command, Option } from "commander";
import { CLIENT_IDS } from "../clients/client.ts";

export function addFleetCommand(program: Command): void {
  program
    .command("fleet")
    .description("turn orchestrator-only mode on or off for this repo")
    .addArgument(new Argument("[action]").choices(["on", "off", "status"]).default("status"))
    .addOption(
      new Option("--executor <client>", "who writes the code in jobs that name no executor").choices(CLIENT_IDS),
    )
    .option("--json", "print one JSON document")
    .action(async (action, options) => (await import("./fleet.ts")).fleet(action, options));
}

/** This is for help and completions: main.ts sends a real call straight to its handler. */
export function addHookCommand(program: Command): void {
  program
    .command("hook")
    .description("answer a hook; the clients and git call this")
    .addArgument(new Argument("<caller>").choices([...CLIENT_IDS, "pre-commit", "pre-push"]))
    .option("--packs <names>", "act for these packs as well as the installed ones")
    .option("--global", "the call comes from the user's own settings");
}
