// Read, plan, apply: the one path that every install, upgrade and uninstall takes.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { currentBranch, type Repository } from "../git/repository.ts";
import { git } from "../git/run.ts";
import { UserError } from "../platform/errors.ts";
import { savingFolder } from "../state/folders.ts";
import { contentAt } from "./apply/apply.ts";
import { nextRecordStem } from "./apply/history.ts";
import { preflight } from "./apply/preflight.ts";
import type { RunRecord } from "./apply/record.ts";
import {
  commit,
  interruptedRun,
  isUnsettled,
  lastSettled,
  resume,
  rollBack,
  wasTakenBack,
  withLock,
} from "./apply/write-ahead.ts";
import { isGuest } from "./mode/mode.ts";
import { hasEffect, type InstallPlan, planOf, type Write } from "./plan/plan.ts";
import { type InstallRun, preview } from "./preview.ts";
import type { InstallRequest } from "./request.ts";
import type { Target } from "./target.ts";

export async function dryRun(target: Target, request: InstallRequest): Promise<InstallRun> {
  const interrupted = interruptedRun<InstallRequest>(target);
  if (interrupted) {
    const plan = planOf(interrupted.writes);
    plan.warnings.push("The last run was cut short. This is its plan, which the next real run finishes first.");
    return { ...(await preview(target, interrupted.intent ?? request)), plan };
  }
  const run = await preview(target, request);
  preflight(run.plan.writes, { permissions: false });
  return run;
}

/** An uninstall that was cut short, unless the user has since put files back, and so no longer wants it. */
export function unfinishedUninstall(target: Target): boolean {
  const record = interruptedRun<InstallRequest>(target);
  return record?.intent?.uninstall === true && !wasTakenBack(target, record);
}

/** Finishes a run that was cut short, and returns its record. An uninstall that is no longer wanted is taken back. */
function settleInterrupted(target: Target): RunRecord<InstallRequest> | undefined {
  const record = interruptedRun<InstallRequest>(target);
  if (!record?.intent?.uninstall || unfinishedUninstall(target)) return resume(target);
  rollBack(target, record);
  return undefined;
}

/**
 * Brings the target to what the request asks for. A run with nothing to do takes no lock and writes nothing.
 * `earlier` are writes that led to this run, which an undo takes back with it.
 */
export async function sync(target: Target, request: InstallRequest, earlier: Write[] = []): Promise<InstallRun> {
  const run = await planAndApply(target, request, earlier);
  await saveHiddenFiles(target, run.plan, run.goal.clients.some(isGuest));
  return run;
}

/** Starts, goes on with or ends the saving of a guest's files, as the run or undo with this plan requires. */
export async function saveHiddenFiles(target: Target, plan: InstallPlan, mayBeGuest: boolean): Promise<void> {
  const { repository } = target;
  if (!repository || !(mayBeGuest || (hasEffect(plan) && existsSync(savingFolder(repository))))) return;
  await (await import("./guest/saving.ts")).keepSaving(target, repository, plan);
}

async function planAndApply(target: Target, request: InstallRequest, earlier: Write[]): Promise<InstallRun> {
  const settledAt = lastSettled(target);
  const wasAlone = (): boolean => !isUnsettled(target) && lastSettled(target) === settledAt;
  const early = isUnsettled(target)
    ? undefined
    : await preview(target, request).catch((error) => {
        // Another run may have been halfway through what this one read.
        if (wasAlone()) throw error;
      });
  if (early && !hasEffect(early.plan) && wasAlone()) return early;

  return withLock(target, async () => {
    const interrupted = settleInterrupted(target);
    const isBare = Object.values(request).every((value) => value === undefined);
    const { uninstall, platforms, setUpTracker } = (isBare && interrupted?.intent) || {};
    const meant = isBare && interrupted ? { uninstall, platforms, setUpTracker } : request;
    if (isBare && interrupted && !interrupted.intent)
      throw new UserError("Finished an undo that was cut short. Run this again to install.");
    // The plan still stands if no run has ended since, and no other work tree has changed the exclude file.
    const stands =
      early &&
      !interrupted &&
      lastSettled(target) === settledAt &&
      early.plan.writes.every((write) => !write.local || contentAt(write.real) === write.before);
    const run = stands ? early : await preview(target, meant);
    if (interrupted) run.plan.warnings.unshift("The last run was cut short, and is now finished.");
    if (hasEffect(run.plan)) carryOut(target, run, earlier);
    return run;
  });
}

/** What the list of runs shows of this one. Credentials in a URL are left out. */
export function describeRun({ repository }: Target): Pick<RunRecord, "time" | "args" | "branch"> {
  const args = process.argv.slice(2).map((arg) => arg.replace(/(?<=\/\/)[^/\s]*@|\?[^#,\s]*/g, ""));
  return { time: new Date().toISOString(), args, branch: branchOf(repository) };
}

/** Only git can read a reftable. */
export function branchOf(repository: Repository | undefined): string | undefined {
  if (!repository || !existsSync(join(repository.commonDir, "reftable")))
    return repository && currentBranch(repository);
  return git(repository.top, ["branch", "--show-current"]).trim() || undefined;
}

function carryOut(target: Target, { plan, request, goal }: InstallRun, earlier: Write[]): void {
  const changedMeanwhile = commit(target, {
    ...describeRun(target),
    // All that a later run needs of the request. The rest may hold a URL with a credential.
    intent: {
      uninstall: request.uninstall,
      platforms: request.platforms,
      guest: request.guest,
      setUpTracker: request.setUpTracker,
    },
    guest: goal.clients.every((client) => isGuest(client) || client.ownedByTeam),
    writes: [...earlier, ...plan.writes],
    folders: preflight(plan.writes, { permissions: true }),
    prune: plan.prune.map(target.absolute),
    move:
      plan.purge === undefined
        ? undefined
        : { from: target.absolute(plan.purge), to: `${nextRecordStem(target)}.removed` },
  });
  if (changedMeanwhile.length > 0) {
    throw new UserError(
      `${changedMeanwhile.join(", ")} changed while domestique ran, and was left alone. Run this again to merge it.`,
    );
  }
}
