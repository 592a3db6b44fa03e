// Takes a task out of a run. Its commits leave the branch where they are ours to rewrite, and are otherwise reverted.
import { Exit, UserError } from "../../../platform/errors.ts";
import { listed } from "../../../platform/output.ts";
import { trailerFor } from "../../git/branch.ts";
import { mergeBases } from "../../git/merge.ts";
import { rebaseWork } from "../../git/work.ts";
import type { RunEvent } from "../../records/state.ts";
import type { Replay } from "./replay.ts";
import { adopt, failureOf, parentOf, replay, rewritableFrom, workOfCommit } from "./replay.ts";
import type { PreparedRun, Run } from "./run.ts";

function cannotDrop({ log }: PreparedRun, key: string, cause: string): UserError {
  const { id } = log.life(key).label;
  const fix = `Drop what needs it first, or change it with \`domestique runs redo ${log.folder.name} ${id} NOTE\`.`;
  return new UserError(`Task ${id} is not dropped: ${cause}. ${fix}`, Exit.usage);
}

/** What can be told without running a check. */
export function requireDroppable(run: PreparedRun, key: string): void {
  const { log, backlog } = run;
  const { id } = backlog.task(key);
  const { phase, commits } = log.life(key);
  if (phase === "ticked" && commits.length === 0)
    throw new UserError(`Task ${id} was done outside this run, which so has nothing of it to take out.`, Exit.usage);
  const dependents = log.state.keys
    .filter((other) => !["dropped", "ticked"].includes(log.life(other).phase))
    .map((other) => backlog.task(other))
    .filter(({ after, buildsOn = after }) => buildsOn.includes(id))
    .map((task) => task.id);
  if (dependents.length > 0)
    throw cannotDrop(run, key, `${listed(dependents)} ${dependents.length > 1 ? "depend" : "depends"} on it`);
}

export async function dropTask(run: Run, key: string): Promise<void> {
  const { log, queue, control } = run;
  const hasCommits = await run.alone(async () => {
    if (log.life(key).commits.length > 0) return true;
    log.record({ type: "dropped", key });
    return false;
  });
  if (hasCommits) await queue.alone(() => takeOffBranch(run, key), control.signal);
}

async function takeOffBranch(run: Run, key: string): Promise<void> {
  const { log } = run;
  const own = log.life(key).commits.map(({ sha }) => sha);
  const [first = ""] = own;
  const commits = await rewritableFrom(run, first);
  const others = commits?.filter(({ sha }) => !own.includes(sha));
  const without = await (others ? replay(run, others, await parentOf(run, first), key) : revert(run, key, own));
  if (without.misfit) throw cannotDrop(run, key, `without it, ${without.misfit.cause}`);
  const outcome: RunEvent[] = [{ type: "dropped", key }];
  for (const sha of own) outcome.push({ type: "decided", task: key, before: sha, after: await parentOf(run, sha) });
  // A task that needed no change of its own may have had this one to thank for that.
  for (const other of run.backlog.landed())
    if (other !== key && (await changedNothing(run, other)))
      outcome.push({ type: "reopened", key: other, mayBeEmpty: true });
  await adopt(run, without, outcome);
}

/** Its commit may hold only its tick. An answer to a comment rests on no code. */
async function changedNothing(run: Run, key: string): Promise<boolean> {
  if (run.backlog.task(key).kind === "comment") return false;
  for (const { sha } of run.log.life(key).commits) if ((await workOfCommit(run, sha)).paths.length > 0) return false;
  return true;
}

async function revert(run: Run, key: string, own: string[]): Promise<Replay> {
  const { repo, log, backlog, branch, base, committer } = run;
  const stop = (cause: string): Replay => ({ tip: branch.tip, moved: [], misfit: { cause, rest: [] } });
  let reverted = branch.tip;
  for (const sha of own.toReversed()) {
    const work = await rebaseWork(repo, await backlog.workBetween(sha, await parentOf(run, sha)), reverted);
    if (work.conflicts) return stop(`later commits conflict in ${listed(work.conflicts)}`);
    reverted = work.commit;
  }
  const [forkPoint = base.tip] = await mergeBases(repo, branch.tip, base.tip);
  const ticked = backlog.onBranch().filter((other) => other !== key);
  const files = await backlog.withTicks((await backlog.workBetween(forkPoint, reverted)).commit, ticked);
  const facts = {
    title: `Revert "${log.life(key).label.title}"`,
    body: own.map((sha) => `This reverts commit ${sha}.`).join("\n"),
    paths: (await backlog.workBetween(branch.tip, reverted)).paths,
    // Its tests go with it, which the user has consented to by asking.
    trailers: ["Kind: behaviour", trailerFor(branch.name, { id: "(drop)", hash: "-", isReviewed: false })],
  };
  const tip = await committer.commit(files, [branch.tip], committer.message(facts, run.publish));
  const failure = await failureOf(run, tip, branch.tip);
  return failure ? stop(`the ${failure}`) : { tip, moved: [] };
}
