// Holds the log to the branch. People rebase, squash, revert and delete branches, and a kill can come between a commit
// and its record. A task that we landed is done only while its change is there.
import { isDeepStrictEqual } from "node:util";
import type { Repository } from "../../git/repository.ts";
import { snapshotTree } from "../../git/snapshot.ts";
import { decode } from "../../text/bytes.ts";
import type { BranchCommit, TaskMark } from "../git/branch.ts";
import { commitsOn } from "../git/branch.ts";
import type { Change } from "../git/commits.ts";
import { changesBetween, commitOf, emptyCommit } from "../git/commits.ts";
import { commitAt, isAncestor } from "../git/repo.ts";
import type { Work } from "../git/work.ts";
import { changesOf, rebaseWork, workIn, workOf } from "../git/work.ts";
import { RunFolder, RunLog } from "../records/log.ts";
import { runNames } from "../records/names.ts";
import type { TaskCommit } from "../task/life.ts";
import { isDone, mayLand } from "../task/life.ts";
import type { Task } from "../task/task.ts";
import { hasWording } from "../task/task.ts";

type Presence =
  | { is: "present"; commit: TaskCommit }
  | { is: "reverted"; by: string }
  /** `unsure`: its lines have changed since, and nothing shows that they were ever merged. */
  | { is: "absent" | "unsure" };

interface ReconcileOptions {
  /** A change to this file is a tick, and no part of a task's work. */
  planPath?: string;
  /** In a tracker that people share, an open task with an old commit has been reopened. */
  isShared: boolean;
}

/** The commits since the run began, and what they say of one task's commit. */
class BranchHistory {
  private readonly bySha: Map<string, BranchCommit>;
  /** The commits that belong to a task. */
  private readonly taken: Set<string>;
  /** The last commit to change each path, and each version that a path has had. */
  private readonly lastChange = new Map<string, { sha: string; oid: string }>();
  private readonly versions = new Set<string>();
  /** Whether a commit that we have asked about was squashed in. Those before it then were too. */
  private isSquashed = false;

  constructor(
    private readonly repo: Repository,
    private readonly tip: string,
    private readonly commits: BranchCommit[],
    known: TaskCommit[],
    private readonly planPath?: string,
  ) {
    this.bySha = new Map(commits.map((commit) => [commit.sha, commit]));
    this.taken = new Set(known.map(({ sha }) => sha));
    for (const { sha, changes } of commits) {
      for (const { path, oid } of changes) {
        this.lastChange.set(path, { sha, oid });
        this.versions.add(`${path} ${oid}`);
      }
    }
  }

  /** The oldest commit whose trailer names the task, and which no task has yet. */
  take(task: Task, hasHash: (hash: string) => boolean, { skipsReverted = false } = {}): BranchCommit | undefined {
    const isFree = (sha: string): boolean => !this.taken.has(sha) && !(skipsReverted && this.revertOf(sha));
    const found = this.commits.find(
      ({ sha, task: mark }) => mark && hasHash(mark.hash) && (!task.isNamed || mark.id === task.id) && isFree(sha),
    );
    if (found) this.taken.add(found.sha);
    return found;
  }

  async presenceOf(task: Task, commit: TaskCommit): Promise<Presence> {
    const found = this.bySha.get(commit.sha) ?? this.take(task, (hash) => hash === commit.hash);
    const by = this.revertOf(commit.sha) ?? (found && (this.revertOf(found.sha) ?? (await this.undoneBy(found))));
    if (by) return { is: "reverted", by };
    if (found) return { is: "present", commit: { ...commit, sha: found.sha } };

    const replay = await this.replay(commit.sha);
    const wasMerged =
      replay?.conflicts && (this.isSquashed || replay.own.some(({ path, oid }) => this.versions.has(`${path} ${oid}`)));
    if (replay?.paths.length !== 0 && !wasMerged) return { is: replay && !replay.conflicts ? "absent" : "unsure" };
    this.isSquashed ||= Boolean(replay?.own.length);
    return { is: "present", commit };
  }

  /** Whether it applies cleanly, and would change something. */
  async lacks(sha: string): Promise<boolean> {
    const replay = await this.replay(sha);
    return replay !== undefined && !replay.conflicts && replay.paths.length > 0;
  }

  /** A `git revert` that was not itself reverted. */
  private revertOf(sha: string): string | undefined {
    return this.commits.findLast((other) => other.reverts.includes(sha) && !this.revertOf(other.sha))?.sha;
  }

  /** A person's commit that put all of its files back by hand. A later task may do that, and rightly. */
  private async undoneBy({ sha, changes }: BranchCommit): Promise<string | undefined> {
    const undoers = changes
      .filter(({ path }) => decode(path) !== this.planPath)
      .map(({ path, before }) => {
        const last = this.lastChange.get(path);
        return last?.oid === before && !this.taken.has(last.sha) && !this.bySha.get(last.sha)?.task
          ? last.sha
          : undefined;
      });
    // On a branch with merges, the last change in the list need not be the one that stands.
    return undoers.length > 0 && undoers.every(Boolean) && (await this.replay(sha))?.paths.length
      ? undoers[0]
      : undefined;
  }

