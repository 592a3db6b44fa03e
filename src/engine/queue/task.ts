import type { Executor } from "../../agents/executors.ts";
import type { GateTask, PlanContext } from "../gate/task.ts";
import type { Change } from "../git/commits.ts";
import type { TaskRecord } from "../records/manifest.ts";

/** A task as the scheduler sees it, whatever its source. */
export interface RunTask extends GateTask {
  title: string;
  /** Its prose beyond the title, for a commit whose worker gave no account. */
  summary?: string;
  /** Of its text. A task whose text has changed is not done. */
  hash: string;
  /** The ids of the tasks that must land first. */
  after: string[];
  executor?: Executor;
  noRetry?: boolean;
  /** Its plan says that it is done. */
  isTicked?: boolean;
}

/** The tasks of one source. The scheduler makes one call at a time, apart from `bookkeeping`. */
export interface Backlog {
  context: PlanContext;
  /** Defaults, which the user's settings replace. */
  maxWorkers: number;
  keepGoing: boolean;
  /** The next task that may start now, with its record registered. */
  next(): Promise<RunTask | undefined>;
  /** What goes into a task's commit besides its work, such as the ticks in a plan. */
  bookkeeping?(task: RunTask, onto: string, changes: Change[]): Promise<Change[]>;
  bookkeepingPaths?: string[];
  /** Called when a task has landed, is parked, or was cut short. */
  settle(task: RunTask, record: TaskRecord): Promise<void>;
}
