import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import { INSTALL_OPTIONS, type InstallOptions } from "./options.ts";

const EXAMPLES = `
Examples:
  domestique                            install for Claude Code, or upgrade
  domestique --platform both --with-beads
  domestique ../their-repo --guest      leave nothing for git to see
  domestique --with guard,journal       add packs; \`domestique print\` lists them
  domestique --check --diff             in CI: fail if it is not current
  domestique --uninstall

Exit codes: 0 done, 1 failed, 2 wrong usage, 3 conflict, 4 update source,
            5 --check found changes, 6 review has findings`;

/** Gives a command some of the main command's options, with their help. */
export function withInstallOptions(command: Command, keys: (keyof InstallOptions)[]): Command {
  for (const key of keys) {
    const { flag, value, help } = INSTALL_OPTIONS[key];
    const option = new Option(value ? `${flag} <${value}>` : flag, help);
    // --no-guest is an option of its own, so that passing it with --guest can be refused.
    option.negate = false;
    if (value === "packs") option.argParser((more, earlier) => (earlier ? `${earlier},${more}` : more));
    command.addOption(option);
  }
  return command;
}

export function addInstallCommands(program: Command): void {
  withInstallOptions(program, Object.keys(INSTALL_OPTIONS) as (keyof InstallOptions)[])
    .description("Install, upgrade or remove a plan, implement and review workflow for Claude Code and Codex.")
    .usage("[dir] [options] | <command>")
    .argument("[dir]", "the project (default: the current directory)")
    .addHelpText("after", EXAMPLES)
    .action(async (folder: string | undefined, options: InstallOptions) => {
      if (folder !== undefined && /^[\w-]+$/.test(folder) && !existsSync(folder)) await refuseMistyped(program, folder);
      process.exitCode = await (await import("./install.ts")).install(folder, options);
    });

  withInstallOptions(program.command("resolve"), ["dryRun", "diff", "json"])
    .description("settle a conflict by taking one side where they clash")
    .argument("<file>", "the conflicted file")
    .option("--ours", "keep your edits")
    .option("--theirs", "take the new template")
    .action(async (file: string, options) => {
      process.exitCode = await (await import("./repair.ts")).resolveConflict(file, options);
    });

  withInstallOptions(program.command("undo"), ["global", "dryRun", "diff", "json"])
    .description("put back what the last run changed")
    .argument("[dir]", "the project (default: the current directory)")
    .action(async (folder: string | undefined, options) => {
      process.exitCode = await (await import("./repair.ts")).undoLastRun(folder, options);
    });

  program
    .command("print")
    .description("show what a pack installs, or list the packs")
    .argument("[pack]", "a name, ./folder or git URL; or PACK/PART for one part")
    .option("--list", "list its parts, which is the default for a collection")
    .option("--json", "list its parts as one JSON document")
    .option("--platform <client>", "claude, codex or both (default: both)")
    .option("--guest", "show the guest wording")
    .action(async (pack: string | undefined, options) => (await import("./print-pack.ts")).printPack(pack, options));
}

/** A word that names no directory but is close to a command is taken for a slip. */
async function refuseMistyped(program: Command, word: string): Promise<void> {
  const { diffChars } = await import("diff");
  const names = [...program.commands.map((command) => command.name()), "help", "--uninstall", "--version"];
  const distance = (name: string): number =>
    diffChars(word.toLowerCase(), name.replace("--", "")).reduce(
      (sum, part) => sum + (part.added || part.removed ? part.count : 0),
      0,
    );
  const [closest = ""] = names.sort((a, b) => distance(a) - distance(b));
  const hint = /^(?:install|init|setup|upgrade)$/.test(word)
    ? "domestique"
    : distance(closest) <= 2 && `domestique ${closest}`;
  if (hint) program.error(`"${word}" is neither a command nor a directory. Did you mean \`${hint}\`?`);
}
