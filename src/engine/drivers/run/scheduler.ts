// Starts each task as soon as it is ready and a worker is free, and takes it through its phases.
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { errorMessage, UserError } from "../../../platform/errors.ts";
import { REPAIR_PREFIX } from "../../task/acceptance.ts";
import { isDone } from "../../task/life.ts";
import { describeFailure } from "../../workspace/command.ts";
import { CutShort } from "./control.ts";
import { checkWork, landWork } from "./land.ts";
import { MergeQueue } from "./merge-queue.ts";
import { workerCount } from "./preview.ts";
import { recheckLanded, reviewWork } from "./review.ts";
import type { Run } from "./run.ts";
import { runSuite } from "./run.ts";
import type { RunningTask } from "./running-task.ts";
import { keepWork } from "./running-task.ts";
import { Reservations, Slots } from "./turns.ts";
import { runWorker, salvageWorker } from "./work.ts";

/** An editor may remove a file for a moment as it saves it. */
const SAVE_MS = 500;

async function driveTask(running: RunningTask): Promise<void> {
  const { run, key, signal } = running;
  const { log, control } = run;
  try {
    // The gate may have changed since the last invocation checked it.
    const { phase, work } = log.life(key);
    if (work && ["checking", "reviewing", "landing"].includes(phase)) log.record({ type: "built", key, work });
    for (let life = log.life(key); !isDone(life) && life.phase !== "parked"; life = log.life(key)) {
      control.throwIfAborted(signal);
      if (life.phase === "ready") await runWorker(running);
      else if (life.phase === "working") await salvageWorker(running, life);
      else if (life.phase === "checking") await checkWork(running, life);
      else if (life.phase === "reviewing") await reviewWork(running, life);
      else if (life.phase === "landing") await landWork(running, life);
      else if (life.phase === "rechecking") await recheckLanded(running, life);
    }
  } catch (error) {
    const reason = errorMessage(error);
    log.record({ type: "interrupted", key });
    await keepWork(running, log.life(key).work, reason).catch(() => {});
    log.record({ type: "noted", key, facts: { note: reason } });
    if (!(error instanceof CutShort)) throw error;
  }
}

export class TaskScheduler {
  private readonly queue: RunningTask["queue"];
  private readonly reservations = new Reservations();
  private readonly slots: Slots;
  /** By key, with the hash of the text that each was started on. */
  private readonly inFlight = new Map<string, { hash: string; cancel: AbortController }>();
  private readonly started = new Set<string>();
  /** Reading the plan, landing a task and changing a tracker each happen alone. */
  private readonly alone = pLimit(1);
  private wake = (): void => {};

  constructor(private readonly run: Run) {
    this.queue = new MergeQueue(run.branch);
    this.slots = new Slots(workerCount(run), () => this.wake());
  }

  /** Returns once no task is in flight and none can start. The plan has then just been read. */
  async drain(): Promise<void> {
    const { control } = this.run;
    const workers = workerCount(this.run);
    // Workers go on while finished tasks are checked, but not far ahead. One worker means one task at a time.
    const maxInFlight = workers === 1 ? 1 : 2 * workers;
    for (;;) {
      const changed = new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      const wasBusy = this.inFlight.size > 0;
      while (!control.ending && this.slots.hasFree && this.inFlight.size < maxInFlight) {
        if (!(await control.endOnError(() => this.alone(() => this.startNext())))) break;
      }
      // A slot that was given back a moment ago may not show as free yet.
      if (!wasBusy && this.inFlight.size === 0 && (this.slots.hasFree || control.ending)) break;
      if (wasBusy || this.inFlight.size > 0 || !this.slots.hasFree) await changed;
    }
    await this.queue.close();
    this.noteWaiting();
  }

