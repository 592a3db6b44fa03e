import { isInstalled, projectTarget } from "../../installer/target.ts";
import { UserError } from "../../platform/errors.ts";
import { realFolder } from "../../platform/files.ts";
import { isTerminal } from "../../platform/output.ts";
import type { InstallOptions } from "./options.ts";

/** Whoever types `dom docs` or `dom test` more likely means a command than an install into that folder. */
export async function confirmSubfolder(word: string, options: InstallOptions): Promise<void> {
  const { dryRun, check, uninstall, json, quiet } = options;
  const mayAsk = !(dryRun || check || uninstall || json || quiet) && (await isTerminal(0)) && (await isTerminal(1));
  const target = mayAsk && realFolder(word) ? projectTarget(word) : undefined;
  if (!target || target.root === target.repository?.top || isInstalled(target)) return;
  const { confirm } = await import("@clack/prompts");
  const message = `"${word}" is no command, but a folder here. Install the workflow into ./${word}?`;
  if ((await confirm({ message, initialValue: false })) !== true)
    throw new UserError("Nothing was changed. `domestique --help` lists the commands.");
}
