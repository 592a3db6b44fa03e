// What the steps of a task in flight share. Each step does what the task's phase calls for, and records what happened.
import { tmpdir } from "node:os";
import { headlessClient } from "../../../agents/executors.ts";
import type { Agent } from "../../../agents/resolve.ts";
import { gitAsync } from "../../../git/run.ts";
import { DISK_IS_FULL, fullDisk } from "../../../platform/disk.ts";
import type { Evidence } from "../../gate/evidence.ts";
import type { GateRequest } from "../../gate/subject.ts";
import { writeCommit } from "../../git/commits.ts";
import type { Work } from "../../git/work.ts";
import { changesOf } from "../../git/work.ts";
import type { BriefRequest } from "../../task/briefs.ts";
import type { Setback } from "../../task/life.ts";
import type { StepPlace } from "../../workspace/setup.ts";
import type { Candidate, QueuePlace, QueueTrial } from "./merge-queue.ts";
import type { Run } from "./run.ts";
import { commandTeller } from "./run.ts";
import type { Reservations, Slot } from "./turns.ts";

export interface TaskCandidate extends Candidate {
  work: Work;
}

/** A candidate that has been through the gate. One with conflicts has no evidence. */
export interface GatedTrial extends QueueTrial<TaskCandidate> {
  evidence?: Evidence;
  /** How long it waits for the reviews ahead of it. */
  patienceMs: number;
}

export interface Queued {
  /** The work as the worker left it. */
  own: Work;
  place: QueuePlace<TaskCandidate>;
  trial?: GatedTrial;
  proofs: GateRequest["proofs"];
}

/** The task that another is started on top of, while the gate is still at work on it. */
export interface BuiltAhead {
  key: string;
  /** Settles once that task has landed or is set aside. */
  ended: Promise<unknown>;
}

export interface RunningTask {
  run: Run;
  key: string;
  /** Aborted when the run is, or when this task alone is cancelled. */
  signal: AbortSignal;
  reservations: Reservations;
  slot: Slot;
  /** Present while it is in the merge queue. */
  queued?: Queued;
  /** Reads the plan again, and then runs `action`, unless that has cancelled the task. The plan is not read meanwhile. */
  withFreshPlan(action?: () => Promise<void>): Promise<void>;
  /** How many checks each attempt has started. It numbers their logs. */
  checksStarted: Map<string, number>;
}

export function leaveQueue(running: RunningTask): void {
  running.queued?.place.leave();
  running.queued = undefined;
}

/** Logs are named for the attempt, as in `2-check.log`. That is `1.3-` after three interruptions, and `redo1-2-` after a redo. */
export function placeOf({ run: { log }, key, signal }: RunningTask, step = ""): StepPlace {
  const { attempt, interruptions, notes, label } = log.life(key);
  const number = `${notes.length > 0 ? `redo${notes.length}-` : ""}${attempt}${interruptions > 0 ? `.${interruptions}` : ""}`;
  const logPrefix = log.folder.file(`tasks/${key}/${number}-${step}`);
  return { id: label.id, key, attempt, logPrefix, signal, onCommand: commandTeller(log, key) };
}

export async function briefRequest({ run, key }: RunningTask, agent: Agent, ahead?: BuiltAhead): Promise<BriefRequest> {
  const { repo, backlog, log } = run;
  const withTopInstructions = !(await headlessClient(agent.executor)).readsInstructions;
  return {
    repo,
    task: backlog.task(key),
    life: log.life(key),
    context: backlog.context(key, ahead?.key),
    withTopInstructions,
  };
}

/** Gives work that has not landed a ref, which the report names and which keeps git from collecting it. */
export async function keepWork(
  { run: { repo, log }, key }: RunningTask,
  work: Work | undefined,
  reason: string,
): Promise<void> {
  if (!work?.paths.length) return;
  const message = `${key}: attempt ${log.life(key).attempt}, not landed\n\n${reason}`;
  const commit = await writeCommit(repo, work.base, await changesOf(repo, work), message);
  const keptRef = `${log.folder.keptRefs}/${key}-${commit.slice(0, 7)}`;
  const input = `update ${keptRef} ${commit}\nupdate ${log.folder.keptRefs}/${key}-work ${work.commit}\n`;
  await gitAsync(repo.top, ["update-ref", "--stdin"], { input });
  log.record({ type: "noted", key, facts: { keptRef } });
}

/** `work` is all that the attempt made, and `kept` what the next one goes on from. */
export async function recordSetback(running: RunningTask, setback: Setback, work?: Work, kept?: Work): Promise<void> {
  const { control, workspace, repo } = running.run;
  const full = fullDisk([workspace.pool.folder, repo.commonDir, tmpdir()], `${setback.reason} ${setback.detail}`);
  // That is no fault of the task's, so it uses no attempt.
  if (full) throw control.pause(`${DISK_IS_FULL} (the one that holds ${full})`);
  await keepWork(running, work, setback.reason);
  control.throwIfAborted(running.signal);
  running.run.log.record({ type: "failed", key: running.key, setback, work: kept });
}
