// What the steps of a running task share. Each step moves the task's progress on, or says why it fell short.
import type { Agent } from "../../agents/resolve.ts";
import { listed } from "../../platform/output.ts";
import type { AttemptFailure, PlanContext } from "../gate/task.ts";
import { commitOf } from "../git/commits.ts";
import { isDone, type TaskRecord } from "../records/manifest.ts";
import type { Run } from "../run.ts";
import type { StepPlace } from "../task/setup.ts";
import type { MergeCandidate, MergeQueue } from "./merge-queue.ts";
import type { Progress } from "./progress.ts";
import type { Reservations } from "./reservations.ts";
import type { Slot } from "./slots.ts";
import type { Backlog, RunTask } from "./task.ts";

export interface RunningTask {
  run: Run;
  backlog: Backlog;
  queue: MergeQueue<AttemptFailure>;
  reservations: Reservations;
  slot: Slot;
  task: RunTask;
  record: TaskRecord;
  progress: Progress;
  /** Who is to review it. */
  reviewer?: Agent;
  /** In this attempt. It numbers their logs. */
  checksStarted: number;
}

/** The work is sound on the commit that it started from, but not on the branch as it now stands. */
export interface Clash extends Pick<AttemptFailure, "reason" | "detail"> {
  kind: "clash";
  /** The work carried over to the branch. Absent if the next attempt is to start from clean files. */
  candidate?: MergeCandidate;
}

export type StepFailure = AttemptFailure | Clash;

/** Logs are named for the attempt, as in `2-check.log`, and `1.3-` after three interruptions. */
export function placeOf({ run, task, progress }: RunningTask, step = ""): StepPlace {
  const number = [progress.attempt, progress.interruptions || []].flat().join(".");
  return run.place(`tasks/${task.id}/${number}-${step}`, task.id, progress.attempt);
}

export function contextOf({ run, backlog }: RunningTask): PlanContext {
  const line = ({ title, changed_paths }: TaskRecord): string =>
    changed_paths.length > 0 ? `${title} (${listed(changed_paths)})` : title;
  return { ...backlog.context, done: run.records.all().filter(isDone).map(line) };
}

/** The work so far, as a commit on the one that it started from. */
export function resultOf({ run, progress }: RunningTask): Promise<string> {
  return commitOf(run.repo, progress.start, progress.changes);
}
