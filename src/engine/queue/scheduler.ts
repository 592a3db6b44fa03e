import type { AttemptFailure } from "../gate/task.ts";
import { isParked } from "../records/manifest.ts";
import type { Run } from "../run.ts";
import { runTask } from "./attempts.ts";
import { MergeQueue } from "./merge-queue.ts";
import { Reservations } from "./reservations.ts";
import { Slots } from "./slots.ts";
import type { Backlog, RunTask } from "./task.ts";

export function workerCount({ settings }: Run, backlog: Backlog): number {
  return settings.max_workers ?? backlog.maxWorkers;
}

/** Starts each task as soon as it is ready and a worker is free, until none is left that can start. */
export async function runBacklog(run: Run, backlog: Backlog): Promise<void> {
  const { control, records, settings } = run;
  const workers = workerCount(run, backlog);
  // Workers go on while finished tasks are checked, but not far ahead. One worker means one task at a time.
  const maxInFlight = workers === 1 ? 1 : 2 * workers;
  const queue = new MergeQueue<AttemptFailure>(run.branch);
  const reservations = new Reservations();
  const ended: RunTask[] = [];
  let inFlight = 0;
  let wake = (): void => {};
  const slots = new Slots(workers, () => wake());

  const start = async (task: RunTask): Promise<void> => {
    inFlight++;
    const slot = slots.forTask();
    void slot.hold();
    await run.endOnError(() => runTask({ run, backlog, task, queue, reservations, slot }));
    const record = records.of(task);
    if (isParked(record) && !(settings.keep_going ?? backlog.keepGoing))
      control.end("stopped", `${task.id}: ${record.reason}`);
    reservations.release(task.id);
    slot.release();
    ended.push(task);
    wake();
  };

  do {
    const changed = new Promise<void>((resolve) => {
      wake = resolve;
    });
    for (const task of ended.splice(0)) {
      await run.endOnError(() => backlog.settle(task, records.of(task)));
      inFlight--;
    }
    while (!control.ending && slots.hasFree && inFlight < maxInFlight) {
      const task = await run.endOnError(() => backlog.next());
      if (!task) break;
      void start(task);
    }
    if (inFlight > 0) await changed;
  } while (inFlight > 0);
  await queue.close();
}
