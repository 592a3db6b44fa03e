// A branch on a remote. It is read and pushed with the user's own login, and never forced.
import type { Repository } from "../../git/repository.ts";
import type { GitOptions } from "../../git/run.ts";
import { gitAsync } from "../../git/run.ts";
import { errorMessage, UserError } from "../../platform/errors.ts";
import { commitAt, isAncestor, linesOf } from "./repo.ts";

export interface RemoteBranch {
  /** A remote's name, or a URL. */
  remote: string;
  branch: string;
}

/** Nobody is there to type a password. */
const UNATTENDED: GitOptions = { env: { GIT_TERMINAL_PROMPT: "0" }, timeoutMs: 10 * 60_000 };

/** Where that branch is now, with its commits fetched. Empty if the remote has no such branch. */
export async function fetchBranch(repo: Repository, { remote, branch }: RemoteBranch): Promise<string> {
  const ref = `refs/heads/${branch}`;
  const listing = await gitAsync(repo.top, ["ls-remote", "--", remote, ref], UNATTENDED);
  const [tip = ""] =
    linesOf(listing)
      .map((line) => line.split("\t"))
      .find(([, name]) => name === ref) ?? [];
  if (tip && !(await commitAt(repo, tip)))
    await gitAsync(repo.top, ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", remote, ref], UNATTENDED);
  // It may have been forced in between.
  return tip && ((await commitAt(repo, tip)) || fetchBranch(repo, { remote, branch }));
}

/** False if the branch has moved there since we looked. */
export async function pushCommit(repo: Repository, commit: string, { remote, branch }: RemoteBranch): Promise<boolean> {
  const args = ["push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no", "--", remote];
  try {
    await gitAsync(repo.top, [...args, `${commit}:refs/heads/${branch}`], UNATTENDED);
    return true;
  } catch (error) {
    const now = await fetchBranch(repo, { remote, branch }).catch(() => "");
    if (now && !(await isAncestor(repo, now, commit))) return false;
    throw new UserError(
      `${branch} could not be pushed, and is kept here. Put this right, and run again: ${errorMessage(error)}`,
    );
  }
}
