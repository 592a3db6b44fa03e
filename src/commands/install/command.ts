import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import { INSTALL_OPTIONS, type InstallOptions } from "./options.ts";

const DIR_HELP = "the project (default: the current directory); with --force, also the files to reset";

const EXAMPLES = `
Examples:
  domestique --platform claude,codex    choose the clients
  domestique ../their-repo --guest      leave nothing for git to see
  domestique --with guard,journal       add packs; \`domestique print\` lists them
  domestique --force CLAUDE.md          reset one file to its template

Exit codes: 0 done, 1 failed, 2 wrong usage, 3 conflict, 4 update source,
            5 --check found changes, 6 review has findings, 7 run paused`;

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
  const all = Object.keys(INSTALL_OPTIONS) as (keyof InstallOptions)[];
  const run = async (paths: string[], options: InstallOptions): Promise<void> => {
    process.exitCode = await (await import("./install.ts")).install(paths, options);
  };
  withInstallOptions(program, all)
    .description("Install, upgrade or remove a plan, implement and review workflow for coding agents.")
    .usage("[dir] [options] | <command>")
    .argument("[dir...]", DIR_HELP)
    .addHelpText("after", EXAMPLES)
    .action(async (paths: string[], options: InstallOptions) => {
      const [word = ""] = paths;
      if (/^[\w-]+$/.test(word)) {
        if (existsSync(word)) await (await import("./first-install.ts")).confirmSubfolder(word, options);
        else await refuseMistyped(program, word);
      }
      await run(paths, options);
    });

  withInstallOptions(
    program.command("install"),
    all.filter((key) => key !== "uninstall" && key !== "purgeBeads"),
  )
    .description("install or upgrade, as with no command")
    .argument("[dir...]", DIR_HELP)
    .action(run);

  withInstallOptions(program.command("uninstall"), [
    "platform",
    "global",
    "force",
    "purgeBeads",
    "dryRun",
    "diff",
    "json",
    "quiet",
  ])
    .description("remove what domestique installed, as --uninstall does")
    .argument("[dir]", "the project (default: the current directory)")
    .action((folder: string | undefined, options: InstallOptions) =>
      run(folder === undefined ? [] : [folder], { ...options, uninstall: true }),
    );

  withInstallOptions(program.command("resolve"), ["global", "dryRun", "diff", "json"])
    .description("settle conflicts by taking one side; on a terminal it asks which")
    .argument("[file...]", "the conflicted files")
    .option("--all", "every conflicted file of the install")
    .option("--ours", "keep your edits")
    .option("--theirs", "take the new template")
    .action(async (files: string[], options) => {
      process.exitCode = await (await import("./resolve.ts")).resolveConflicts(files, options);
    });

  withInstallOptions(program.command("undo"), ["global", "dryRun", "diff", "json"])
    .description("take back the last install, upgrade or uninstall")
    .option("--list", "list the changes that can be taken back")
    .option("--forget", "delete that history, and the copies of files in it")
    .argument("[dir]", "the project (default: the current directory)")
    .action(async (folder: string | undefined, options) => {
      process.exitCode = await (await import("./undo.ts")).undoRun(folder, options);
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
  const names = [...program.commands.map((command) => command.name()), "help", "--version"];
  const distance = (name: string): number =>
    diffChars(word.toLowerCase(), name.replace("--", "")).reduce(
      (sum, part) => sum + (part.added || part.removed ? part.count : 0),
      0,
    );
  const [closest = ""] = names.sort((a, b) => distance(a) - distance(b));
  const hint = /^(?:init|setup|upgrade)$/.test(word) ? "domestique" : distance(closest) <= 2 && `domestique ${closest}`;
  if (hint) program.error(`"${word}" is neither a command nor a directory. Did you mean \`${hint}\`?`);
}
