import { rmSync } from "node:fs";
import { join } from "node:path";
import { shortHash } from "../checkouts/pool.ts";
import { type Change, changesBetween, collision, commitOf } from "../git/commits.ts";
import type { Task } from "../job/schedule.ts";
import type { Run } from "../run.ts";

/** How far an unfinished task has come. The next run goes on from here, and pays for none of it again. */
export interface Progress {
  /** A hash of what the worker was asked. */
  terms: string;
  /** A hash of what its result is held to. */
  gates: string;
  start: string;
  attempt: number;
  next: "work" | "verify" | "land";
  changes: Change[];
  /** Why the first attempt fell short, as the second is told it. */
  feedback?: string;
  /** A review that did not pass, and what it looked at. */
  reviewed?: { changes: Change[]; findings: string };
}

const fileOf = (id: string): string => `tasks/${id}/progress.json`;

export function saveProgress(run: Run, id: string, progress: Progress): void {
  run.parts.store.write(fileOf(id), progress);
}

export function dropProgress(run: Run, id: string): void {
  rmSync(join(run.parts.store.folder, fileOf(id)), { force: true });
}

/** The saved progress if it still holds on `start`, or else a fresh beginning. */
export async function loadProgress(run: Run, task: Task, start: string): Promise<Progress> {
  const { repo, store, checks, crew } = run.parts;
  const terms = shortHash(
    JSON.stringify([task.spec, task.files_in_scope, task.forbidden_paths, task.allow_noop, task.no_retry]),
  );
  const gates = shortHash(JSON.stringify([checks, crew.reviewer?.executor, crew.reviewer?.command]));
  const fresh: Progress = { terms, gates, start, attempt: 1, next: "work", changes: [] };
  const saved = store.read<Progress>(fileOf(task.slice_id));
  if (saved?.terms !== terms) return fresh;
  // Git may have collected the saved objects as garbage since.
  const moved = await commitOf(repo, saved.start, saved.changes)
    .then(() => changesBetween(repo, saved.start, start))
    .catch(() => undefined);
  if (!moved || collision(moved, saved.changes)) return fresh;
  const stale = saved.next === "land" && (moved.length > 0 || saved.gates !== gates);
  return stale ? { ...saved, gates, start, next: "verify", reviewed: undefined } : { ...saved, gates, start };
}
