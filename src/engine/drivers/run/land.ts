// Takes a task's work through the merge queue: the gate, on top of what lands before it, and then the commit.
import { fillText } from "../../../packs/texts.ts";
import { listed } from "../../../platform/output.ts";
import { runChecks } from "../../gate/checks.ts";
import type { Evidence } from "../../gate/evidence.ts";
import { runGate } from "../../gate/gate.ts";
import { trailerFor } from "../../git/branch.ts";
import { hasSameFiles } from "../../git/commits.ts";
import type { Work } from "../../git/work.ts";
import { rebaseWork } from "../../git/work.ts";
import type { LifeIn, Setback } from "../../task/life.ts";
import { mayLand, objection } from "../../task/life.ts";
import { bullets } from "../../text.ts";
import type { StepPlace } from "../../workspace/setup.ts";
import type { QueuePlace } from "./merge-queue.ts";
import type { Run } from "./run.ts";
import type { GatedTrial, Queued, RunningTask, TaskCandidate } from "./running-task.ts";
import { leaveQueue, placeOf, recordSetback } from "./running-task.ts";

const MAX_COMMITS_NAMED = 20;
/** To overtake a slow review costs two more checks, so a task first waits for about that long. */
const MIN_PATIENCE_MS = 2000;

/** The work on top of `onto`, with the task's tick. */
export async function buildCandidate({ run, key }: RunningTask, made: Work, onto: string): Promise<TaskCandidate> {
  const work = await rebaseWork(run.repo, made, onto);
  const files = work.conflicts ? onto : await run.backlog.withTicks(work.commit, [key]);
  return { onto, work, commit: files === onto ? undefined : files };
}

/** The commit that lands, which unlike a candidate is made under the user's name. */
export function commitTask({ run, key }: RunningTask, { work, commit }: TaskCandidate, onto: string): Promise<string> {
  const { log, backlog, branch, committer, publish } = run;
  const { id, hash } = backlog.task(key);
  const trailer = trailerFor(branch.name, { id, hash, isReviewed: log.life(key).approved === work.patch });
  const message = committer.message(backlog.commitFacts(key, work.paths, [trailer]), publish);
  return committer.commit(commit ?? work.commit, [onto], message);
}

/** Checks of one attempt may be many, so each has logs of its own. */
function nextPlace(running: RunningTask): StepPlace {
  const { logPrefix } = placeOf(running);
  const number = (running.checksStarted.get(logPrefix) ?? 0) + 1;
  running.checksStarted.set(logPrefix, number);
  return placeOf(running, number > 1 ? `${number}-` : "");
}

/** A candidate with conflicts has no evidence. */
export async function gateCandidate(
  running: RunningTask,
  { work, commit = work.commit }: TaskCandidate,
  inQueue: Pick<StepPlace, "signal" | "beforeRetry"> = {},
): Promise<Evidence | undefined> {
  const { run, key } = running;
  if (work.conflicts) return undefined;
  return runGate({
    repo: run.repo,
    folder: run.request.folder,
    // Another task may have made the same change meanwhile.
    task: { ...run.backlog.task(key), allowEmpty: true },
    work,
    commit,
    place: { ...nextPlace(running), ...inQueue },
    testbed: run.workspace,
    proofs: running.queued?.proofs,
    mutate: run.settings.mutate,
    mustPassGiven: run.request.kind === "job",
  });
}

/** Undefined if the queue changed meanwhile, so that the result says nothing of what would land. */
async function checkInQueue(running: RunningTask, place: QueuePlace<TaskCandidate>): Promise<GatedTrial | undefined> {
  const trial = await place.startCheck(running.signal);
  const signal = AbortSignal.any([running.signal, trial.outdated]);
  const startedAt = Date.now();
  try {
    const evidence = await gateCandidate(running, trial.candidate, {
      signal,
      beforeRetry: () => place.afterChecksAhead(signal),
    });
    const patienceMs = Math.max(MIN_PATIENCE_MS, 2 * (Date.now() - startedAt));
    await place.afterChecksAhead(signal);
    signal.throwIfAborted();
    place.endCheck(evidence && !objection(evidence.findings) ? "passed" : "failed");
    return { ...trial, evidence, patienceMs };
  } catch (error) {
    if (!trial.outdated.aborted) throw error;
    return undefined;
  }
}

