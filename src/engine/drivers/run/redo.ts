import { TICKS_ID } from "../../git/branch.ts";
import type { Work } from "../../git/work.ts";
import { rebaseWork, workOf } from "../../git/work.ts";
import type { RunEvent } from "../../records/state.ts";
import type { Life, LifeIn } from "../../task/life.ts";
import { mayLand, objection } from "../../task/life.ts";
import { buildCandidate, commitTask, gateCandidate } from "./land.ts";
import { adopt, keyOfCommit, parentOf, replay, rewritableFrom, workOfCommit } from "./replay.ts";
import type { Run } from "./run.ts";
import type { RunningTask, TaskCandidate } from "./running-task.ts";
import { keepWork } from "./running-task.ts";

/** The commit that a redo would replace. */
function ownCommit({ commits }: Life): string {
  return commits.length === 1 ? (commits[0]?.sha as string) : "";
}

/** Decides where a redo is built, unless a worker has begun on it. */
export async function placeRedo({ run, key }: RunningTask): Promise<void> {
  const { log, repo, branch } = run;
  const life = log.life(key);
  if (!life.redo || life.work) return;
  const replaces = (await rewritableFrom(run, ownCommit(life))) !== undefined;
  const work = await (replaces ? workOfCommit(run, ownCommit(life)) : workOf(repo, branch.tip, []));
  log.record({ type: "placed", key, replaces, work });
}

/** The commit that a task's work goes on top of. */
export function footingOf(run: Run, life: Life): Promise<string> | string {
  return life.redo?.replaces ? parentOf(run, ownCommit(life)) : run.branch.tip;
}

/** Whether a worker has handed back the very change that the user wanted redone. */
export async function isUnchanged(run: Run, life: Life, work: Work): Promise<boolean> {
  return life.redo?.replaces === true && (await workOfCommit(run, ownCommit(life))).versions === work.versions;
}

/** Takes a built redo one step on: through the gate, and once it may land, into its commit's place. */
export async function checkAndReplace(running: RunningTask, life: LifeIn<"checking" | "landing">): Promise<void> {
  const { run, key, slot, signal } = running;
  const candidate = await buildCandidate(running, life.work, await footingOf(run, life));
  const { work } = candidate;
  if (mayLand(life) && work.base === life.work.base) {
    slot.release();
    return run.queue.alone(() => replaceCommit(running, candidate), signal);
  }
  const evidence = await gateCandidate(running, candidate);
  if (!evidence) return addInstead(running);
  await running.withFreshPlan(async () => {
    const refusal = objection(evidence.findings);
    if (refusal) await keepWork(running, work, refusal.reason);
    run.log.record({ type: "checked", key, work, evidence });
  });
}

async function replaceCommit(running: RunningTask, candidate: TaskCandidate): Promise<void> {
  const { run, key } = running;
  const { log } = run;
  const old = ownCommit(log.life(key));
  const [, ...later] = (await rewritableFrom(run, old)) ?? [];
  // Another redo may have moved it while this one waited, and then it is checked again.
  if ((await parentOf(run, old)) !== candidate.onto) return;
  const sha = await commitTask(running, candidate, candidate.onto);
  const replayed = await replay(run, later, sha);
  await running.withFreshPlan(async () => {
    const misfits = (replayed.misfit?.rest ?? [])
      .filter(({ task }) => task?.id !== TICKS_ID)
      .map((commit) => ({ sha: commit.sha, key: keyOfCommit(run, commit.sha) }));
    const canLandAgain = ({ key: other, sha: its }: (typeof misfits)[number]): boolean =>
      other !== undefined && log.life(other).phase === "landed" && ownCommit(log.life(other)) === its;
    const isStillOurs = (await rewritableFrom(run, old))?.length === later.length + 1;
    if (!isStillOurs || !misfits.every(canLandAgain)) return addInstead(running);
    if (replayed.misfit) log.say(`After that redo, ${replayed.misfit.cause}. The tasks from there on land again.`);
    const outcome: RunEvent[] = [];
    for (const { key: other = "", sha: its } of misfits)
      outcome.push({ type: "unlanded", key: other, work: await workOfCommit(run, its) });
    outcome.push({ type: "landed", key, sha }, { type: "decided", task: key, before: old, after: sha });
    await adopt(run, replayed, outcome);
  });
}

/** The commit is no longer ours to replace, as after a push. What the redo changes in it becomes one more commit. */
async function addInstead({ run, key }: RunningTask): Promise<void> {
  const { repo, log, backlog } = run;
  const life = log.life(key) as LifeIn<"checking" | "landing">;
  const earlier = await rebaseWork(repo, await workOfCommit(run, ownCommit(life)), life.work.base);
  const work = await backlog.workBetween(earlier.commit, life.work.commit);
  log.record({ type: "placed", key, replaces: false, work });
  log.record({ type: "built", key, work });
}
