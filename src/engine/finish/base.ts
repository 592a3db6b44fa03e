import { gitAsync } from "../../git/run.ts";
import { listed } from "../../platform/output.ts";
import { mergeBases, mergeCommits } from "../git/merge.ts";
import { linesOf } from "../git/repo.ts";
import type { Run } from "../run.ts";

/** The user's branch that the result is for. */
export interface BaseBranch {
  /** Absent if the run started from a detached HEAD. */
  ref?: string;
  /** Where it was when we last looked. */
  tip: string;
  /** The files that keep the result from merging into it. */
  conflicts: string[];
}

export function baseName({ ref, tip }: BaseBranch): string {
  return ref?.replace("refs/heads/", "") ?? tip.slice(0, 12);
}

/**
 * Merges what the base has gained into the branch, if that is clean and passes the checks. Otherwise it says why not.
 * A rebase would rewrite commits that the user may have pushed, and each of them would need checking again.
 */
export async function catchUpWithBase(run: Run): Promise<string | undefined> {
  const { repo, branch, base, committer } = run;
  const lookup = base.ref && ["rev-parse", "-q", "--verify", base.ref];
  base.tip = (lookup && linesOf(await gitAsync(repo.top, lookup, { allow: [1] }))[0]) || base.tip;
  base.conflicts = [];
  const bases = await mergeBases(repo, branch.tip, base.tip);
  // One is an ancestor of the other, so there is nothing to merge.
  if (bases.includes(base.tip) || bases.includes(branch.tip)) return undefined;

  const name = baseName(base);
  const { tree, conflicts } = await mergeCommits(repo, bases, branch.tip, base.tip);
  base.conflicts = conflicts;
  const byHand = `Merge ${name} into ${branch.name} yourself, switch back, and run again`;
  if (conflicts.length > 0)
    return `${name} has moved, and conflicts with the branch in ${listed(conflicts)}. ${byHand}`;

  run.display.say(`${name} has moved. Merging it into ${branch.name}, and checking the result.`);
  const merge = await committer.commit(tree, [branch.tip, base.tip], `Merge branch '${name}' into ${branch.name}\n`);
  const failure = await run.checkCommit(merge, run.place("merge-"));
  if (failure) return `${name} has moved, and merges without a conflict, but then the ${failure.reason}. ${byHand}`;
  await branch.advanceTo(merge);
  return undefined;
}
