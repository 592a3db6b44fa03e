import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { gitAsync } from "../../git/run.ts";
import { errorMessage, UserError } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import { decode, encode } from "../../text/bytes.ts";
import type { Difference } from "./commits.ts";
import { parseChanges } from "./commits.ts";
import { commitAt, gitFolders, isAncestor, linesOf } from "./repo.ts";

const TRAILER = "Domestique-Task";

/** Stands for a task's id in a commit that only changes the plan's ticks. */
export const TICKS_ID = "(ticks)";

/** What a commit's trailer says of the task that made it. */
export interface TaskMark {
  id: string;
  hash: string;
  isReviewed: boolean;
}

export interface BranchCommit {
  sha: string;
  parents: string[];
  subject: string;
  body: string;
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
  const format = `--format=%x00%x00%x00%H %P%n%s%n%(trailers:key=${TRAILER},valueonly,separator=%x20)%n%b`;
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
      const [ids = "", subject = "", trailer = "", ...body] = decode(entry.split("\0", 1)[0] as string).split("\n");
      const [name, id = "", hash = "", mark] = trailer.split(" ");
      const [sha = "", ...parents] = ids.trim().split(" ");
      return {
        sha,
        parents,
        subject,
        body: body.join("\n"),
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

/** Where a plan's earlier work ends: at its branch, or at a remote's copy if that has more, as in a fresh clone. */
export async function earlierWork(
  repo: Repository,
  name: string,
  refs: Map<string, string>,
): Promise<{ tip: string; remote?: string }> {
  const local = refs.get(encode(`refs/heads/${name}`)) ?? "";
  const copies = [...refs].filter(([ref]) => decode(ref).replace(/^refs\/remotes\/[^/]+\//, "") === name);
  // Beside `origin`, another remote may be a stranger's fork, whose plan only has the same name.
  const own = [...refs.keys()].some((it) => it.startsWith("refs/remotes/origin/")) ? "refs/remotes/origin/" : "";
  const [ref, tip] = copies.find(([it]) => it.startsWith(own)) ?? [];
  const hasMore = ref && tip && tip !== local && (!local || (await isAncestor(repo, local, tip)));
  return hasMore ? { tip, remote: decode(ref).replace("refs/remotes/", "") } : { tip: local };
}

/** The one branch that a run moves. */
export class ResultBranch {
  readonly ref: string;
  /** Where the next task starts. */
  tip: string;
  /** Where the ref was when we last looked. Empty if it does not exist. */
  private at = "";
  /** Whether it has commits of earlier invocations that the user has not merged, and whose copy they came from. */
  isResumed = false;
  /** Whether it was there, here or on a remote, before this invocation. */
  existed = false;
  remote?: string;

  /** While the user has the branch checked out, commits land on `waitingRef`. */
  private constructor(
    private readonly repo: Repository,
    readonly name: string,
    private readonly waitingRef: string,
    private readonly head: string,
  ) {
    this.ref = `refs/heads/${name}`;
    this.tip = head;
  }

  /** It goes on from its earlier work, or else from `head`. */
  static async open(
    repo: Repository,
    name: string,
    waitingRef: string,
    head: string,
    refs: Map<string, string>,
  ): Promise<ResultBranch> {
    const branch = new ResultBranch(repo, name, waitingRef, head);
    const ref = encode(branch.ref);
    const blocker = [...refs.keys()].find((other) => ref.startsWith(`${other}/`) || other.startsWith(`${ref}/`));
    if (blocker) throw new UserError(`Git cannot have ${name} beside ${decode(blocker)}. Rename that branch.`);
    branch.at = refs.get(ref) ?? "";
    const { tip: earlier, remote } = await earlierWork(repo, name, refs);
    if (!earlier) return branch;
    branch.existed = true;
    const checkout = await branch.checkoutOnIt();
    if (checkout) throw branch.checkedOutIn(checkout);
    const tip = await branch.withWaitingCommits(earlier);
    branch.isResumed = !(await isAncestor(repo, tip, head));
    return branch.isResumed ? Object.assign(branch, { tip, remote }) : branch;
  }

  private async withWaitingCommits(tip: string): Promise<string> {
    const { repo, name, waitingRef } = this;
    const waiting = await commitAt(repo, waitingRef);
    if (!waiting || (await isAncestor(repo, waiting, tip))) return tip;
    if (await isAncestor(repo, tip, waiting)) return waiting;
    throw new UserError(
      `Tasks landed on ${waitingRef} while ${name} was checked out, and ${name} has changed too. Merge that ref into ${name}, or give those tasks up with \`git update-ref -d ${waitingRef}\`. Then run again.`,
    );
  }

  private checkedOutIn(checkout: string): UserError {
    return new UserError(`${this.name} is checked out in ${checkout}. Switch to another branch there, then run again.`);
  }

  /** The folder in which it is checked out, if any. Throws if it is not ours to move at all. */
  private async checkoutOnIt(): Promise<string | undefined> {
    if (isBeingRebased(this.repo, this.ref))
      throw new UserError(`${this.name} is being rebased. Finish or abort that, switch branches, then run again.`);
    const format = "--format=%(refname)%00%(worktreepath)%00%(symref)";
    const listing = await gitAsync(this.repo.top, ["for-each-ref", format, this.ref, "refs/remotes/*/HEAD"]);
    const rows = linesOf(listing).map((row) => row.split("\0"));
    if (
      rows.some(
        ([ref, , target]) =>
          target && (ref === this.ref || target.replace(/^refs\/remotes\/[^/]+\//, "") === this.name),
      )
    )
      throw new UserError(`${this.name} is a default branch, or stands for another. Rename it, or use another id.`);
    return rows.find(([ref]) => ref === this.ref)?.[1] || undefined;
  }

  async isCheckedOut(): Promise<boolean> {
    return (await this.checkoutOnIt()) !== undefined;
  }

  commits(since: string): Promise<BranchCommit[]> {
    return commitsOn(this.repo, this.name, this.tip, since);
  }

  /** It fails if anyone else has moved the branch. */
  async advanceTo(commit: string): Promise<void> {
    const { repo, ref, waitingRef, at } = this;
    const isInUse = await this.checkoutOnIt();
    // Then it is a branch of the user's, which has our name.
    if (isInUse && !at) throw this.checkedOutIn(isInUse);
    const expected = at || "0".repeat(commit.length);
    const updates = isInUse
      ? [`verify ${ref} ${expected}`, `update ${waitingRef} ${commit}`]
      : [`update ${ref} ${commit} ${expected}`, `delete ${waitingRef}`];
    try {
      await gitAsync(repo.top, ["update-ref", "--no-deref", "-m", "domestique run", "--stdin"], {
        input: `${updates.join("\n")}\n`,
      });
    } catch (error) {
      throw new UserError(`${this.name} could not be moved. Run again to land the saved work. ${errorMessage(error)}`);
    }
    this.tip = commit;
    if (!isInUse) this.at = commit;
  }

  /** Brings the ref up to the tip. A checkout that is still on it follows, unless that would touch the user's edits. */
  async close(): Promise<void> {
    if (this.tip === this.at || this.tip === this.head) return;
    const checkout = await this.checkoutOnIt();
    if (checkout) {
      try {
        await gitAsync(checkout, [
          "merge",
          "--quiet",
          "--ff-only",
          "--no-overwrite-ignore",
          "--no-autostash",
          this.tip,
        ]);
      } catch {
        throw new UserError(
          `${this.name} is checked out in ${checkout}, and cannot move there. Its new commits wait on ${this.waitingRef}. Switch to another branch, then run again`,
        );
      }
      this.at = this.tip;
      await gitAsync(this.repo.top, ["update-ref", "-d", this.waitingRef]);
    } else await this.advanceTo(this.tip);
  }
}
