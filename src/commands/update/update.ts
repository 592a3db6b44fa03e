import { existsSync, realpathSync } from "node:fs";
import { operationInProgress } from "../../git/repository.ts";
import { isUnsettled } from "../../installer/apply/write-ahead.ts";
import { hasConflict, hasEffect } from "../../installer/plan/plan.ts";
import { preview } from "../../installer/preview.ts";
import { planDocument } from "../../installer/report/report.ts";
import type { InstallRequest } from "../../installer/request.ts";
import { dryRun, sync, unfinishedUninstall } from "../../installer/sync.ts";
import { globalTarget, isInstalled, projectTarget } from "../../installer/target.ts";
import { Exit, type ExitCode, errorMessage, UserError } from "../../platform/errors.ts";
import { isHome } from "../../platform/folders.ts";
import { print, printable, printError, printJson, warn } from "../../platform/output.ts";
import { VERSION } from "../../platform/version.ts";
import { install } from "../install/install.ts";
import { platformsNamed } from "../install/options.ts";
import { lookUpPacks } from "../install/packs.ts";
import { placeName, pointerUp } from "../install/place.ts";
import { isHeld, setHold } from "./hold.ts";
import type { UpdateOptions } from "./options.ts";
import { findCandidate } from "./release/find.ts";

/** How one place fared. Under `--json` it has the plan too. */
interface PlaceResult {
  exitCode: ExitCode;
  note?: string;
  error?: string;
}

/** Updates the binary, then each folder. */
export async function update(folders: string[], options: UpdateOptions): Promise<number> {
  const request = requestOf(options);
  const quiet = options.quiet || options.json;
  if (options.hold !== undefined && !options.dryRun) setHold(options.hold);
  const held = options.hold ?? isHeld();
  if (held && !quiet) print(`domestique ${VERSION} is held. To take newer ones again, pass --no-hold.`);
  const candidate = options.keepBinary || held ? undefined : await findCandidate({ source: options.source, quiet });
  const handedOver = candidate && (await (await import("./replace.ts")).handOver(candidate, folders, options));
  if (handedOver !== undefined) return handedOver;

  const installs: (PlaceResult & { folder: string | null })[] = [];
  const places = options.global ? [undefined, ...folders] : folders.length > 0 ? folders : ["."];
  for (const folder of places) {
    const outcome = await updatePlace(folder, request, options).catch((error: unknown) => {
      printError(`Error: could not update ${placeName(folder)}: ${errorMessage(error)}`);
      return { error: errorMessage(error), exitCode: Exit.failed };
    });
    installs.push({ folder: folder ?? null, ...outcome });
  }
  const exitCodes = installs.map(({ exitCode }) => exitCode);
  const exitCode = exitCodes.includes(Exit.failed) ? Exit.failed : Math.max(...exitCodes);
  if (options.json) printJson({ version: VERSION, installs, exitCode });
  return exitCode;
}

/** Wrong usage is found here, before the binary is touched. */
function requestOf({ platform, guest, noGuest, force }: UpdateOptions): InstallRequest {
  if (guest && noGuest) throw new UserError("Pass either --guest or --no-guest, not both.", Exit.usage);
  return { platforms: platformsNamed(platform), guest: noGuest ? false : guest, force };
}

/** Previews and then applies this binary's templates to a folder, or with none to the global install. */
async function updatePlace(
  folder: string | undefined,
  request: InstallRequest,
  options: UpdateOptions,
): Promise<PlaceResult> {
  const global = folder === undefined;
  const say = (note: string): PlaceResult => {
    if (!options.quiet && !options.json) print(note);
    return { note, exitCode: Exit.done };
  };
  // Cron starts in the home directory, where any state belongs to the global install.
  if (!global && !request.platforms && existsSync(folder) && isHome(realpathSync.native(folder))) {
    return say("The home directory is no project. Name one, or pass --global.");
  }
  const target = global ? globalTarget() : projectTarget(folder);
  if (unfinishedUninstall(target)) {
    throw new UserError(
      "An uninstall was cut short there. Finish it with `domestique uninstall`, or take it back with `domestique undo`.",
    );
  }
  const operation = target.repository && operationInProgress(target.repository);
  if (operation && !options.dryRun) {
    const note = `${placeName(folder)} is in the middle of a ${operation}, so it was not updated.`;
    if (!options.json) warn(note);
    return { note, exitCode: Exit.done };
  }
  if (!request.platforms && !isInstalled(target)) {
    const pointer = global ? "" : pointerUp(folder, (root) => `update ${root}`);
    return say(`Nothing is installed in ${placeName(folder)}. To install, pass --platform.${pointer}`);
  }
  const run = { ...options, global, fetch: true, ...(global ? { guest: undefined, noGuest: undefined } : {}) };
  const packs = await lookUpPacks(target, { fetch: true, dryRun: true });
  if (options.json) {
    const { plan } = await (options.dryRun ? dryRun : sync)(target, { ...requestOf(run), ...packs });
    return planDocument(plan, options);
  }
  // A run that was cut short has to be finished before a plan means anything.
  const unsettled = isUnsettled(target);
  if (!unsettled) {
    const { plan } = await preview(target, { ...request, ...packs });
    if (!hasEffect(plan) && !hasConflict(plan) && !plan.isFromLaterRelease) {
      if (!options.quiet) for (const warning of plan.warnings) warn(printable(warning));
      if (!options.quiet) for (const note of plan.notes ?? []) print(printable(note));
      return say(`Up to date: ${global ? "the global install" : folder}`);
    }
  }

  const folders = folder === undefined ? [] : [folder];
  if (options.dryRun || options.quiet || unsettled) return { exitCode: await install(folders, run) };
  print("--- Preview (dry run) ---");
  await install(folders, { ...run, dryRun: true });
  print("--- Applying ---");
  return { exitCode: await install(folders, { ...run, diff: false }) };
}
