// Read, plan, apply: the one path that every install, upgrade and uninstall takes.

import { UserError } from "../platform/errors.ts";
import { contentAt } from "./apply/apply.ts";
import { preflight } from "./apply/preflight.ts";
import { commit, interruptedRun, isUnsettled, lastSettled, purgedPath, resume, withLock } from "./apply/write-ahead.ts";
import { planBeadsRemoval, refuseExposure, refuseRollback } from "./checks.ts";
import { diskView } from "./disk-view.ts";
import { adviceOn } from "./instructions/advice.ts";
import { Draft } from "./plan/draft.ts";
import type { Goal } from "./plan/goal.ts";
import { hasEffect, type Plan, planOf } from "./plan/plan.ts";
import { planGoal } from "./plan/planner.ts";
import type { View } from "./plan/view.ts";
import type { Request } from "./request.ts";
import type { Target } from "./target.ts";
import { goalOf } from "./wanted/goal.ts";
import { planGitHooks } from "./wanted/hooks.ts";

export interface Run {
  request: Request;
  goal: Goal;
  plan: Plan;
}

/** Local time as YYYYMMDDHHMMSS, for the names of backups. */
function timestamp(): string {
  const now = new Date();
  const parts = [now.getMonth() + 1, now.getDate(), now.getHours(), now.getMinutes(), now.getSeconds()];
  return now.getFullYear() + parts.map((part) => String(part).padStart(2, "0")).join("");
}

async function planWith(view: View, target: Target, request: Request): Promise<Run> {
  const draft = new Draft(view, timestamp);
  const goal = await goalOf(view, target, request, draft.warnings);
  await planGitHooks(draft, goal, target);
  const plan = await planGoal(draft, goal);
  planBeadsRemoval(plan, draft, goal, request);
  plan.warnings = [...new Set([...plan.warnings, ...(await adviceOn(draft, goal, target, request))])];
  return { request, goal, plan };
}

/** Plans a request without writing anything. */
export async function preview(target: Target, request: Request): Promise<Run> {
  const view = diskView(target);
  // Starting git would double the time of a run that has nothing to do, so first see whether its answers can matter.
  let asked = false;
  const isTracked = (): boolean => {
    asked = true;
    return false;
  };
  const guess = await planWith({ ...view, isTracked }, target, request).catch((error) => {
    if (!asked) throw error;
  });
  const quiet = guess && !hasEffect(guess.plan) && guess.plan.changes.every(({ action }) => action === "skipped");
  const run = guess && (quiet || !asked) ? guess : await planWith(view, target, request);
  refuseRollback(run.plan, run.goal);
  refuseExposure(run.plan, target);
  return run;
}

export async function dryRun(target: Target, request: Request): Promise<Run> {
  const interrupted = interruptedRun<Request>(target);
  if (interrupted) {
    const plan = planOf(interrupted.writes);
    plan.warnings.push("The last run was cut short. This is its plan, which the next real run finishes first.");
    return { ...(await preview(target, interrupted.intent ?? request)), plan };
  }
  const run = await preview(target, request);
  preflight(run.plan.writes, { permissions: false });
  return run;
}

/** Brings the target to what the request asks for. A run with nothing to do takes no lock and writes nothing. */
export async function sync(target: Target, request: Request): Promise<Run> {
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
    const interrupted = resume<Request>(target);
    const isBare = Object.values(request).every((value) => value === undefined);
    const { uninstall, platforms, withBeads } = (isBare && interrupted?.intent) || {};
    const meant = isBare && interrupted ? { uninstall, platforms, withBeads } : request;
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
    if (hasEffect(run.plan)) carryOut(target, run);
    return run;
  });
}

function carryOut(target: Target, { plan, request, goal }: Run): void {
  const overtaken = commit(target, {
    intent: request,
    guest: goal.clients.every(({ mode, fate }) => mode === "guest" || fate === "visit"),
    writes: plan.writes,
    folders: preflight(plan.writes, { permissions: true }),
    prune: plan.prune.map(target.absolute),
    move: plan.purge === undefined ? undefined : { from: target.absolute(plan.purge), to: purgedPath(target) },
  });
  if (overtaken.length > 0) {
    throw new UserError(
      `${overtaken.join(", ")} changed while domestique ran, and was left alone. Run this again to merge it.`,
    );
  }
}
