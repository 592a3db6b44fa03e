// `domestique resolve`: settles a conflict.

import { diskView } from "../../installer/disk-view.ts";
import type { Action, InstallPlan } from "../../installer/plan/plan.ts";
import { preview } from "../../installer/preview.ts";
import { type ReportOptions, report } from "../../installer/report/report.ts";
import type { InstallRequest } from "../../installer/request.ts";
import { dryRun, sync } from "../../installer/sync.ts";
import { isInstalled } from "../../installer/target.ts";
import { Exit, type ExitCode, UserError } from "../../platform/errors.ts";
import { locateFile } from "./place.ts";

export async function resolveConflict(
  file: string,
  options: ReportOptions & { ours?: boolean; theirs?: boolean },
): Promise<ExitCode> {
  if (options.ours === options.theirs)
    throw new UserError("Pass either --ours (your edits) or --theirs (the new template).", Exit.usage);
  const { target, path } = locateFile(file.replace(/\.new$/, ""));
  const request: InstallRequest = { resolve: { path, side: options.ours ? "ours" : "theirs" } };
  const view = diskView(target);
  const actionOn = ({ changes }: InstallPlan): Action[] =>
    changes.filter((change) => view.stat(change.path).real === view.stat(path).real).map(({ action }) => action);
  const planned = isInstalled(target) ? actionOn((await preview(target, request)).plan) : [];
  if (!planned.some((action) => action === "merged" || action === "updated" || action === "conflicted")) {
    throw new UserError(`${file} has no conflict to resolve. \`domestique status\` lists the files that have one.`);
  }
  const { plan } = await (options.dryRun ? dryRun : sync)(target, request);
  const changes = plan.changes.filter(({ action }) => action !== "skipped");
  const exitCode = await report(
    { ...plan, changes },
    { opening: [`domestique: resolving ${path} with --${request.resolve?.side}`], closing: ["Done."] },
    options,
  );
  // Another file's conflict is listed, but this command has done its job.
  return actionOn(plan).includes("conflicted") ? exitCode : Exit.done;
}
