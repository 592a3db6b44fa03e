import { gitAsync } from "../../git/run.ts";
import { type Change, commitOf, writeCommits } from "../git/commits.ts";
import type { Run } from "../run.ts";
import type { RunTask } from "./task.ts";

/** How far an unfinished task has come. The next invocation goes on from here, and pays for none of it again. */
export interface Progress {
  /** Of the text that the worker was given. Null matches any text. */
  hash: string | null;
  /** The work so far, and the commit that it was made on. */
  start: string;
  changes: Change[];
  /** From 1. It counts failures and clashes, but not interruptions. */
  attempt: number;
  failures: number;
  /** How often the work has met a conflict, or failed only beside another task's. */
  clashes: number;
  /** How often a limit, an outage or a stop has cut the worker short. */
  interruptions: number;
  /** A worker was at it when this was saved. */
  isWorking?: boolean;
  /** The worker has handed it in, and a reviewer has passed it. */
  isWorked: boolean;
  isApproved: boolean;
  /** What the next attempt is told. */
  feedback?: string;
  wasInterrupted?: boolean;
  /** The worker stopped with a question. */
  hasAsked?: boolean;
  /** The files that were handed to the worker with conflict markers. */
  conflicts?: string[];
  /** A review that did not pass, and what it looked at. */
  reviewed?: { changes: Change[]; findings: string };
}

const fileOf = (id: string): string => `tasks/${id}/progress.json`;

export function saveProgress(run: Run, id: string, progress: Progress): void {
  run.store.write(fileOf(id), progress);
}

export function dropProgress(run: Run, id: string): void {
  run.store.remove(fileOf(id));
}

export function freshProgress(run: Run, { hash }: RunTask): Progress {
  const counts = { attempt: 1, failures: 0, clashes: 0, interruptions: 0 };
  return { hash, start: run.branch.tip, changes: [], ...counts, isWorked: false, isApproved: false };
}

/** The saved progress, if it still holds. A change to the task's text is how a question gets its answer. */
export async function loadProgress(run: Run, task: RunTask): Promise<Progress | undefined> {
  const saved = run.store.read<Progress>(fileOf(task.id));
  if (!saved || ((saved.hash ?? task.hash) !== task.hash && !saved.hasAsked)) return undefined;
  // Git may have collected the saved objects as garbage since.
  const isIntact = await commitOf(run.repo, saved.start, saved.changes).catch(() => undefined);
  return isIntact ? { ...saved, hash: task.hash } : undefined;
}

/** Gives work that has not landed a ref, which also keeps git from collecting it. Returns the ref. */
export async function keepWork(run: Run, id: string, progress: Progress, reason: string): Promise<string | null> {
  const { start, changes, attempt } = progress;
  if (changes.length === 0) return null;
  const message = `${id}: attempt ${attempt}, not landed\n\n${reason}`;
  const [commit = ""] = await writeCommits(run.repo, start, [{ message, changes }]);
  const ref = `${run.store.keptRefs}/${id}-${commit.slice(0, 7)}`;
  await gitAsync(run.repo.top, ["update-ref", ref, commit]);
  return ref;
}
