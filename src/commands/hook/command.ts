import { Argument, type Command } from "commander";
import { CLIENT_IDS } from "../../clients/index.ts";
import { GIT_HOOK_NAMES } from "../../git/hook-names.ts";

/** This is for help and completions: main.ts sends a real call straight to its handler. */
export function addHookCommand(program: Command): void {
  program
    .command("hook")
    .description("answer a hook; the clients and git call this")
    .addArgument(new Argument("<caller>").choices([...CLIENT_IDS, ...GIT_HOOK_NAMES]))
    .option("--packs <names>", "act for these packs as well as the installed ones")
    .option("--global", "the call comes from the user's own settings");
  program
    .command("restore-git-hooks", { hidden: true })
    .action(async () => (await import("./restore.ts")).restoreGitHooks());
}
