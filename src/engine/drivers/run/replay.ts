// Makes the branch's commits again on top of another commit, and checks each. It moves no ref.
import { gitAsync } from "../../../git/run.ts";
import { listed } from "../../../platform/output.ts";
import type { BranchCommit } from "../../git/branch.ts";
import { TICKS_ID } from "../../git/branch.ts";
import { messageOf } from "../../git/commits.ts";
import { mergeBases } from "../../git/merge.ts";
import { commitAt, isAncestor, linesOf } from "../../git/repo.ts";
import type { Work } from "../../git/work.ts";
import { rebaseWork } from "../../git/work.ts";
import type { RunLog } from "../../records/log.ts";
import type { RunEvent } from "../../records/state.ts";
import { objection } from "../../task/life.ts";
import type { PreparedRun, Run } from "./run.ts";
import { failuresOn, runPlace } from "./run.ts";

export interface Replay {
  tip: string;
  /** Each commit that was made again. `to` is absent if nothing was left of it. */
  moved: { from: string; to?: string; isMerge: boolean }[];
  /** The first commit that does not fit, with why, and all that follow it. */
  misfit?: { cause: string; rest: BranchCommit[] };
}

export async function failureOf(
  run: Run,
  commit: string,
  parent: string,
  verify?: string[],
): Promise<string | undefined> {
  return objection(await failuresOn(run, commit, parent, runPlace(run, `${commit.slice(0, 7)}-`), verify))?.reason;
}

export function keyOfCommit({ log }: PreparedRun, sha: string): string | undefined {
  return [...log.state.tasks].find(([, { life }]) => life.commits.some((it) => it.sha === sha))?.[0];
}

export async function parentOf({ repo }: PreparedRun, sha: string): Promise<string> {
  return commitAt(repo, `${sha}^`);
}

/** What a commit changes, without its ticks. */
export async function workOfCommit(run: PreparedRun, sha: string): Promise<Work> {
  return run.backlog.workBetween(await parentOf(run, sha), sha);
}

/** What a commit comes to on top of `tip`. `ticked` are the tasks that are done by then. */
async function remade(
  run: Run,
  { sha, parents: [, merged] }: BranchCommit,
  tip: string,
  ticked: () => string[],
): Promise<{ files: string; conflicts: string[]; needsCheck: boolean }> {
  const { repo, backlog } = run;
  if (merged)
    return {
      ...(await backlog.mergedWith(merged, await mergeBases(repo, tip, merged), tip, ticked())),
      needsCheck: true,
    };
  const { commit, paths, conflicts } = await rebaseWork(repo, await workOfCommit(run, sha), tip);
  const key = keyOfCommit(run, sha);
  const files = conflicts ? tip : await backlog.withTicks(commit, key ? [key] : []);
  return { files, conflicts: conflicts ?? [], needsCheck: paths.length > 0 };
}

/** `dropped` is a task that the new commits are to do without. */
export async function replay(run: Run, commits: BranchCommit[], onto: string, dropped?: string): Promise<Replay> {
  const { repo, backlog, committer } = run;
  const moved: Replay["moved"] = [];
  let tip = onto;
  for (const [at, commit] of commits.entries()) {
    const { sha, subject } = commit;
    const [, ...merged] = commit.parents;
    const stop = (cause: string): Replay => ({ tip, moved, misfit: { cause, rest: commits.slice(at) } });
    const ticked = (): string[] => {
      const notYet = [dropped, ...commits.slice(at).map((it) => keyOfCommit(run, it.sha))];
      return backlog.onBranch().filter((key) => !notYet.includes(key));
    };
    const { files, conflicts, needsCheck } = await remade(run, commit, tip, ticked);
    if (conflicts.length > 0) return stop(`"${subject}" conflicts in ${listed(conflicts)}`);
    const to = files === tip ? undefined : await committer.commit(files, [tip, ...merged], await messageOf(repo, sha));
    const verify = backlog.find(keyOfCommit(run, sha) ?? "")?.verify;
    const failure = to && needsCheck && (await failureOf(run, to, merged[0] ?? tip, verify));
    if (failure) return stop(`at "${subject}", the ${failure}`);
    moved.push({ from: sha, to, isMerge: merged.length > 0 });
    tip = to ?? tip;
  }
  return { tip, moved };
}

/** What is true once the branch is at `tip`. */
interface Rewrite {
  tip: string;
  events: RunEvent[];
}

/**
 * Moves the branch to the end of a replay, and records that with `outcome`. What it held before keeps a ref. All of it
 * is noted in the log first, so that a kill just after the move loses none of it.
 */
export async function adopt(run: Run, { tip, moved }: Replay, outcome: RunEvent[] = []): Promise<void> {
  const { repo, log, branch } = run;
  const events: RunEvent[] = [];
  for (const { from, to, isMerge } of moved) {
    if (to && isMerge) events.push({ type: "merged", sha: to });
    const key = keyOfCommit(run, from);
    if (key) events.push({ type: "moved", key, from, to });
  }
  await gitAsync(repo.top, ["update-ref", `${log.folder.keptRefs}/before-${branch.tip.slice(0, 7)}`, branch.tip]);
  log.startWriting();
  log.record({ type: "saved", name: "rewrite", value: { tip, events: [...events, ...outcome] } satisfies Rewrite });
  await branch.advanceTo(tip);
  settleRewrite(log, branch.tip);
}

/** Records what `adopt` noted, if the branch did move. */
export function settleRewrite(log: RunLog, tip: string): void {
  const rewrite = log.state.saved.rewrite as Rewrite | undefined;
  if (!rewrite) return;
  if (rewrite.tip === tip) for (const event of rewrite.events) log.record(event);
  log.record({ type: "saved", name: "rewrite", value: undefined });
}

/** Whether it is just as the run made it. A commit that the user has amended keeps its trailer, and is theirs. */
export function isOurs({ log }: PreparedRun, { sha, task }: BranchCommit): boolean {
  return log.state.made.has(sha) || task?.id === TICKS_ID;
}

/** Leaves out what merges brought in. */
function alongFirstParents(commits: BranchCommit[]): BranchCommit[] {
  const bySha = new Map(commits.map((it) => [it.sha, it]));
  const line: BranchCommit[] = [];
  for (let commit = commits.at(-1); commit; commit = bySha.get(commit.parents[0] ?? "")) line.push(commit);
  return line.reverse();
}

/**
 * The branch's commits from `sha` on, if they are ours to rewrite: each is just as we made it, and is neither pushed
 * nor held by another branch or a tag.
 */
export async function rewritableFrom(run: PreparedRun, sha: string): Promise<BranchCommit[] | undefined> {
  const { repo, log, branch } = run;
  const { made, delivery } = log.state;
  if (!made.has(sha) || !(await commitAt(repo, sha)) || (await branch.isCheckedOut())) return undefined;
  const commits = alongFirstParents(await branch.commits(await parentOf(run, sha)));
  const areOurs = commits[0]?.sha === sha && commits.every((it) => isOurs(run, it));
  const query = ["for-each-ref", "--format=%(refname)", "--contains", sha, "refs/heads", "refs/remotes", "refs/tags"];
  const isHeld = linesOf(await gitAsync(repo.top, query)).some((ref) => ref !== branch.ref);
  const isPushed = delivery.pushed && (await isAncestor(repo, sha, delivery.pushed.commit));
  return areOurs && !isHeld && !isPushed ? commits : undefined;
}
