// Takes one task through its steps, and decides what follows a failure: wait, try again, or park it.
import { fillText } from "../../packs/texts.ts";
import { errorMessage } from "../../platform/errors.ts";
import { feedbackOn } from "../gate/briefs.ts";
import type { AttemptFailure } from "../gate/task.ts";
import { RunEnded } from "../limits/control.ts";
import { isInterruption } from "../limits/launcher.ts";
import { oneLine } from "../output/text.ts";
import { isDone, isParked, type TaskRecord, type TaskState } from "../records/manifest.ts";
import type { Run } from "../run.ts";
import { withAnswers } from "./answers.ts";
import { land } from "./land.ts";
import { dropProgress, freshProgress, keepWork, loadProgress, type Progress, saveProgress } from "./progress.ts";
import { recheck, review } from "./review.ts";
import { type Clash, placeOf, type RunningTask, type StepFailure } from "./running-task.ts";
import type { RunTask } from "./task.ts";
import { work } from "./work.ts";

const MAX_FAILURES = 2;
/** A clash is no fault of the task's, so it has a count of its own. */
const MAX_CLASHES = 3;

/** The most launches that a task can take, if it meets no clash. */
export function worstCaseCalls(run: Run, task?: RunTask): number {
  return (task?.noRetry ? 1 : MAX_FAILURES) * (run.agents.reviewer ? 2 : 1);
}

type TaskStart = Pick<RunningTask, "run" | "backlog" | "queue" | "reservations" | "slot" | "task">;

/** Whatever comes of the task is in its record. */
export async function runTask(start: TaskStart): Promise<void> {
  const { run } = start;
  const task = withAnswers(run, start.task);
  const record = run.records.of(task);
  const saved = run.records.saved(task.id);
  if (saved && staysParked(run, task, saved)) return run.records.update(record, saved);

  const landedAs = record.commit_sha;
  const resumed = await loadProgress(run, task);
  if (resumed) Object.assign(record, saved, { title: task.title, spec_sha: task.hash, state: "pending" });
  else if (!landedAs) run.store.remove(`tasks/${task.id}`);
  const progress = resumed ?? freshProgress(run, task);
  const running: RunningTask = { ...start, task, record, progress, reviewer: run.agents.reviewer, checksStarted: 0 };
  try {
    if (progress.isWorking) await salvage(running);
    let failure: StepFailure | undefined = landedAs && !resumed ? await recheck(running, landedAs) : undefined;
    if (failure && !(await prepareFix(running, failure))) return;
    while (!isDone(record)) {
      run.control.throwIfAborted();
      failure = await nextStep(running);
      if (failure && !(await recover(running, failure))) return;
      // The record goes first: an invocation that finds the progress relies on it.
      run.records.update(record);
      if (!isDone(record)) saveProgress(run, task.id, progress);
    }
    dropProgress(run, task.id);
  } catch (error) {
    const reason = errorMessage(error);
    const status = record.status === "running" ? "killed" : record.status;
    const branch = await keepWork(run, task.id, progress, reason).catch(() => null);
    run.records.update(record, { state: "pending", reason, status, branch });
    if (!(error instanceof RunEnded)) throw error;
  }
}

function nextStep(running: RunningTask): Promise<StepFailure | undefined> {
  const { isWorked, isApproved } = running.progress;
  if (!isWorked) return work(running);
  return running.reviewer && !isApproved ? review(running) : land(running);
}

/** Going on after a pause does not pay again for a task that is stuck. Running an ended run again does try it again. */
function staysParked({ state }: Run, task: RunTask, saved: TaskRecord): boolean {
  return isParked(saved) && saved.spec_sha === task.hash && (saved.ended_at ?? "") > (state.unfinishedSince ?? "");
}

/** After a kill, the worker's files are only in its checkout. */
async function salvage(running: RunningTask): Promise<void> {
  const { run, task, progress } = running;
  const changes = await run.runner.salvage(placeOf(running), progress.start);
  Object.assign(progress, { changes: changes ?? progress.changes, isWorking: false });
  noteInterruption(progress);
  saveProgress(run, task.id, progress);
}

