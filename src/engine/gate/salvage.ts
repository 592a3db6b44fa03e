// After a kill, a worker's files are only in its checkout. A note there lets the next run save them.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import type { Change } from "../git/commits.ts";
import type { Checkout, PreparedState } from "../workspace/checkout.ts";
import { WORK_NOTE } from "../workspace/clean.ts";
import { readRecord, shortHash } from "../workspace/files.ts";
import { poolFolder } from "../workspace/location.ts";
import type { StepPlace } from "../workspace/setup.ts";
import { capture } from "./capture.ts";
import type { Bounds } from "./scope.ts";

interface WorkNote {
  /** Where the change is to be saved. */
  file: string;
  start: string;
  task: Bounds;
  prepared: PreparedState;
  byProducts: string[];
}

function salvageFile(repo: Repository, { id, key = id, logPrefix }: StepPlace, start: string): string {
  return join(poolFolder(repo), "salvaged", `${shortHash([dirname(`${logPrefix}x`), key, start])}.json`);
}

/** Keeps the note in the checkout for as long as `work` takes. */
export async function withWorkNote<Result>(
  repo: Repository,
  checkout: Checkout,
  place: StepPlace,
  { start, task: { scope, forbidden, allowEmpty }, byProducts }: Pick<WorkNote, "start" | "task" | "byProducts">,
  work: () => Promise<Result>,
): Promise<Result> {
  const file = salvageFile(repo, place, start);
  const note: WorkNote = {
    file,
    start,
    task: { scope, forbidden, allowEmpty },
    byProducts,
    prepared: checkout.prepared,
  };
  rmSync(file, { force: true });
  writeFileSync(join(checkout.folder, WORK_NOTE), JSON.stringify(note));
  return work().finally(() => rmSync(join(checkout.folder, WORK_NOTE), { force: true }));
}

/** Saves the change in a checkout that a killed run has left, if a worker was at work in it. */
export async function salvageWork(checkout: Checkout): Promise<void> {
  const note = readRecord<WorkNote>(join(checkout.folder, WORK_NOTE));
  if (!note) return;
  checkout.prepared = note.prepared;
  rmSync(`${checkout.index.indexFile}.lock`, { force: true });
  const captured = await capture(checkout, note.start, note.task, note.byProducts).catch(() => undefined);
  mkdirSync(dirname(note.file), { recursive: true });
  if (captured) writeFileSync(note.file, JSON.stringify(captured.changes));
}

export function readSalvaged(repo: Repository, place: StepPlace, start: string): Change[] | undefined {
  return readRecord(salvageFile(repo, place, start));
}
