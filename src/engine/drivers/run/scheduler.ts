// Starts each task as soon as it is ready and a worker is free, and takes it through its phases.
import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage, UserError } from "../../../platform/errors.ts";
import { listed } from "../../../platform/output.ts";
import type { RunEvent } from "../../records/state.ts";
import type { Life } from "../../task/life.ts";
import { isBuilt, isDone } from "../../task/life.ts";
import { describeFailure } from "../../workspace/command.ts";
import { CutShort } from "./control.ts";
import { checkAndLand } from "./land.ts";
import { checkAndReplace } from "./redo.ts";
import { recheckLanded, reviewWork } from "./review.ts";
import type { Run } from "./run.ts";
import { runSuite } from "./run.ts";
import type { BuiltAhead, RunningTask } from "./running-task.ts";
import { keepWork, leaveQueue } from "./running-task.ts";
import { Changes, Reservations } from "./turns.ts";
import { runWorker, salvageWorker } from "./work.ts";

/** An editor may remove a file for a moment as it saves it. */
const SAVE_MS = 500;

/** After these, a task may have to be cancelled, or may be able to start. */
const WAKING_EVENTS: RunEvent["type"][] = ["built", "landed", "answered", "redone", "dropped", "planned", "unlanded"];

async function takeStep(running: RunningTask, life: Life): Promise<void> {
  if (life.phase === "ready") await runWorker(running);
  else if (life.phase === "working") await salvageWorker(running, life);
  else if (life.phase === "reviewing") await reviewWork(running, life);
  else if (life.phase === "rechecking") await recheckLanded(running, life);
  else if (isBuilt(life)) await (life.redo?.replaces ? checkAndReplace : checkAndLand)(running, life);
}

/** Returns once the task has landed, is set aside, or has to wait for another. */
async function driveTask(running: RunningTask, ahead?: BuiltAhead): Promise<void> {
  const { run, key, signal } = running;
  const { log, control, backlog } = run;
  try {
    // The gate may have changed since it was last checked.
    const first = log.life(key);
    if (isBuilt(first)) log.record({ type: "built", key, work: first.work });
    if (ahead) await runWorker(running, ahead);
    for (let life = log.life(key); !isDone(life) && life.phase !== "parked"; life = log.life(key)) {
      control.throwIfAborted(signal);
      if (!isBuilt(life)) leaveQueue(running);
      const needs = backlog.openNeeds(key).map((other) => log.life(other).label.id);
      if (needs.length > 0) return log.record({ type: "doing", task: key, text: `waiting for ${listed(needs)}` });
      await takeStep(running, life);
    }
    if (isDone(log.life(key))) await keepWork(running, log.life(key).work, "It is no longer wanted.");
  } catch (error) {
    const reason = errorMessage(error);
    log.record({ type: "interrupted", key });
    await keepWork(running, log.life(key).work, reason).catch(() => {});
    log.record({ type: "noted", key, facts: { note: reason } });
    if (!(error instanceof CutShort)) throw error;
  } finally {
    leaveQueue(running);
  }
}

interface InFlight {
  /** What it was started on. */
  life: Life;
  cancel: AbortController;
  ended: Promise<unknown>;
}

export class TaskScheduler {
  private readonly reservations = new Reservations();
  private readonly inFlight = new Map<string, InFlight>();
  private readonly started = new Set<string>();
  /** The tasks on top of which another has been started. */
  private readonly builtOn = new Set<string>();
  private readonly changes = new Changes();

  constructor(private readonly run: Run) {
    run.log.listen(({ type }) => {
      if (!WAKING_EVENTS.includes(type)) return;
      if (type === "redone" || type === "dropped") this.cancelOutdated();
      this.changes.notify();
    });
  }

  /** Returns once no task is in flight and none can start. The plan has then just been read. */
  async drain(): Promise<void> {
    const { control, group, alone } = this.run;
    const { slots, workers } = group;
    // Workers go on while finished tasks are checked, but not far ahead. One worker means one task at a time.
    const maxInFlight = workers === 1 ? 1 : 2 * workers;
    for (;;) {
      const changed = Promise.race([this.changes.next(), slots.freed.next()]);
      const wasBusy = this.inFlight.size > 0;
      // With nothing in flight it asks even so, since the slots may all be with other runs.
      const hasRoom = (): boolean => this.inFlight.size === 0 || (slots.hasFree && this.inFlight.size < maxInFlight);
      while (!control.ending && hasRoom()) if (!(await control.endOnError(() => alone(() => this.startNext())))) break;
      if (!wasBusy && this.inFlight.size === 0) break;
      await changed;
    }
    this.noteWaiting();
  }

