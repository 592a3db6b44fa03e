import { gitAsync } from "../../git/run.ts";
import { isPerTask } from "../../project/stacks/commands.ts";
import type { AttemptFailure } from "../gate/task.ts";
import { commitOf } from "../git/commits.ts";
import type { Run } from "../run.ts";
import type { ReviewStep } from "../task/runner.ts";
import { buildCandidate, checkCandidate, diagnose } from "./candidate.ts";
import { missingFromGate } from "./done.ts";
import { contextOf, placeOf, type RunningTask, resultOf, type StepFailure } from "./running-task.ts";

/** One who gives no verdict is asked again, unless this is the task's second review or it may not be retried. */
async function askReviewer(
  flight: RunningTask,
  change: Pick<ReviewStep, "start" | "commit" | "concerns" | "checks">,
): Promise<AttemptFailure | undefined> {
  const { run, task, record, progress, reviewer, slot } = flight;
  const { reviewed } = progress;
  const earlier = reviewed && { ...reviewed, commit: await commitOf(run.repo, change.start, reviewed.changes) };
  await slot.hold();
  const mayAskAgain = !task.noRetry && !reviewed;
  for (let ask = 1; ; ask++) {
    run.records.update(record, { state: "running" }, "reviewing");
    const request = { at: placeOf(flight), task, context: contextOf(flight), reviewer, earlier, ...change };
    const { verdict, findings, failure } = await run.runner.review(request);
    if (failure?.kind === "tampering") throw run.control.end("stopped", failure.reason);
    if (failure?.kind === "no-verdict" && mayAskAgain && ask === 1) continue;
    // A task has two reviews, so none is left for a fix.
    if (failure?.kind === "review" && ask === 2) progress.failures++;
    if (verdict) record.verdicts.push(verdict);
    if (verdict && !failure) record.follow_ups = [...new Set([...record.follow_ups, ...verdict.risks])];
    if (findings) progress.reviewed = { changes: progress.changes, findings };
    return failure;
  }
}

/** The checks come first, on the branch as it stands, since they cost no model call. */
export async function review(flight: RunningTask): Promise<StepFailure | undefined> {
  const { run, record, progress } = flight;
  run.records.update(record, { state: "running", reason: null }, "checking");
  const candidate = await buildCandidate(flight, run.branch.tip);
  if (candidate.conflicts.length > 0) return diagnose(flight, candidate);
  const { failure: refusal, concerns, checks } = await checkCandidate(flight, candidate);
  if (refusal) return diagnose(flight, { ...candidate, failure: refusal });
  const failure = await askReviewer(flight, {
    start: progress.start,
    commit: await resultOf(flight),
    concerns,
    checks,
  });
  progress.isApproved = !failure && flight.reviewer !== undefined;
  return failure;
}

/** A check that is about one task, or that the user set as the goal, fails before every task, which excuses none. */
function mayBeInherited({ baseline, tolerated }: Run, { result }: AttemptFailure): boolean {
  const command = result?.command ?? "";
  const isGoal = command === baseline?.red?.command && !tolerated.includes(command);
  return !isGoal && !isPerTask({ command });
}

/** Holds a task that landed under a weaker gate to the rest of today's. */
export async function recheck(flight: RunningTask, commit: string): Promise<AttemptFailure | undefined> {
  const { run, task, record } = flight;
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
    const failure = await askReviewer(flight, { start, commit, concerns: [], checks: [] });
    if (failure) return failure;
  }
  const checks = atTip ? (record.gate?.checks ?? []) : run.checks;
  const gate = { checks, reviewed: missing.reviewed || record.gate?.reviewed === true };
  run.records.update(record, { state: "memoized", gate });
  return undefined;
}
