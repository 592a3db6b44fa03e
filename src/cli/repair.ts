// The commands that settle a conflict, and take a run back.
import { existsSync, realpathSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { CLIENTS } from "../clients/index.ts";
import { dryRun, preview, sync } from "../install/sync.ts";
import { undo } from "../install/undo.ts";
import { type ReportOptions, report } from "../report/run.ts";
import { Exit, type ExitCode, UserError } from "../system/errors.ts";
import { ancestors } from "../system/repository.ts";
import { hasInstall } from "../workspace/locate.ts";
import { globalTarget, isHome, projectTarget, type Target } from "../workspace/target.ts";

/** The install that a file belongs to, and its path there. */
function locateFile(typed: string): { target: Target; path: string } {
  const file = resolve(typed.replace(/\.new$/, ""));
  if (!existsSync(file)) throw new UserError(`${typed} does not exist. Name the file that is listed as conflicted.`);
  // Going up by name finds the install even if the file's folder is a link to somewhere else.
  const owner = ancestors(dirname(file)).find((folder) => hasInstall(folder) && !isHome(realpathSync.native(folder)));
  if (owner) return { target: projectTarget(owner), path: relative(owner, file) };

  const target = globalTarget();
  const folder = Object.values(CLIENTS).find((client) => file.startsWith(`${target.absolute(client.folder)}/`))?.folder;
  return { target, path: folder ? join(folder, relative(target.absolute(folder), file)) : relative(target.root, file) };
}

export async function resolveConflict(
  file: string,
  options: ReportOptions & { ours?: boolean; theirs?: boolean },
): Promise<ExitCode> {
  if (options.ours === options.theirs)
    throw new UserError("Pass either --ours (your edits) or --theirs (the new template).", Exit.usage);
  const { target, path } = locateFile(file);
  const { plan: before } = await preview(target, {});
  const real = (other: string): string | undefined =>
    existsSync(target.absolute(other)) ? realpathSync.native(target.absolute(other)) : undefined;
  if (!before.changes.some((change) => change.action === "conflicted" && real(change.path) === real(path))) {
    throw new UserError(`${file} has no conflict to resolve. \`domestique status\` lists the files that have one.`);
  }
  const side = options.ours ? "ours" : "theirs";
  const { plan } = await (options.dryRun ? dryRun : sync)(target, { resolve: { path, side } });
  const changes = plan.changes.filter(({ action }) => action !== "skipped");
  const exitCode = await report(
    { ...plan, changes },
    { opening: [`domestique: resolving ${path} with --${side}`], closing: ["Done."] },
    options,
  );
  // Another file's conflict is listed, but this command has done its job.
  return changes.some((change) => change.action === "conflicted" && real(change.path) === real(path))
    ? exitCode
    : Exit.done;
}

export async function undoLastRun(
  folder: string | undefined,
  options: ReportOptions & { global?: boolean },
): Promise<ExitCode> {
  const place = options.global ? "your user folders" : (folder ?? ".");
  const plan = await undo(options.global ? globalTarget() : projectTarget(place), options.dryRun === true);
  if (!plan)
    throw new UserError(
      `There is nothing to undo in ${place}. Only the last run that changed something can be undone, once.`,
    );
  return report(plan, { opening: [`domestique: undoing the last run in ${place}`], closing: ["Done."] }, options);
}
