// Which tasks earlier invocations have done.
import { changesBetween, collision } from "../git/commits.ts";
import { type GateRecord, isDone, type TaskRecord } from "../records/manifest.ts";
import type { Run } from "../run.ts";
import { dropProgress } from "./progress.ts";
import type { RunTask } from "./task.ts";

/** The parts of today's gate that a landed task has not passed. */
export function missingFromGate(run: Run, { gate }: TaskRecord): GateRecord {
  return {
    checks: run.requiredChecks.filter((check) => !gate?.checks.includes(check)),
    reviewed: run.agents.reviewer !== undefined && !gate?.reviewed,
  };
}

/** Whether the files that a commit changed are, at the tip, as they were at `version`. */
function isUnchangedSince({ repo, branch }: Run, commit: string, version: string): Promise<boolean> {
  return Promise.all([changesBetween(repo, `${commit}^`, commit), changesBetween(repo, version, branch.tip)]).then(
    ([made, since]) => !collision(made, since),
    // Git has collected the commit as garbage.
    () => false,
  );
}

/** Whether its files are on the branch without its commit, as after a squash. A task with no change has no commit. */
async function isInPlace(run: Run, { commit_sha: commit }: TaskRecord): Promise<boolean> {
  return !commit || isUnchangedSince(run, commit, commit);
}

/** Whether its files are as they were before it, as after the user has deleted the branch. */
async function isThrownAway(run: Run, { commit_sha: commit }: TaskRecord): Promise<boolean> {
  return commit !== null && isUnchangedSince(run, commit, `${commit}^`);
}

/**
 * Starts each task's record. One that has landed is done, unless today's gate asks more of it: then it stays pending,
 * with its commit, to be held to the rest.
 */
export async function registerTasks(run: Run, tasks: RunTask[]): Promise<void> {
  const { records, branch } = run;
  const landed = await branch.landed(run.state.origin);
  for (const task of tasks) {
    const record = records.register(task, run.agents.executor);
    const [commit, saved] = [landed.get(task.id), records.saved(task.id)];
    const earlier = saved && (saved.spec_sha ?? task.hash) === task.hash ? saved : undefined;
    const hadLanded = earlier !== undefined && (isDone(earlier) || earlier.commit_sha !== null);
    const isOnBranch = commit !== undefined && (commit.task?.hash === task.hash || hadLanded);
    if (!isOnBranch && !(hadLanded && (await isInPlace(run, earlier)))) {
      // A task that the plan has ticked is done, unless we ticked it for a commit that is gone.
      if (task.isTicked && !(hadLanded && (await isThrownAway(run, earlier))))
        records.add({ ...record, state: "memoized" });
      continue;
    }
    const where = isOnBranch ? { commit_sha: commit.sha, branch: branch.name } : {};
    Object.assign(record, { ...earlier, ...where, spec_sha: task.hash, state: "pending", reason: null });
    // A kill may have come between the commit and its record.
    if (isOnBranch && commit.task?.isReviewed) record.gate = { checks: record.gate?.checks ?? [], reviewed: true };
    if (isOnBranch && commit.sha !== earlier?.commit_sha && !run.dryRun) dropProgress(run, task.id);
    const missing = missingFromGate(run, record);
    if (record.commit_sha && (missing.checks.length > 0 || missing.reviewed)) continue;
    records.update(record, { state: "memoized" });
    if (!run.dryRun) dropProgress(run, task.id);
  }
}