  /** Cancels each task in flight that the user has changed. Returns false while the plan cannot be read. */
  private async readPlan(): Promise<boolean> {
    const { backlog, log } = this.run;
    try {
      await backlog.refresh().catch(() => sleep(SAVE_MS).then(() => backlog.refresh()));
    } catch (error) {
      if (this.inFlight.size === 0 || !(error instanceof UserError)) throw error;
      log.say(`The plan cannot be read, so no task starts until it can: ${error.message}`);
      return false;
    }
    for (const [key, { hash, cancel }] of this.inFlight) {
      const { phase, label } = log.life(key);
      if (!backlog.has(key)) cancel.abort(new CutShort("it was taken out of the plan"));
      else if (phase === "ticked") cancel.abort(new CutShort("it was ticked in the plan"));
      else if (label.hash !== hash) cancel.abort(new CutShort("its text was changed"));
    }
    return true;
  }

  private async startNext(): Promise<boolean> {
    const { run, inFlight, started } = this;
    const { backlog, control, log, request } = run;
    if (!(await this.readPlan())) return false;
    let key: string | undefined;
    for (key of backlog.ready()) {
      if (!inFlight.has(key)) break;
      key = undefined;
    }
    if (key === undefined) return false;
    const isOwnTask = !key.startsWith(REPAIR_PREFIX);
    if (isOwnTask && started.size >= (request.ceiling ?? Number.POSITIVE_INFINITY)) {
      // Ending now would keep the tasks in flight from their reviews.
      if (inFlight.size > 0) return false;
      const open = log.state.keys.filter((it) => !isDone(log.life(it))).length;
      throw control.end(
        "stopped",
        `the ceiling of ${request.ceiling} tasks is reached, with ${open} open. Run again to go on`,
      );
    }
    if (isOwnTask && started.size === 0 && request.kind === "epic") await requireGreenStart(run);
    if (isOwnTask) await backlog.source.take?.(key);
    started.add(key);
    const cancel = new AbortController();
    inFlight.set(key, { hash: log.life(key).label.hash, cancel });
    void this.runTask(key, AbortSignal.any([control.signal, cancel.signal]), isOwnTask);
    return true;
  }

  private async runTask(key: string, signal: AbortSignal, isOwnTask: boolean): Promise<void> {
    const { run, queue, reservations } = this;
    const { control, log, backlog, settings, request } = run;
    const slot = this.slots.forTask();
    void slot.hold();
    const withFreshPlan: RunningTask["withFreshPlan"] = (action) =>
      this.alone(async () => {
        await this.readPlan();
        control.throwIfAborted(signal);
        await action?.();
      });
    await control.endOnError(() =>
      driveTask({ run, key, signal, queue, reservations, slot, withFreshPlan, checksStarted: new Map() }),
    );
    const { phase, label, setback } = log.life(key);
    if (phase === "parked" && !(settings.keep_going ?? request.kind !== "epic"))
      control.stopIf(`${label.id}: ${setback?.reason}`);
    if (isOwnTask)
      await control.endOnError(() => this.alone(async () => control.stopIf(await backlog.source.settle?.(key))));
    reservations.release(key);
    slot.release();
    this.inFlight.delete(key);
    this.wake();
  }

  /** Says of each task that waits for a parked one which that is. */
  private noteWaiting(): void {
    const { log, backlog } = this.run;
    const { keys } = log.state;
    const stuck = new Set(keys.filter((key) => log.life(key).phase === "parked"));
    // A set's iterator also visits what is added meanwhile.
    for (const cause of stuck) {
      for (const key of keys.filter(
        (it) => !stuck.has(it) && !isDone(log.life(it)) && backlog.needs(it).includes(cause),
      )) {
        stuck.add(key);
        log.record({
          type: "noted",
          key,
          facts: { note: `it depends on ${log.life(cause).label.id}, which did not land` },
        });
      }
    }
  }
}

/** Each task of an epic must pass the suite, so none could land on a red one. */
async function requireGreenStart(run: Run): Promise<void> {
  const suite = (await runSuite(run))?.result;
  if (suite?.passed === false)
    throw run.control.end(
      "stopped",
      `the suite is red before any work, so nothing was spent: ${describeFailure(suite)}`,
    );
}
