// Keeps the run's branch up to date with the user's, so that it merges cleanly and brings nothing back.
import { gitAsync } from "../../../git/run.ts";
import { listed } from "../../../platform/output.ts";
import { TICKS_ID, trailerFor } from "../../git/branch.ts";
import { hasSameFiles } from "../../git/commits.ts";
import { mergeBases } from "../../git/merge.ts";
import { commitAt, holdsRemovedCommits } from "../../git/repo.ts";
import { adopt, failureOf, replay } from "./replay.ts";
import type { BaseBranch, Run } from "./run.ts";

export function baseName({ name, ref, tip }: BaseBranch): string {
  return name ?? ref?.replace("refs/heads/", "") ?? tip.slice(0, 12);
}

/** Returns why the branch cannot follow its base, if it cannot. */
export async function catchUpWithBase(run: Run): Promise<string | undefined> {
  const { repo, log, branch, base } = run;
  const before = log.state.invocation?.baseTip ?? base.tip;
  base.tip = (base.ref && (await commitAt(repo, base.ref))) || base.tip;
  base.conflicts = [];
  const isRewritten = await holdsRemovedCommits(repo, branch.tip, before, base.tip);
  const follow = (): Promise<string | undefined> => (isRewritten ? rebaseOnBase(run, before) : mergeBase(run));
  const problem = await run.queue.alone(follow, run.control.signal);
  if (!problem && base.tip !== before) log.record({ type: "based", ref: base.ref, tip: base.tip });
  return problem;
}

/** A rebase would rewrite commits that the user may have pushed, and each of them would need checking again. */
async function mergeBase(run: Run): Promise<string | undefined> {
  const { repo, branch, base } = run;
  const bases = await mergeBases(repo, branch.tip, base.tip);
  if (bases.includes(branch.tip)) return undefined;
  return bases.includes(base.tip) ? alignTicks(run) : mergeIn(run, base, bases);
}

/** Merges another branch into the run's, if the result passes the checks. Otherwise it returns why not. */
export async function mergeIn(run: Run, base: BaseBranch, bases: string[]): Promise<string | undefined> {
  const { log, backlog, branch, committer } = run;
  const name = baseName(base);
  const { files, conflicts } = await backlog.mergedWith(base.tip, bases);
  base.conflicts = conflicts;
  const byHand = `Merge ${name} into ${branch.name} yourself, switch back, and run again`;
  if (conflicts.length > 0)
    return `${name} has moved, and conflicts with the branch in ${listed(conflicts)}. ${byHand}`;

  log.say(`${name} has moved. Merging it into ${branch.name}, and checking the result.`);
  const merge = await committer.commit(files, [branch.tip, base.tip], `Merge branch '${name}' into ${branch.name}\n`);
  const failure = await failureOf(run, merge, base.tip);
  if (failure) return `${name} has moved, and merges without a conflict, but then the ${failure}. ${byHand}`;
  await branch.advanceTo(merge);
  log.record({ type: "merged", sha: merge });
  return undefined;
}

/** The branch gives its ticks up while the user has edits in the plan, and gets them back once those are committed. */
async function alignTicks(run: Run): Promise<undefined> {
  const { repo, backlog, branch, base, committer } = run;
  const path = backlog.source.ticks?.path;
  if (path === undefined) return;
  const files = await backlog.withTicks((await backlog.workBetween(base.tip, branch.tip)).commit, backlog.onBranch());
  if (await hasSameFiles(repo, branch.tip, files)) return;
  const trailers = [trailerFor(branch.name, { id: TICKS_ID, hash: "-", isReviewed: false })];
  const message = committer.message({ title: "Update the plan's ticks", body: "", paths: [path], trailers });
  await branch.advanceTo(await committer.commit(files, [branch.tip], message));
}

/** The base has lost commits since `before`, and a merge would bring them back. Only our own unpushed ones are rewritten. */
async function rebaseOnBase(run: Run, before: string): Promise<string | undefined> {
  const { repo, log, backlog, branch, base } = run;
  const name = baseName(base);
  const cannot = (cause: string): string =>
    `${name} has lost commits that the branch is built on, and ${cause}. Run \`git rebase --onto ${name} ${before.slice(0, 12)} ${branch.name}\`, switch back, and run again`;
  const commits = (await branch.commits(before)).filter(({ changes }) => changes.length > 0);
  if (commits.some(({ task }) => !task)) return cannot("the branch has commits that no task made");
  const pushed =
    commits[0] && (await gitAsync(repo.top, ["for-each-ref", "--contains", commits[0].sha, "refs/remotes"]));
  if (pushed || log.state.delivery.pushed) return cannot("the branch has been pushed");

  log.say(`${name} has lost commits. Moving ${branch.name} onto it as it is now, and checking each commit.`);
  const replayed = await replay(run, commits, base.tip);
  if (replayed.misfit) return cannot(`without them, ${replayed.misfit.cause}`);
  await adopt(run, replayed);
  await backlog.open();
  return undefined;
}
