import { existsSync, realpathSync } from "node:fs";
import { CLIENT_IDS } from "../../clients/client.ts";
import type { Request } from "../../install/request.ts";
import { preview } from "../../install/sync.ts";
import { hasConflict, hasEffect } from "../../plan/plan.ts";
import { stateFolder } from "../../plan/state.ts";
import { printable } from "../../report/summary.ts";
import { Exit, type ExitCode, errorMessage, UserError } from "../../system/errors.ts";
import { print, printError, warn } from "../../system/output.ts";
import { findCandidate } from "../../update/find.ts";
import { isUnsettled } from "../../workspace/journal.ts";
import { globalTarget, isHome, projectTarget } from "../../workspace/target.ts";
import { install } from "../install.ts";
import { platformsNamed } from "../install-options.ts";
import type { UpdateOptions } from "./options.ts";

/** Updates the binary, then each folder. */
export async function update(folders: string[], options: UpdateOptions): Promise<number> {
  const request = requestOf(options);
  const candidate = options.keepBinary ? undefined : await findCandidate(options);
  const handedOver = candidate && (await (await import("./replace.ts")).handOver(candidate, folders, options));
  if (handedOver !== undefined) return handedOver;

  const exitCodes: ExitCode[] = [];
  const places = options.global ? [undefined, ...folders] : folders.length > 0 ? folders : ["."];
  for (const folder of places) {
    const exitCode = await updatePlace(folder, request, options).catch((error: unknown) => {
      printError(`Error: could not update ${nameOf(folder)}: ${errorMessage(error)}`);
      return Exit.failed;
    });
    exitCodes.push(exitCode);
  }
  return exitCodes.includes(Exit.failed) ? Exit.failed : Math.max(...exitCodes);
}

/** Wrong usage is found here, before the binary is touched. */
function requestOf({ platform, guest, noGuest, force }: UpdateOptions): Request {
  if (guest && noGuest) throw new UserError("Pass either --guest or --no-guest, not both.", Exit.usage);
  return { platforms: platformsNamed(platform), guest: noGuest ? false : guest, force };
}

function nameOf(folder: string | undefined): string {
  return folder ?? "the global install";
}

/** Previews and then applies this binary's templates to a folder, or with none to the global install. */
async function updatePlace(folder: string | undefined, request: Request, options: UpdateOptions): Promise<ExitCode> {
  const global = folder === undefined;
  const say = (text: string): ExitCode => {
    if (!options.quiet) print(text);
    return Exit.done;
  };
  // Cron starts in the home directory, where any state belongs to the global install.
  if (!global && !request.platforms && existsSync(folder) && isHome(realpathSync.native(folder))) {
    return say("The home directory is no project. Name one, or pass --global.");
  }
  const target = global ? globalTarget() : projectTarget(folder);
  if (!request.platforms && !CLIENT_IDS.some((client) => existsSync(target.absolute(stateFolder(client))))) {
    return say(`Nothing is installed in ${folder ?? "your user folders"}. To install, pass --platform.`);
  }
  // A run that was cut short has to be finished before a plan means anything.
  const unsettled = isUnsettled(target);
  if (!unsettled) {
    const { plan } = await preview(target, request);
    if (!hasEffect(plan) && !hasConflict(plan)) {
      if (!options.quiet) for (const warning of plan.warnings) warn(printable(warning));
      return say(`Up to date: ${nameOf(folder)}`);
    }
  }

  const run = global ? { ...options, guest: undefined, noGuest: undefined } : { ...options, global: false };
  if (options.dryRun || options.quiet || unsettled) return install(folder, run);
  print("--- Preview (dry run) ---");
  await install(folder, { ...run, dryRun: true });
  print("--- Applying ---");
  return install(folder, { ...run, diff: false });
}
