// The main command: install, upgrade or uninstall.
import { isGuest } from "../../installer/mode/mode.ts";
import type { InstallPlan } from "../../installer/plan/plan.ts";
import type { InstallRun } from "../../installer/preview.ts";
import { report } from "../../installer/report/report.ts";
import type { InstallRequest } from "../../installer/request.ts";
import { dryRun, sync } from "../../installer/sync.ts";
import { globalTarget, projectTarget, type Target } from "../../installer/target.ts";
import { setUpRequest } from "../../installer/wanted/goal.ts";
import { Exit, type ExitCode, UserError } from "../../platform/errors.ts";
import { DATABASE_TRACKER } from "../../trackers/index.ts";
import { frameOf } from "./frame.ts";
import { INSTALL_OPTIONS, type InstallOptions, platformsNamed } from "./options.ts";
import { lookUpPacks, type PackOptions } from "./packs.ts";
import { installAbove, isInstalledPath, locateFiles, placeName } from "./place.ts";

const usage = (message: string): UserError => new UserError(message, Exit.usage);

function checkUsage(folders: string[], files: string[], options: InstallOptions): void {
  const given = (...keys: (keyof InstallOptions)[]): string | undefined =>
    keys.flatMap((key) => (options[key] === undefined ? [] : [INSTALL_OPTIONS[key].flag]))[0];
  if (options.guest && options.noGuest) throw usage("--guest and --no-guest contradict each other. Pass one of them.");
  if (options.purgeBeads && !options.uninstall) throw usage("--purge-beads works only with --uninstall.");
  const notForUninstall =
    options.uninstall && (given("guest", "noGuest", "withBeads", "with", "without", "allow", "downgrade") ?? files[0]);
  if (notForUninstall) {
    throw usage(
      `--uninstall is only combinable with --platform, --global, --purge-beads, --force and the preview options, not ${notForUninstall}.`,
    );
  }
  const notForGlobal = options.global && (folders[0] ?? given("guest", "noGuest", "withBeads", "purgeBeads"));
  if (notForGlobal) throw usage(`--global works on no project, so leave out ${notForGlobal}.`);
  if (folders.length > 1 && !options.check) throw usage("Name one folder. Only --check and status take several.");
}

async function requestOf(options: InstallOptions, target: Target, forcePaths: string[] = []): Promise<InstallRequest> {
  const platforms = platformsNamed(options.platform);
  return {
    platforms,
    guest: options.noGuest ? false : options.guest,
    ...(await lookUpPacks(target, options)),
    setUpTracker: options.withBeads,
    force: forcePaths.length > 0 ? undefined : options.force,
    forcePaths: forcePaths.length > 0 ? forcePaths : undefined,
    downgrade: options.downgrade,
    uninstall: options.uninstall,
    purgeTracker: options.purgeBeads,
  };
}

/** With no folder named, a run below an install must not start a second one by accident. */
function defaultFolder(options: InstallOptions): string {
  const above = options.uninstall ? undefined : installAbove(projectTarget("."));
  if (!above) return ".";
  // A guest install is the whole clone's, so any folder below it stands for it.
  if (above.clients.some(isGuest)) return above.path;
  throw usage(
    `This folder is inside the install in ${placeName(above.path)}. Nothing was changed. ` +
      `Run \`domestique ${above.path}\` for that one, or \`domestique .\` to make a second install here.`,
  );
}

/** The target, what to call it, and the paths in it that `--force` names. */
function locate(
  folder: string | undefined,
  files: string[],
  options: InstallOptions,
): { target: Target; place?: string; forcePaths: string[] } {
  const named = options.global ? globalTarget() : folder === undefined ? undefined : projectTarget(folder);
  if (files.length === 0) {
    const place = options.global ? undefined : (folder ?? defaultFolder(options));
    return { target: named ?? projectTarget(place ?? "."), place, forcePaths: [] };
  }
  const { target, paths } = locateFiles(files, named);
  return {
    target,
    place: target.global ? undefined : (folder ?? target.root),
    forcePaths: paths,
  };
}

/** The tracker's own program runs after the plan is carried out. Its report is shown as part of the plan's. */
async function withTrackerSetUp({ plan, goal }: InstallRun, target: Target, isDry: boolean): Promise<InstallPlan> {
  const { changes = [], warnings = [] } =
    (await DATABASE_TRACKER.setUp?.(setUpRequest(target, goal.clients, isDry))) ?? {};
  return { ...plan, changes: [...plan.changes, ...changes], warnings: [...plan.warnings, ...warnings] };
}

/** `paths` are the project's folder and, with `--force`, the files to reset. */
export async function install(paths: string[], options: InstallOptions & PackOptions): Promise<ExitCode> {
  const files = options.force ? paths.filter(isInstalledPath) : [];
  const folders = paths.filter((path) => !files.includes(path));
  checkUsage(folders, files, options);
  if (folders.length > 1)
    return (await import("./check-many.ts")).checkMany(folders, options, (target) => requestOf(options, target));

  const { target, place, forcePaths } = locate(folders[0], files, options);
  const isDry = options.dryRun === true || options.check === true;
  const run = await (isDry ? dryRun : sync)(target, await requestOf(options, target, forcePaths));
  const frame = await frameOf(run, target, place);
  if (!run.request.setUpTracker) return report(run.plan, frame, options);
  const plan = await withTrackerSetUp(run, target, isDry).catch(async (error) => {
    // The install has happened by now, so it is reported even though the tracker failed.
    if (!options.json) await report(run.plan, { ...frame, closing: [] }, options);
    throw error;
  });
  return report(plan, frame, options);
}
