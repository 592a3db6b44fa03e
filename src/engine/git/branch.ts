import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { gitAsync } from "../../git/run.ts";
import { errorMessage, UserError } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import { decode, encode } from "../../text/bytes.ts";
import type { Difference } from "./commits.ts";
import { parseChanges } from "./commits.ts";
import { gitFolders, isAncestor, linesOf } from "./repo.ts";

const TRAILER = "Domestique-Task";

/** What a commit's trailer says of the task that made it. */
export interface TaskMark {
  id: string;
  hash: string;
  isReviewed: boolean;
}

export interface BranchCommit {
  sha: string;
  subject: string;
  /** Absent from a commit that no run of this branch made. */
  task?: TaskMark;
  /** The commits that its message says it reverts. */
  reverts: string[];
  /** A merge has none. */
  changes: Difference[];
}

export function trailerFor(branch: string, { id, hash, isReviewed }: TaskMark): string {
  return `${TRAILER}: ${branch} ${id} ${hash}${isReviewed ? " reviewed" : ""}`;
}

/** The commits of `tip` that `since` lacks, oldest first. */
export async function commitsOn(repo: Repository, branch: string, tip: string, since: string): Promise<BranchCommit[]> {
  if (tip === since) return [];
  const format = `--format=%x00%x00%x00%H%n%s%n%(trailers:key=${TRAILER},valueonly,separator=%x20)%n%b`;
  const flags = [
    "--reverse",
    "--topo-order",
    "--ignore-missing",
    "--root",
    "--raw",
    "-z",
    "--no-abbrev",
    "--no-renames",
  ];
  const range = since ? [tip, `^${since}`] : [tip];
  const output = await gitAsync(repo.top, ["log", ...flags, format, ...range, "--"], { encoding: "latin1" });
  return output
    .split(/\0{3}(?!\0)/)
    .slice(1)
    .map((entry) => {
      const [sha = "", subject = "", trailer = ""] = decode(entry).split("\n", 3);
      const [name, id = "", hash = "", mark] = trailer.split(" ");
      return {
        sha,
        subject,
        task: name === branch ? { id, hash, isReviewed: mark === "reviewed" } : undefined,
        reverts: entry.match(/(?<=^This reverts commit )[0-9a-f]{40,}/gm) ?? [],
        changes: parseChanges(entry),
      };
    });
}

/** During a rebase no checkout is on the branch, yet the rebase will overwrite it. */
function isBeingRebased(repo: Repository, ref: string): boolean {
  return gitFolders(repo)
    .flatMap((gitDir) => ["rebase-merge", "rebase-apply"].map((state) => join(gitDir, state, "head-name")))
    .some((file) => readIfExists(file)?.trim() === ref);
}

/** The one branch that a run moves. */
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

  commits(since: string): Promise<BranchCommit[]> {
    return commitsOn(this.repo, this.name, this.tip, since);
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
