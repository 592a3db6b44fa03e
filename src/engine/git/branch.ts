import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { UserError } from "../../platform/errors.ts";
import { decode } from "../../text/bytes.ts";
import { type Change, engineIdentity, writeCommits } from "./commits.ts";
import { gitFolders, gitIn, isAncestor, linesOf } from "./repo.ts";

const TRAILER = "Domestique-Task";

export interface Landing {
  id: string;
  specSha: string;
  title: string;
  changes: Change[];
}

export interface BranchCommit {
  sha: string;
  subject: string;
  /** Absent from a commit that the user added. */
  id?: string;
  specSha?: string;
}

/** During a rebase no checkout is on the branch, yet the rebase will overwrite it. */
function isBeingRebased(repo: Repository, ref: string): boolean {
  return gitFolders(repo)
    .flatMap((gitDir) => ["rebase-merge", "rebase-apply"].map((state) => join(gitDir, state, "head-name")))
    .some((file) => existsSync(file) && readFileSync(file, "utf8").trim() === ref);
}

/** The one branch that a run moves. Its commits name their tasks, so it is also the record of what is done. */
export class ResultBranch {
  readonly ref: string;
  /** Where the next task starts. */
  tip: string;
  /** Where the branch was when we last looked. Empty if it does not exist. */
  private at = "";

  constructor(
    private readonly repo: Repository,
    readonly name: string,
    /** The user's HEAD. */
    readonly head: string,
  ) {
    this.ref = `refs/heads/${name}`;
    this.tip = head;
  }

  get exists(): boolean {
    return this.at !== "";
  }

  /** Earlier runs are built on, unless the user has merged them already. */
  async open(refs: Map<string, string>): Promise<void> {
    const blocker = [...refs.keys()].find((ref) => this.ref.startsWith(`${ref}/`) || ref.startsWith(`${this.ref}/`));
    if (blocker) throw new UserError(`Git cannot have ${this.name} beside ${blocker}. Rename that branch.`);
    this.at = refs.get(this.ref) ?? "";
    if (!this.exists) return;
    await this.refuseIfInUse();
    if (!(await isAncestor(this.repo, this.at, this.head))) this.tip = this.at;
  }

  private async refuseIfInUse(): Promise<void> {
    if (isBeingRebased(this.repo, this.ref)) {
      throw new UserError(`${this.name} is being rebased. Finish or abort that, switch branches, then run again.`);
    }
    const format = "--format=%(refname)%00%(worktreepath)%00%(symref)";
    const rows = linesOf(await gitIn(this.repo, ["for-each-ref", format, this.ref, "refs/remotes/*/HEAD"]));
    for (const [ref, checkout, target] of rows.map((row) => decode(row).split("\0"))) {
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

  /** The commits since `origin`, oldest first. */
  async commits(origin: string): Promise<BranchCommit[]> {
    if (this.tip === origin) return [];
    const format = `--format=%H%x00%s%x00%(trailers:key=${TRAILER},valueonly,separator=%x20)`;
    const log = await gitIn(this.repo, ["log", "--reverse", "--ignore-missing", format, this.tip, `^${origin}`, "--"]);
    return linesOf(decode(log)).map((line) => {
      const [sha = "", subject = "", trailer = ""] = line.split("\0");
      const [branch, id, specSha] = trailer.split(" ");
      return branch === this.name ? { sha, subject, id, specSha } : { sha, subject };
    });
  }

  /** Adds one commit for each landing, all or none, and returns them. */
  async land(landings: Landing[]): Promise<string[]> {
    if (landings.length === 0) return [];
    const [identity] = await Promise.all([
      gitIn(this.repo, ["var", "GIT_COMMITTER_IDENT"], { allow: [128] }),
      this.refuseIfInUse(),
    ]);
    const drafts = landings.map(({ id, specSha, title, changes }) => ({
      message: `${title}\n\n${TRAILER}: ${this.name} ${id} ${specSha}`,
      changes,
    }));
    const commits = await writeCommits(this.repo, this.tip, drafts, identity.trim() || engineIdentity());
    const tip = commits.at(-1) as string;
    await gitIn(this.repo, ["update-ref", "--no-deref", "-m", "domestique run", this.ref, tip, this.at]).catch(
      (error) => {
        throw new UserError(`${this.name} could not be moved. Run again to land the saved work. ${error.message}`);
      },
    );
    this.tip = this.at = tip;
    return commits;
  }
}
