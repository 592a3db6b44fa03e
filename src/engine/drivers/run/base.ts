// Keeps the run's branch up to date with the user's.
import { listed } from "../../../platform/output.ts";
import { failedChecks } from "../../gate/gate.ts";
import { mergeBases, mergeCommits } from "../../git/merge.ts";
import { commitAt } from "../../git/repo.ts";
import { objection } from "../../task/life.ts";
import type { BaseBranch, Run } from "./run.ts";
import { runChecks, runPlace } from "./run.ts";

export function baseName({ ref, tip }: BaseBranch): string {
  return ref?.replace("refs/heads/", "") ?? tip.slice(0, 12);
}

/**
 * Merges what the base has gained into the branch, if that is clean and passes the checks. Otherwise it says why not.
 * A rebase would rewrite commits that the user may have pushed, and each of them would need checking again.
 */
export async function catchUpWithBase(run: Run): Promise<string | undefined> {
  const { repo, log, branch, base, committer } = run;
  base.tip = (base.ref && (await commitAt(repo, base.ref))) || base.tip;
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

  log.say(`${name} has moved. Merging it into ${branch.name}, and checking the result.`);
  const merge = await committer.commit(tree, [branch.tip, base.tip], `Merge branch '${name}' into ${branch.name}\n`);
  const { red, detected } = log.state.commands;
  const excused = red.filter((check) => detected.includes(check));
  const failure = objection(failedChecks(await runChecks(run, merge, runPlace(run, "merge-"))), { red: [], excused });
  if (failure) return `${name} has moved, and merges without a conflict, but then the ${failure.reason}. ${byHand}`;
  await branch.advanceTo(merge);
  return undefined;
}
