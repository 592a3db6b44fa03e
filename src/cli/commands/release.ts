import { Argument, type Command } from "commander";
import { print } from "../../system/output.ts";
import type { Shell } from "../completions.ts";

const COMPLETIONS_EXAMPLES = `
Examples:
  eval "$(domestique completions bash)"    in ~/.bashrc
  eval "$(domestique completions zsh)"     in ~/.zshrc, after compinit
  domestique completions fish | source     in ~/.config/fish/config.fish`;

export function addReleaseCommands(program: Command): void {
  program
    .command("completions")
    .description("print a completion script for your shell")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish"]))
    .addHelpText("after", COMPLETIONS_EXAMPLES)
    .action(async (shell: Shell): Promise<void> => {
      print((await import("../completions.ts")).completionScript(program, shell));
    });
}
