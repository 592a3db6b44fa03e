import type { AttemptFailure } from "../gate/task.ts";
import { buildCandidate, checkCandidate, diagnose } from "./candidate.ts";
import { review } from "./review.ts";
import type { RunningTask, StepFailure } from "./running-task.ts";

const NEEDS_REVIEW: AttemptFailure = { kind: "unreviewed", reason: "it needs a review", keepWork: true };

/** Takes the task through the merge queue. Its worker's slot is free meanwhile. */
export async function land(running: RunningTask): Promise<StepFailure | undefined> {
  const { run, task, record, progress, queue, reservations, slot } = running;
  slot.release();
  run.records.update(record, { state: "queued", reason: null }, "landing");
  await reservations.waitFor(task.id, record.changed_paths);
  // A task ahead may turn a red check green, and this one must then pass it. So checks overlap only once none is red.
  while (run.tolerated.length > 0 && !queue.isEmpty) await queue.flush();
  const redChecks = new Map<string | undefined, string[]>();
  const result = await queue.land({
    build: (onto) => buildCandidate(running, onto),
    async check(candidate) {
      const { failure, concerns, checks } = await checkCandidate(running, candidate);
      redChecks.set(
        candidate.commit,
        checks.flatMap(({ command, passed }) => (passed ? [] : command)),
      );
      return failure ?? (concerns.length > 0 && !progress.isApproved ? NEEDS_REVIEW : undefined);
    },
  });
  if (result.failure === NEEDS_REVIEW) {
    running.reviewer = await run.agents.fallbackReviewer();
    return review(running);
  }
  if (result.failure || result.conflicts.length > 0) return diagnose(running, result);

  const { commit } = result;
  const stillRed = redChecks.get(commit) ?? [];
  run.tolerated = run.tolerated.filter((check) => stillRed.includes(check));
  const gate = {
    checks: run.requiredChecks.filter((check) => !stillRed.includes(check)),
    reviewed: progress.isApproved,
  };
  const where = commit ? { commit_sha: commit, branch: run.branch.name } : { branch: null };
  run.records.update(record, { ...where, gate, state: commit ? "integrated" : "noop", question: undefined });
  return undefined;
}
