import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { gitAsync } from "../../git/run.ts";
import { errorMessage, UserError } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import { decode, encode } from "../../text/bytes.ts";
import { gitFolders, isAncestor, linesOf } from "./repo.ts";

const TRAILER = "Domestique-Task";

export interface BranchCommit {
  sha: string;
  subject: string;
  /** Absent from a commit that no task made. */
  task?: { id: string; hash: string; isReviewed: boolean };
}

/** During a rebase no checkout is on the branch, yet the rebase will overwrite it. */
function isBeingRebased(repo: Repository, ref: string): boolean {
  return gitFolders(repo)
    .flatMap((gitDir) => ["rebase-merge", "rebase-apply"].map((state) => join(gitDir, state, "head-name")))
    .some((file) => readIfExists(file)?.trim() === ref);
}

/** The one branch that a run moves. Its commits name their tasks, so it is also the record of what is done. */
export class ResultBranch {
  readonly ref: string;
  /** Where the next task starts. */
  tip: string;
  /** Where the ref was when we last looked. Empty if it does not exist. */
  private at = "";
  /** Whether it has commits of earlier invocations that the user has not merged. */
  isResumed = false;

  private constructor(
    private readonly repo: Repository,
    readonly name: string,
    head: string,
  ) {
    this.ref = `refs/heads/${name}`;
    this.tip = head;
  }

  /** It goes on from its earlier work, or else from `head`. */
  static async open(repo: Repository, name: string, head: string, refs: Map<string, string>): Promise<ResultBranch> {
    const branch = new ResultBranch(repo, name, head);
    const ref = encode(branch.ref);
    const blocker = [...refs.keys()].find((other) => ref.startsWith(`${other}/`) || other.startsWith(`${ref}/`));
    if (blocker) throw new UserError(`Git cannot have ${name} beside ${decode(blocker)}. Rename that branch.`);
    branch.at = refs.get(ref) ?? "";
    if (!branch.at) return branch;
    await branch.refuseIfInUse();
    branch.isResumed = !(await isAncestor(repo, branch.at, head));
    if (branch.isResumed) branch.tip = branch.at;
    return branch;
  }

  private async refuseIfInUse(): Promise<void> {
    if (isBeingRebased(this.repo, this.ref)) {
      throw new UserError(`${this.name} is being rebased. Finish or abort that, switch branches, then run again.`);
    }
    const format = "--format=%(refname)%00%(worktreepath)%00%(symref)";
    const rows = linesOf(await gitAsync(this.repo.top, ["for-each-ref", format, this.ref, "refs/remotes/*/HEAD"]));
    for (const [ref, checkout, target] of rows.map((row) => row.split("\0"))) {
      if (ref === this.ref && checkout) {
        throw new UserError(
          `${this.name} is checked out in ${checkout}. Switch to another branch there, then run again.`,
        );
      }
      if (target && (ref === this.ref || target.replace(/^refs\/remotes\/[^/]+\//, "") === this.name)) {
        throw new UserError(`${this.name} is a default branch, or stands for another. Rename it, or use another id.`);
      }
    }
  }

  /** The line that marks a commit as a task's. */
  trailerFor(task: { id: string; hash: string }, isReviewed: boolean): string {
    return `${TRAILER}: ${this.name} ${task.id} ${task.hash}${isReviewed ? " reviewed" : ""}`;
  }

  /** The commits that `since` lacks, oldest first. */
  async commits(since: string): Promise<BranchCommit[]> {
    if (this.tip === since) return [];
    const format = `--format=%H%x00%s%x00%(trailers:key=${TRAILER},valueonly,separator=%x20)`;
    const args = ["log", "--reverse", "--topo-order", "--ignore-missing", format, this.tip, `^${since}`, "--"];
    return linesOf(await gitAsync(this.repo.top, args)).map((line) => {
      const [sha = "", subject = "", trailer = ""] = line.split("\0");
      const [branch, id = "", hash = "", mark] = trailer.split(" ");
      return branch === this.name
        ? { sha, subject, task: { id, hash, isReviewed: mark === "reviewed" } }
        : { sha, subject };
    });
  }

  /** The newest commit of each task, by the task's id. */
  async landed(since: string): Promise<Map<string, BranchCommit>> {
    return new Map((await this.commits(since)).flatMap((commit) => (commit.task ? [[commit.task.id, commit]] : [])));
  }

  /** It fails if anyone else has moved the branch. */
  async advanceTo(commit: string): Promise<void> {
    await this.refuseIfInUse();
    try {
      await gitAsync(this.repo.top, ["update-ref", "--no-deref", "-m", "domestique run", this.ref, commit, this.at]);
    } catch (error) {
      throw new UserError(`${this.name} could not be moved. Run again to land the saved work. ${errorMessage(error)}`);
    }
    this.tip = this.at = commit;
  }
}