function noteInterruption(progress: Progress): void {
  progress.interruptions++;
  progress.wasInterrupted = true;
}

/** For a task that has landed, and fails today's gate. Returns whether a worker is to fix it. */
async function prepareFix(running: RunningTask, failure: AttemptFailure | Clash): Promise<boolean> {
  if (failure.kind !== "check" && failure.kind !== "review") return park(running, "rejected", failure.reason);
  running.record.reason = failure.reason;
  running.progress.feedback = await fillText("engine-landed", { reason: failure.detail ?? failure.reason });
  return true;
}

async function park(
  { run, task, record, progress }: RunningTask,
  state: TaskState,
  reason: string,
  { keepProgress = false } = {},
): Promise<false> {
  const branch = await keepWork(run, task.id, progress, reason);
  run.records.update(record, { state, reason, branch });
  if (keepProgress) saveProgress(run, task.id, progress);
  else dropProgress(run, task.id);
  return false;
}

/** Readies the next attempt, and returns true, or parks the task. */
async function recover(running: RunningTask, failure: StepFailure): Promise<boolean> {
  const { run, task, record, progress } = running;
  if (failure.kind === "clash") return recoverFromClash(running, failure);
  const { kind, reason } = failure;
  if (isInterruption(failure.agentFailure) || run.control.signal.aborted) {
    noteInterruption(progress);
    run.records.update(record, { state: "pending", reason: failure.agentFailure?.message ?? reason });
    return true;
  }
  if (kind === "setup") return park(running, "error", reason);
  if (kind === "no-verdict") return park(running, "rejected", reason, { keepProgress: true });
  if (kind === "question") {
    record.question = failure.detail ?? reason;
    progress.hasAsked = true;
    progress.feedback = await fillText("engine-asked", { question: record.question });
    return park(running, "needs_decision", oneLine(reason), { keepProgress: true });
  }
  if (task.noRetry || progress.failures + 1 >= MAX_FAILURES) {
    await park(running, kind === "agent" || kind === "incomplete" ? "worker_failed" : "rejected", reason);
    // A time-out or a crash says nothing against the files, so a later invocation goes on from them.
    const { start, changes, conflicts } = progress;
    if (kind === "agent" && changes.length > 0)
      saveProgress(run, task.id, { ...freshProgress(run, task), start, changes, conflicts, wasInterrupted: true });
    return false;
  }

  await endAttempt(running, reason);
  progress.failures++;
  progress.feedback = await feedbackOn(failure);
  progress.changes = failure.keepWork ? (failure.kept ?? progress.changes) : [];
  if (!failure.keepWork) progress.reviewed = progress.conflicts = undefined;
  return true;
}

async function endAttempt(running: RunningTask, reason: string): Promise<void> {
  const { run, task, record, progress } = running;
  const { status, changed_paths } = record;
  const branch = await keepWork(run, task.id, progress, reason);
  record.first_attempt ??= { status, reason, changed_paths, branch };
  record.reason = reason;
  running.checksStarted = 0;
  Object.assign(progress, { attempt: progress.attempt + 1, interruptions: 0, isWorked: false, isApproved: false });
}

async function recoverFromClash(running: RunningTask, { reason, detail, candidate }: Clash): Promise<boolean> {
  const { run, task, record, progress, reservations, queue, slot } = running;
  if (task.noRetry || progress.clashes >= MAX_CLASHES) return park(running, "rejected", reason);
  if (candidate && !reservations.has(task.id)) {
    slot.release();
    run.records.update(record, { state: "queued" }, `waiting its turn, as ${reason}`);
    await reservations.waitFor(task.id, record.changed_paths, { reserve: true });
    await queue.flush();
    // The worker should meet the branch as it is now, so the step is taken again.
    if (candidate.onto !== run.branch.tip) return true;
  }
  await endAttempt(running, reason);
  Object.assign(progress, {
    clashes: progress.clashes + 1,
    start: candidate?.onto ?? run.branch.tip,
    changes: candidate?.changes ?? [],
    conflicts: candidate?.conflicts,
    reviewed: undefined,
    feedback: candidate ? detail : await feedbackOn({ reason, keepWork: false }),
  });
  return true;
}