  /** What making a commit's change again would do to the branch. Undefined if git has collected it as garbage. */
  private async replay(sha: string): Promise<(Work & { own: Change[] }) | undefined> {
    const { repo } = this;
    if (!this.tip || !(await commitAt(repo, sha))) return undefined;
    const whole = await workIn(repo, sha);
    const own = (await changesOf(repo, whole)).filter(({ path }) => decode(path) !== this.planPath);
    return { ...(await rebaseWork(repo, await workOf(repo, whole.base, own), this.tip)), own };
  }
}

/** A plan that is ticked where it lies may have our ticks from a run onto another branch, whose work this one lacks. */
export async function reopenOthersTicks(log: RunLog, keys: string[], tip: string, planPath: string): Promise<void> {
  const { repo, name } = log.folder;
  const ticked = keys.filter((key) => log.life(key).phase === "ticked");
  const history = new BranchHistory(repo, tip, [], [], planPath);
  for (const other of ticked.length > 0 && tip ? runNames(repo).filter((it) => it !== name) : []) {
    const { state } = await RunLog.open(new RunFolder(repo, other));
    const theirs = state.invocation?.planPath === planPath ? [...state.tasks.values()] : [];
    // Later tasks may not apply without an earlier one, which says nothing of them unless that one is absent.
    let isLacking = false;
    for (const key of ticked) {
      const { landing, commits = [] } =
        theirs.find(({ life }) => life.label.hash === log.life(key).label.hash)?.life ?? {};
      const [first] = commits;
      if (!landing || !first || !(await commitAt(repo, first.sha)) || (await isAncestor(repo, first.sha, tip)))
        continue;
      isLacking ||= await history.lacks(first.sha);
      if (!isLacking) continue;
      log.record({ type: "found", key, commits, landing });
      log.record({ type: "lost", key, commits: [], mayBeEmpty: true });
    }
  }
}

/** Where work that was left uncommitted must be: for a run on the branch, and for a session among the user's files. */
async function filesInUse({ state, folder: { repo } }: RunLog, tip: string): Promise<string> {
  if (state.invocation?.driver !== "session") return tip;
  const head = tip || (await emptyCommit(repo));
  const paths = new Set([...state.tasks.values()].flatMap((record) => record.paths));
  const tree = await snapshotTree(repo.top, { base: head, only: (path) => paths.has(path) });
  return commitOf(repo, head, await changesBetween(repo, head, tree));
}

async function reopenDiscarded(log: RunLog, keys: string[], tip: string, planPath?: string): Promise<void> {
  let files: BranchHistory | undefined;
  for (const key of keys) {
    const { landing, commits } = log.life(key);
    if (!landing?.uncommitted) continue;
    files ??= new BranchHistory(log.folder.repo, await filesInUse(log, tip), [], [], planPath);
    if (await files.lacks(landing.uncommitted)) log.record({ type: "lost", key, commits });
  }
}

/** Records which of `tasks`, by key, have been found on the branch or lost from it. */
export async function reconcileWithBranch(
  log: RunLog,
  branch: { name: string; tip: string },
  tasks: Map<string, Task>,
  { planPath, isShared }: ReconcileOptions,
): Promise<void> {
  const { repo } = log.folder;
  const commits = branch.tip ? await commitsOn(repo, branch.name, branch.tip, log.state.origin ?? "") : [];
  const known = [...log.state.tasks.values()].flatMap(({ life }) => life.commits);
  const history = new BranchHistory(repo, branch.tip, commits, known, planPath);

  for (const [key, task] of tasks) {
    const life = log.life(key);
    const isUnknown = life.commits.length === 0 && !isDone(life) && !isShared;
    // A user who asks for it again knows that it was taken out.
    const options = { skipsReverted: life.notes.length > 0 };
    const mayBeThere = isUnknown || life.phase === "landing";
    const found = mayBeThere && history.take(task, (hash) => hasWording(task, hash), options);
    if (!found) continue;
    const { hash, isReviewed } = found.task as TaskMark;
    if (mayLand(life)) log.record({ type: "landed", key, sha: found.sha });
    else
      log.record({
        type: "found",
        key,
        commits: [...life.commits, { sha: found.sha, hash }],
        landing: { checks: [], isReviewed },
      });
  }

  for (const [key, task] of [...tasks].reverse()) {
    const { landing, commits: made } = log.life(key);
    if (!landing) continue;
    const all: Presence[] = [];
    for (const commit of made) all.push(await history.presenceOf(task, commit));
    const present = all.flatMap((it) => (it.is === "present" ? it.commit : []));
    if (present.length < made.length) {
      const mayBeEmpty = all.some(({ is }) => is === "present" || is === "unsure");
      log.record({
        type: "lost",
        key,
        commits: present,
        mayBeEmpty,
        revertedBy: all.find((it) => it.is === "reverted")?.by,
      });
    } else if (!isDeepStrictEqual(present, made)) log.record({ type: "found", key, commits: present, landing });
  }
  await reopenDiscarded(log, [...tasks.keys()], branch.tip, planPath);
}
