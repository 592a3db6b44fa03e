import { gitAsync } from "../../git/run.ts";
import { isPerTask } from "../../project/stacks/commands.ts";
import type { AttemptFailure } from "../gate/task.ts";
import { commitOf } from "../git/commits.ts";
import type { Run } from "../run.ts";
import type { ReviewStep } from "../task/review.ts";
import { buildCandidate, checkCandidate, diagnose } from "./candidate.ts";
import { missingFromGate } from "./done.ts";
import { contextOf, placeOf, type RunningTask, resultOf, type StepFailure } from "./running-task.ts";

/** A reviewer that gives no verdict is asked again, unless this is the task's second review or it may not be retried. */
async function askReviewer(
  running: RunningTask,
  change: Pick<ReviewStep, "start" | "commit" | "concerns" | "checks">,
): Promise<AttemptFailure | undefined> {
  const { run, task, record, progress, reviewer, slot } = running;
  const { reviewed } = progress;
  const earlier = reviewed && { ...reviewed, commit: await commitOf(run.repo, change.start, reviewed.changes) };
  await slot.hold();
  const mayAskAgain = !task.noRetry && !reviewed;
  for (let ask = 1; ; ask++) {
    run.records.update(record, { state: "running" }, "reviewing");
    const request = { at: placeOf(running), task, context: contextOf(running), reviewer, earlier, ...change };
    const { verdict, findings, failure } = await run.runner.review(request);
    if (failure?.kind === "tampering") throw run.control.end("stopped", failure.reason);
    if (failure?.kind === "no-verdict" && mayAskAgain && ask === 1) continue;
    // Asking again used up the second of its two reviews, so the task gets no fix pass.
    if (failure?.kind === "review" && ask === 2) progress.failures++;
    if (verdict) record.verdicts.push(verdict);
    if (verdict && !failure) record.follow_ups = [...new Set([...record.follow_ups, ...verdict.risks])];
    if (findings) progress.reviewed = { changes: progress.changes, findings };
    return failure;
  }
}

/** The checks come first, on the branch as it stands, since they cost no model call. */
export async function review(running: RunningTask): Promise<StepFailure | undefined> {
  const { run, record, progress } = running;
  run.records.update(record, { state: "running", reason: null }, "checking");
  const candidate = await buildCandidate(running, run.branch.tip);
  if (candidate.conflicts.length > 0) return diagnose(running, candidate);
  const { failure: refusal, concerns, checks } = await checkCandidate(running, candidate);
  if (refusal) return diagnose(running, { ...candidate, failure: refusal });
  const failure = await askReviewer(running, {
    start: progress.start,
    commit: await resultOf(running),
    concerns,
    checks,
  });
  progress.isApproved = !failure && running.reviewer !== undefined;
  return failure;
}

/**
 * Whether a task is excused a check that also fails on its parent commit. It is not if the check is about one task, or
 * is one that the user gave and that was red at the start: those fail on every parent.
 */
function mayBeInherited({ baseline, tolerated }: Run, { result }: AttemptFailure): boolean {
  const command = result?.command ?? "";
  const isGoal = command === baseline?.red?.command && !tolerated.includes(command);
  return !isGoal && !isPerTask({ command });
}

/** Holds a task that landed under a weaker gate to the rest of today's. */
export async function recheck(running: RunningTask, commit: string): Promise<AttemptFailure | undefined> {
  const { run, task, record } = running;
  const missing = missingFromGate(run, record);
  run.records.update(record, { state: "running" }, "checking again, as it landed under a weaker gate");
  const failureAt = (it: string, name: string): Promise<AttemptFailure | undefined> =>
    run.checkCommit(it, run.place(`tasks/${task.id}/again-${name}-`, task.id), []);

  const atTip = missing.checks.length > 0 ? await failureAt(run.branch.tip, "branch") : undefined;
  const own = atTip && (await failureAt(commit, "commit"));
  const wasBrokenAlready = own && mayBeInherited(run, own) && (await failureAt(`${commit}^`, "parent"));
  if (own && !wasBrokenAlready) return atTip;
  if (missing.reviewed) {
    const start = (await gitAsync(run.repo.top, ["rev-parse", `${commit}^`])).trim();
    const failure = await askReviewer(running, { start, commit, concerns: [], checks: [] });
    if (failure) return failure;
  }
  const checks = atTip ? (record.gate?.checks ?? []) : run.requiredChecks;
  const gate = { checks, reviewed: missing.reviewed || record.gate?.reviewed === true };
  run.records.update(record, { state: "memoized", gate });
  return undefined;
}