/** Takes a built task one step on. It keeps its place in the queue from one step to the next. */
export async function checkAndLand(running: RunningTask, life: LifeIn<"checking" | "landing">): Promise<void> {
  const { run, key, slot, reservations } = running;
  const { log } = run;
  // One that has a review ahead keeps its slot for that.
  if (life.phase === "landing" || reservations.blocks(key, life.work.paths)) slot.release();
  if (!running.queued) {
    await reservations.waitFor(key, life.work.paths);
    const place = run.queue.join((onto) => buildCandidate(running, life.work, onto));
    running.queued = { own: life.work, place, proofs: new Map() };
  }
  const { queued } = running;
  if (queued.trial && !queued.trial.outdated.aborted && mayLand(life)) return land(running, queued.place, queued.trial);

  const trial = await checkInQueue(running, queued.place);
  queued.trial = trial;
  if (!trial) return;
  const { candidate, evidence } = trial;
  if (!evidence || objection(evidence.findings)) return recordRefusal(running, queued, trial);
  await running.withFreshPlan(async () => log.record({ type: "checked", key, work: candidate.work, evidence }));
}

async function land(running: RunningTask, place: QueuePlace<TaskCandidate>, trial: GatedTrial): Promise<void> {
  const { run, key } = running;
  const { repo, log, branch, backlog } = run;
  await place.reachFront(trial.patienceMs, running.signal);
  if (trial.outdated.aborted) return;
  await running.withFreshPlan(async () => {
    if (!mayLand(log.life(key)) || backlog.openNeeds(key).length > 0) return;
    const { candidate } = trial;
    const onto = branch.tip;
    // The user may have edited the plan since, which changes where its tick goes.
    const files = await backlog.withTicks(candidate.work.commit, [key]);
    const isSame = await Promise.all([
      hasSameFiles(repo, candidate.onto, onto),
      hasSameFiles(repo, candidate.commit ?? candidate.onto, files),
    ]);
    if (isSame.includes(false)) return leaveQueue(running);
    const sha = candidate.commit && (await commitTask(running, candidate, onto));
    const isRedo = log.life(key).redo !== undefined;
    if (sha) await branch.advanceTo(sha);
    log.record({ type: "landed", key, sha });
    if (sha && isRedo) log.record({ type: "decided", task: key, before: onto, after: sha });
    place.leave(true);
  });
}

/** Tells a fault of the task's own from a clash with what lands before it. */
async function recordRefusal(running: RunningTask, { own, place }: Queued, trial: GatedTrial): Promise<void> {
  const { run, key, slot, reservations, signal } = running;
  const { repo, log, branch } = run;
  const { candidate, evidence } = trial;
  const { work, onto } = candidate;
  const failure = evidence && objection(evidence.findings);
  if (evidence) log.record({ type: "noted", key, facts: { evidence } });
  if (failure && (failure.kind !== "check" || !(await passesAlone(running, own, onto))))
    return recordSetback(running, failure, work, work);

  // What it clashes with may never land.
  slot.release();
  await place.reachFront(trial.patienceMs, signal);
  if (trial.outdated.aborted) return;
  leaveQueue(running);
  if (!reservations.has(key)) {
    await reservations.waitFor(key, own.paths, { reserve: true });
    await run.queue.flush(signal);
    // The worker should meet the branch as it is now, so the step is taken again.
    if (!(await hasSameFiles(repo, onto, branch.tip))) return;
  }
  await recordSetback(running, await clashOf(run, own, work, failure), own, work);
}

async function passesAlone(running: RunningTask, own: Work, onto: string): Promise<boolean> {
  const { run, key } = running;
  if ((await run.backlog.workBetween(own.base, onto)).paths.length === 0) return false;
  const { findings } = await runChecks({
    testbed: run.workspace,
    place: nextPlace(running),
    commit: own.commit,
    parent: own.base,
    verify: run.backlog.task(key).verify,
    mustPassGiven: run.request.kind === "job",
    // It has failed twice already, so a third failure needs no second try.
    purpose: "experiment",
  });
  return !objection(findings);
}

async function clashOf(run: Run, own: Work, { conflicts = [] }: Work, failure?: Setback): Promise<Setback> {
  const commits = (await run.branch.commits(own.base)).slice(-MAX_COMMITS_NAMED);
  const landed = bullets(commits.map(({ sha, subject }) => `${sha.slice(0, 7)} ${subject}`)).join("\n");
  if (!failure) {
    const detail = await fillText("engine-conflict", { landed, files: bullets(conflicts).join("\n") });
    return { kind: "clash", reason: `it conflicts with the branch in ${listed(conflicts)}`, detail };
  }
  return {
    kind: "clash",
    reason: `it passes alone, but beside the tasks that landed first, the ${failure.reason}`,
    detail: await fillText("engine-clash", { landed, failure: failure.detail ?? failure.reason }),
  };
}
