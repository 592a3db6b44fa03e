import { Argument, type Command } from "commander";
import { print } from "../../platform/output.ts";
import type { Shell } from "../completions.ts";
import { withInstallOptions } from "../install/command.ts";
import { PASSED_ON, type UpdateOptions } from "./options.ts";

const UPDATE_EXAMPLES = `
Examples:
  domestique update --dry-run --diff            see what the newest templates would change
  domestique update --quiet ~/code/a ~/code/b   from cron: silent unless something changed
  domestique update --source dist/domestique    take a local build

Exit codes: 0 done, 1 failed, 2 wrong usage, 3 conflict, 4 the source failed and nothing was changed`;

const COMPLETIONS_EXAMPLES = `
Examples:
  eval "$(domestique completions bash)"    in ~/.bashrc
  eval "$(domestique completions zsh)"     in ~/.zshrc, after compinit
  domestique completions fish | source     in ~/.config/fish/config.fish`;

export function addUpdateCommand(program: Command): void {
  const update = program
    .command("update")
    .description("fetch a newer domestique, then preview and apply its templates")
    .argument("[dirs...]", "the projects (default: the current directory)")
    .option(
      "--source <source>",
      "a release URL or folder, or a binary (default: $DOMESTIQUE_UPDATE_SOURCE, else its own release)",
    )
    .option("--keep-binary", "look at no source, and apply this binary's templates")
    .option("--hold", "keep this binary in this and every later update")
    .option("--no-hold", "take newer binaries again")
    .addHelpText("after", UPDATE_EXAMPLES)
    .action(async (folders: string[], options: UpdateOptions): Promise<void> => {
      process.exitCode = await (await import("./update.ts")).update(folders, options);
    });
  withInstallOptions(update, [...PASSED_ON]);
}

export function addCompletionsCommand(program: Command): void {
  program
    .command("completions")
    .description("print a completion script for your shell")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish"]))
    .addHelpText("after", COMPLETIONS_EXAMPLES)
    .action(async (shell: Shell): Promise<void> => {
      print(await (await import("../completions.ts")).completionScript(program, shell));
    });
}
