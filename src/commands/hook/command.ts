import { Argument, type Command } from "commander";
import { CLIENT_IDS } from "../../clients/index.ts";

/** This is for help and completions: main.ts sends a real call straight to its handler. */
export function addHookCommand(program: Command): void {
  program
    .command("hook")
    .description("answer a hook; the clients and git call this")
    .addArgument(new Argument("<caller>").choices([...CLIENT_IDS, "pre-commit", "pre-push"]))
    .option("--packs <names>", "act for these packs as well as the installed ones")
    .option("--global", "the call comes from the user's own settings");
}
