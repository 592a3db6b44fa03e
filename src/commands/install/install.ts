// The main command: install, upgrade or uninstall.

import type { Plan } from "../../installer/plan/plan.ts";
import { report } from "../../installer/report/report.ts";
import type { Request } from "../../installer/request.ts";
import { dryRun, preview, type Run, sync } from "../../installer/sync.ts";
import { globalTarget, projectTarget, type Target } from "../../installer/target.ts";
import { builtInPack, isFolderPack, storedNames } from "../../packs/choose.ts";
import { Exit, type ExitCode, UserError } from "../../platform/errors.ts";
import { frameOf } from "./frame.ts";
import { INSTALL_OPTIONS, type InstallOptions, platformsNamed } from "./options.ts";
import { installAbove, placeName } from "./place.ts";

function checkUsage(folder: string | undefined, options: InstallOptions): void {
  const usage = (message: string): UserError => new UserError(message, Exit.usage);
  const given = (...keys: (keyof InstallOptions)[]): string | undefined =>
    keys.flatMap((key) => (options[key] === undefined ? [] : [INSTALL_OPTIONS[key].flag]))[0];
  if (options.guest && options.noGuest) throw usage("--guest and --no-guest contradict each other. Pass one of them.");
  if (options.purgeBeads && !options.uninstall) throw usage("--purge-beads works only with --uninstall.");
  const notForUninstall = options.uninstall && given("guest", "noGuest", "withBeads", "with", "without");
  if (notForUninstall) {
    throw usage(
      `--uninstall is only combinable with --platform, --global, --purge-beads, --force and the preview options, not ${notForUninstall}.`,
    );
  }
  const notForGlobal = options.global && (folder ?? given("guest", "noGuest", "withBeads", "purgeBeads"));
  if (notForGlobal) throw usage(`--global works on no project, so leave out ${notForGlobal}.`);
}

async function requestOf(options: InstallOptions, target: Target): Promise<Request> {
  const [added, dropped] = [options.with, options.without].map((list) => storedNames(list, target.root));
  if (added?.includes("beads")) throw new UserError("beads is no pack. Pass --with-beads.", Exit.usage);
  for (const name of [...(added ?? []), ...(dropped ?? [])]) if (!isFolderPack(name)) await builtInPack(name);
  const twice = added?.find((name) => dropped?.includes(name));
  if (twice) throw new UserError(`${twice} is in both --with and --without. Leave it out of one.`, Exit.usage);
  const { withBeads, force, uninstall, purgeBeads } = options;
  const guest = options.noGuest ? false : options.guest;
  return {
    platforms: platformsNamed(options.platform),
    guest,
    with: added,
    without: dropped,
    withBeads,
    force,
    uninstall,
    purgeBeads,
  };
}

async function addBeads(target: Target, { goal }: Run, isDry: boolean): Promise<Pick<Plan, "changes" | "warnings">> {
  const { setUpBeads } = await import("../../trackers/beads/init.ts");
  const guest = goal.clients.some(({ mode }) => mode === "guest");
  return setUpBeads({ root: target.root, guest, clients: goal.clients.map(({ id }) => id), dryRun: isDry });
}

export async function install(folder: string | undefined, options: InstallOptions): Promise<ExitCode> {
  checkUsage(folder, options);
  const place = options.global ? undefined : (folder ?? ".");
  const target = place === undefined ? globalTarget() : projectTarget(place);
  const isDry = options.dryRun === true || options.check === true;
  const request = await requestOf(options, target);
  if (request.withBeads) {
    const { changes } = await addBeads(target, await preview(target, request), true);
    request.addingBeads = changes.some(({ action }) => action === "created");
  }
  const above = folder || options.global || options.uninstall ? undefined : installAbove();
  const run = await (isDry ? dryRun : sync)(target, request);
  if (above) {
    const back = isDry ? "" : "`domestique undo` and then ";
    run.plan.warnings.push(
      `This makes a second install, below the one in ${placeName(above)}. If you meant that one, run ${back}\`domestique ${above}\`.`,
    );
  }
  const frame = frameOf(run, target, place);
  try {
    const beads = run.request.withBeads ? await addBeads(target, run, isDry) : undefined;
    run.plan.changes.push(...(beads?.changes ?? []));
    run.plan.warnings.push(...(beads?.warnings ?? []));
  } catch (error) {
    // The install has happened by now, so it is reported even though bd failed.
    if (!options.json) await report(run.plan, { ...frame, closing: [] }, options);
    throw error;
  }
  return report(run.plan, frame, options);
}
