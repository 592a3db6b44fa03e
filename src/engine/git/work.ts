// A task's change while it is on no branch.
import { digest } from "../../git/fingerprint.ts";
import type { Repository } from "../../git/repository.ts";
import { gitAsync } from "../../git/run.ts";
import type { Change } from "./commits.ts";
import { changesBetween, collision, commitOf, emptyCommit, parseChanges, pathsIn } from "./commits.ts";
import { mergeCommits } from "./merge.ts";
import { commitAt } from "./repo.ts";

export interface Work {
  /** The commit that it was made on, and one on top of that which holds it. They are equal if it is empty. */
  base: string;
  commit: string;
  paths: string[];
  /** The same for two versions of a change if they add and remove the same lines of the same files. */
  patch: string;
  /** The same only if those files are the same too, before and after. So it tells where in a file the lines are. */
  versions: string;
  /** The files in which a merge left conflicts. */
  conflicts?: string[];
}

export async function workOf(repo: Repository, base: string, changes: Change[]): Promise<Work> {
  const commit = await commitOf(repo, base, changes);
  const args = [
    "diff-tree",
    "-r",
    "-z",
    "--raw",
    "--patch",
    "--unified=0",
    "--full-index",
    "--no-renames",
    base,
    commit,
  ];
  const diff = await gitAsync(repo.top, args, { encoding: "latin1" });
  const paths = pathsIn(parseChanges(diff));
  // Line numbers and the ids of text files change in a rebase. A binary file has nothing but its id.
  const patch = diff.slice(diff.indexOf("\0\0")).replace(/\n(?:@@ [^\n]*|index \S+(?: \d+)?(?=\n--- ))/g, "\n");
  return { base, commit: paths.length > 0 ? commit : base, paths, patch: digest(patch), versions: digest(diff) };
}

export function changesOf(repo: Repository, { base, commit }: Pick<Work, "base" | "commit">): Promise<Change[]> {
  return changesBetween(repo, base, commit);
}

/** The same change on top of `onto`. Files in conflict hold git's markers. */
export async function rebaseWork(repo: Repository, work: Work, onto: string): Promise<Work> {
  if (work.base === onto) return work;
  const [changes, meanwhile] = await Promise.all([changesOf(repo, work), changesBetween(repo, work.base, onto)]);
  if (!collision(changes, meanwhile)) return { ...work, base: onto, commit: await commitOf(repo, onto, changes) };
  const { tree, conflicts } = await mergeCommits(repo, [work.base], onto, work.commit);
  const merged = await workOf(repo, onto, await changesBetween(repo, onto, tree));
  return conflicts.length > 0 ? { ...merged, conflicts } : merged;
}

/** What a commit changes, as work on its parent. */
export async function workIn(repo: Repository, commit: string): Promise<Work> {
  const base = (await commitAt(repo, `${commit}^`)) || (await emptyCommit(repo));
  return workOf(repo, base, await changesBetween(repo, base, commit));
}
