import { rmSync } from "node:fs";
import { join } from "node:path";
import { errorMessage } from "../../platform/errors.ts";
import type { Worktree } from "../checkouts/checkout.ts";
import { type Change, writeCommits } from "../git/commits.ts";
import { gitIn } from "../git/repo.ts";
import type { Task } from "../job/schedule.ts";
import type { TaskRecord } from "../records.ts";
import { Halt, type Run } from "../run.ts";
import { dropProgress, loadProgress, type Progress, saveProgress } from "./progress.ts";
import { feedbackOn, verify, work } from "./steps.ts";

export interface Passed {
  task: Task;
  changes: Change[];
}

/** Puts one enlisted task through its attempts and every gate. Whatever comes of it is in its record. */
export async function runTask(run: Run, task: Task, start: string, others: Task[] = []): Promise<Passed | undefined> {
  const id = task.slice_id;
  const record = run.records.get(id) as TaskRecord;
  const progress = await loadProgress(run, task, start);
  try {
    if (progress.next !== "work" || progress.attempt > 1) Object.assign(record, run.saved(id), { reason: null });
    else if (!run.ending) rmSync(join(run.parts.store.folder, "tasks", id), { recursive: true, force: true });
    if (progress.next !== "land") {
      run.throwIfEnded();
      const pool = await run.parts.openPool();
      if (!(await pool.use((worktree) => attempts(run, worktree, task, others, progress)))) return undefined;
    }
    run.update(record, { state: "committed", branch: null });
    return { task, changes: progress.changes };
  } catch (error) {
    const reason = errorMessage(error);
    const status = record.status === "running" ? "killed" : record.status;
    const branch = await keep(run, id, progress, reason);
    run.update(record, { state: error instanceof Halt ? "pending" : "error", reason, status, branch });
    return undefined;
  }
}

async function attempts(
  run: Run,
  worktree: Worktree,
  task: Task,
  others: Task[],
  progress: Progress,
): Promise<boolean> {
  const id = task.slice_id;
  const record = run.records.get(id) as TaskRecord;
  const advance = (fields: Partial<Progress>): void => {
    // The record goes first: a run that finds the progress relies on it.
    run.update(record, {});
    saveProgress(run, id, Object.assign(progress, fields));
  };
  const hasGates = run.parts.checks.length > 0 || run.parts.crew.reviewer;
  while (progress.next !== "land") {
    const logs = `tasks/${id}/${progress.attempt}-`;
    const attempt = { run, worktree, id, attempt: progress.attempt, logs, task, others, record, progress };
    const setback = await (progress.next === "work" ? work(attempt) : verify(attempt));
    if (!setback) {
      advance({ next: progress.next === "work" && hasGates ? "verify" : "land" });
      continue;
    }
    const { state, reason, remedy } = setback;
    const branch = await keep(run, id, progress, reason);
    if (!remedy || remedy === "review" || task.no_retry || progress.attempt === 2) {
      if (remedy !== "review") dropProgress(run, id);
      run.update(record, { state, reason, branch });
      return false;
    }
    const { status, changed_paths, agent_id } = record;
    const first_attempt = { status, codex_status: status, reason, changed_paths, branch, worktree: null };
    Object.assign(record, { first_attempt, retried: true, retry_of: agent_id, agent_id: `${agent_id}-r1` });
    const changes = remedy === "fix" ? progress.changes : [];
    advance({ attempt: 2, next: "work", changes, feedback: await feedbackOn(setback) });
  }
  return true;
}

/** Gives work that is not landing a ref of its own, and returns that. */
async function keep(
  run: Run,
  id: string,
  { start, changes, attempt }: Progress,
  reason: string,
): Promise<string | null> {
  if (changes.length === 0) return null;
  const { repo, store } = run.parts;
  const [commit = ""] = await writeCommits(repo, start, [
    { message: `${id}: attempt ${attempt}, not landed\n\n${reason}`, changes },
  ]);
  const ref = `${store.keptRefs}/${id}-${commit.slice(0, 7)}`;
  await gitIn(repo, ["update-ref", ref, commit]);
  return ref;
}

/** Puts tasks that have passed on the branch, a commit each. */
export async function land(run: Run, passed: Passed[]): Promise<void> {
  const { branch } = run.parts;
  const recordOf = ({ task }: Passed): TaskRecord => run.records.get(task.slice_id) as TaskRecord;
  const changed = passed.filter(({ changes }) => changes.length > 0);
  const commits = await branch.land(
    changed.map((it) => ({
      id: it.task.slice_id,
      title: it.task.title,
      specSha: recordOf(it).spec_sha,
      changes: it.changes,
    })),
  );
  for (const result of passed) {
    const commit_sha = commits[changed.indexOf(result)];
    run.update(
      recordOf(result),
      commit_sha ? { state: "integrated", commit_sha, branch: branch.name } : { state: "noop" },
    );
    dropProgress(run, result.task.slice_id);
  }
}
