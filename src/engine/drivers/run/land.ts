// Puts a task's work through the gate on the branch as it stands: before its review, and again as it lands.
import { fillText } from "../../../packs/texts.ts";
import { listed } from "../../../platform/output.ts";
import type { Evidence } from "../../gate/evidence.ts";
import { runGate } from "../../gate/gate.ts";
import { trailerFor } from "../../git/branch.ts";
import type { Work } from "../../git/work.ts";
import { rebaseWork } from "../../git/work.ts";
import type { LifeIn } from "../../task/life.ts";
import { mayLand, objection } from "../../task/life.ts";
import { bullets } from "../../text.ts";
import type { RunningTask, TaskCandidate } from "./running-task.ts";
import { placeOf, recordSetback } from "./running-task.ts";

const MAX_COMMITS_NAMED = 20;

/** The work on top of `onto`, with the task's tick. Only a commit that may land is made under the user's name. */
async function buildCandidate(
  { run, key }: RunningTask,
  made: Work,
  onto: string,
  mayLand: boolean,
): Promise<TaskCandidate> {
  const { repo, log, backlog, committer, publish } = run;
  const work = await rebaseWork(repo, made, onto);
  if (work.conflicts) return { onto, work };
  const files = await backlog.withTicks(work.commit, [key]);
  if (files === onto || !mayLand) return { onto, work, commit: files === onto ? undefined : files };

  const { id, hash } = backlog.task(key);
  const trailer = trailerFor(run.branch.name, { id, hash, isReviewed: log.life(key).approved === work.patch });
  const message = committer.message(backlog.commitFacts(key, work.paths, [trailer]), publish);
  return { onto, work, commit: await committer.commit(files, [onto], message) };
}

async function gateCandidate(
  running: RunningTask,
  { work, commit = work.commit }: TaskCandidate,
): Promise<Evidence | undefined> {
  if (work.conflicts) return undefined;
  const { run, key, checksStarted } = running;
  const { attempt } = run.log.life(key);
  // Checks of one task may overlap in the merge queue, so each has logs of its own.
  const number = (checksStarted.get(attempt) ?? 0) + 1;
  checksStarted.set(attempt, number);
  const place = placeOf(running, number > 1 ? `${number}-` : "");
  return runGate({
    repo: run.repo,
    folder: run.request.folder,
    // Another task may have made the same change meanwhile.
    task: { ...run.backlog.task(key), allowEmpty: true },
    work,
    commit,
    place,
    testbed: run.workspace,
    proofs: run.proofs,
    mutate: run.settings.mutate,
    mustPassGiven: run.request.kind === "job",
    onStep: (step) => run.display.showActivity(key, step),
  });
}

/** The checks come before the review, since they cost no model call. */
export async function checkWork(running: RunningTask, life: LifeIn<"checking">): Promise<void> {
  const { run, key } = running;
  const candidate = await buildCandidate(running, life.work, run.branch.tip, false);
  const evidence = await gateCandidate(running, candidate);
  if (!evidence || objection(evidence.findings)) return recordRefusal(running, life.work, candidate, evidence);
  await running.withFreshPlan(async () => run.log.record({ type: "checked", key, work: candidate.work, evidence }));
}

/** Takes the task through the merge queue. Its worker's slot is free meanwhile. */
export async function landWork(running: RunningTask, life: LifeIn<"landing">): Promise<void> {
  const { run, key, queue, reservations, slot } = running;
  const { log, branch } = run;
  slot.release();
  await reservations.waitFor(key, life.work.paths);
  let hasPassed = false;
  const [candidate, evidence] = await queue.submit({
    build: (onto) => buildCandidate(running, life.work, onto, true),
    check: (built) => gateCandidate(running, built),
    decide: ({ work, commit }, found) =>
      running.withFreshPlan(async () => {
        if (!found || objection(found.findings)) return;
        hasPassed = true;
        log.record({ type: "checked", key, work, evidence: found });
        if (!mayLand(log.life(key))) return;
        if (commit) await branch.advanceTo(commit);
        log.record({ type: "landed", key, sha: commit });
      }),
  });
  if (!hasPassed) await recordRefusal(running, life.work, candidate, evidence);
}

/** Tells a fault of the task's own from a clash with what has landed since it started. */
async function recordRefusal(
  running: RunningTask,
  own: Work,
  candidate: TaskCandidate,
  evidence?: Evidence,
): Promise<void> {
  const { run, key, slot, reservations, queue } = running;
  const { work, onto } = candidate;
  const failure = evidence && objection(evidence.findings);
  const mayClash = failure?.kind === "check" && onto !== own.base;
  const alone = mayClash && (await gateCandidate(running, { onto: own.base, work: own }));
  if (evidence) run.log.record({ type: "noted", key, facts: { evidence } });
  if (failure && (!alone || objection(alone.findings))) return recordSetback(running, failure, work, work);

  const commits = (await run.branch.commits(own.base)).slice(-MAX_COMMITS_NAMED);
  const landed = bullets(commits.map(({ sha, subject }) => `${sha.slice(0, 7)} ${subject}`)).join("\n");
  const { conflicts = [] } = work;
  const [reason, detail] = failure
    ? [
        `it passes alone, but beside the tasks that landed first, the ${failure.reason}`,
        await fillText("engine-clash", { landed, failure: failure.detail ?? failure.reason }),
      ]
    : [
        `it conflicts with the branch in ${listed(conflicts)}`,
        await fillText("engine-conflict", { landed, files: bullets(conflicts).join("\n") }),
      ];
  if (!reservations.has(key)) {
    slot.release();
    await reservations.waitFor(key, own.paths, { reserve: true });
    await queue.flush();
    // The worker should meet the branch as it is now, so the step is taken again.
    if (onto !== run.branch.tip) return;
  }
  await recordSetback(running, { kind: "clash", reason, detail }, own, work);
}
