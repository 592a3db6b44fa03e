import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { findRepository, type Repository } from "../../git/repository.ts";
import { gitAsync } from "../../git/run.ts";
import { UserError } from "../../platform/errors.ts";

export function repositoryAt(folder: string): Repository {
  // A git hook or alias sets these, and they would aim every worker's git at the user's checkout.
  for (const name of ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"]) delete process.env[name];
  const repo = existsSync(folder) ? findRepository(realpathSync(folder)) : undefined;
  if (!repo) throw new UserError(`${folder} is not in a git repository. Run this in one, or run \`git init\` first.`);
  return repo;
}

/** The git directory of each of the user's checkouts. */
export function gitFolders({ commonDir }: Repository): string[] {
  const linked = join(commonDir, "worktrees");
  return [commonDir, ...(existsSync(linked) ? readdirSync(linked) : []).map((name) => join(linked, name))];
}

/** The commit of every branch and tag, by full name, in bytes. */
export async function readRefs(repo: Repository): Promise<Map<string, string>> {
  const format = "--format=%(refname) %(objectname)";
  const lines = await gitAsync(repo.top, ["for-each-ref", format, "refs/heads", "refs/remotes", "refs/tags"], {
    encoding: "latin1",
  });
  return new Map(linesOf(lines).map((line) => line.split(" ") as [string, string]));
}

export function linesOf(output: string): string[] {
  return output.split("\n").filter(Boolean);
}

export async function isAncestor(repo: Repository, commit: string, of: string): Promise<boolean> {
  return commit === of || (await gitAsync(repo.top, ["rev-list", "-1", commit, `^${of}`, "--"])) === "";
}

/** Empty if there is no such commit. */
export async function commitAt({ top }: Repository, revision = "HEAD"): Promise<string> {
  return (await gitAsync(top, ["rev-parse", "--verify", "--quiet", `${revision}^{commit}`], { allow: [1] })).trim();
}

/** The branch that the user is on. Empty on a detached HEAD. */
export async function checkedOutBranch({ top }: Repository): Promise<string> {
  return (await gitAsync(top, ["symbolic-ref", "--quiet", "HEAD"], { allow: [1] })).trim().replace("refs/heads/", "");
}

/** Whether `tip` has commits that its base had at `before` and no longer has `now`, as after an amend or a reset. */
export async function holdsRemovedCommits(
  repo: Repository,
  tip: string,
  before: string,
  now: string,
): Promise<boolean> {
  if (before === now || !now || !before || !(await commitAt(repo, before))) return false;
  return !(await isAncestor(repo, before, now)) && isAncestor(repo, before, tip);
}