  private cancelOutdated(): void {
    const { backlog, log } = this.run;
    for (const [key, { life: before, cancel }] of this.inFlight) {
      const { phase, label, notes } = log.life(key);
      const stuck = backlog.needs(key).find((other) => log.life(other).phase === "parked");
      const cause =
        (!backlog.has(key) && "it was taken out of the plan") ||
        (phase === "ticked" && "it was ticked in the plan") ||
        (phase === "dropped" && "it was dropped") ||
        (label.hash !== before.label.hash && "its text was changed") ||
        (notes.length !== before.notes.length && "it is to be redone") ||
        (stuck && `it depends on ${log.life(stuck).label.id}, which did not land`);
      if (cause) cancel.abort(new CutShort(cause));
    }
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
    this.cancelOutdated();
    return true;
  }

  /** A task that waits only for one whose worker has finished. One at most starts on top of each, so little is wasted. */
  private nextAhead(): { key: string; ahead: BuiltAhead } | undefined {
    const { log, backlog, launcher } = this.run;
    if (!launcher.hasCallsToSpare()) return undefined;
    for (const [need, { ended }] of this.inFlight) {
      const life = log.life(need);
      if (!isBuilt(life) || life.redo || this.builtOn.has(need) || backlog.openNeeds(need).length > 0) continue;
      const key = log.state.keys.find((it) => {
        const { phase, label, redo } = log.life(it);
        const isFree = phase === "ready" && !redo && !label.noRetry && !this.inFlight.has(it);
        return isFree && backlog.openNeeds(it).join() === need && !backlog.hold(it);
      });
      if (key !== undefined) return { key, ahead: { key: need, ended } };
    }
    return undefined;
  }

  private next(): { key: string; ahead?: BuiltAhead } | undefined {
    for (const key of this.run.backlog.ready()) if (!this.inFlight.has(key)) return { key };
    return this.nextAhead();
  }

  private async startNext(): Promise<boolean> {
    const { run, inFlight, started } = this;
    const { backlog, control, log, request } = run;
    const next = (await this.readPlan()) && this.next();
    if (!next) return false;
    const { key, ahead } = next;
    const isPlanned = backlog.isPlanned(key);
    if (isPlanned && !started.has(key) && started.size >= (request.ceiling ?? Number.POSITIVE_INFINITY)) {
      // Ending now would keep the tasks in flight from their reviews.
      if (inFlight.size > 0) return false;
      const open = log.state.keys.filter((it) => !isDone(log.life(it))).length;
      throw control.end(
        "stopped",
        `the ceiling of ${request.ceiling} tasks is reached, with ${open} open. Run again to go on`,
      );
    }
    if (isPlanned && started.size === 0 && request.kind === "epic") await requireGreenStart(run);
    if (isPlanned) await backlog.source.take?.(key);
    started.add(key);
    if (ahead) this.builtOn.add(ahead.key);
    const cancel = new AbortController();
    const life = log.life(key);
    const signal = AbortSignal.any([control.signal, cancel.signal]);
    inFlight.set(key, { life, cancel, ended: this.runTask(key, signal, isPlanned, ahead) });
    return true;
  }

  private async runTask(key: string, signal: AbortSignal, isPlanned: boolean, ahead?: BuiltAhead): Promise<void> {
    const { run, reservations } = this;
    const { control, log, backlog, settings, request, alone } = run;
    const slot = run.group.slots.forTask();
    void slot.hold();
    const withFreshPlan: RunningTask["withFreshPlan"] = (action) =>
      alone(async () => {
        await this.readPlan();
        control.throwIfAborted(signal);
        await action?.();
      });
    await control.endOnError(() =>
      driveTask({ run, key, signal, reservations, slot, withFreshPlan, checksStarted: new Map() }, ahead),
    );
    const { phase, label, setback } = log.life(key);
    if (phase === "parked") this.cancelOutdated();
    if (phase === "parked" && !(settings.keep_going ?? request.kind !== "epic"))
      control.stopIf(`${label.id}: ${setback?.reason}`);
    if (isPlanned)
      await control.endOnError(() => alone(async () => control.stopIf(await backlog.source.settle?.(key))));
    reservations.release(key);
    slot.release();
    this.inFlight.delete(key);
    this.changes.notify();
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
