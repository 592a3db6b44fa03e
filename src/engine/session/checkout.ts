// The user's own checkout: where HEAD is, and which changes in it are the task's.
import { existsSync, lstatSync } from "node:fs";
import { join, relative } from "node:path";
import { fingerprintParts } from "../../git/fingerprint.ts";
import type { Repository } from "../../git/repository.ts";
import { gitAsync, nulSeparated } from "../../git/run.ts";
import { type FileEdit, snapshotTree } from "../../git/snapshot.ts";
import { errorMessage, UserError } from "../../platform/errors.ts";
import { listed } from "../../platform/output.ts";
import { bookkeepingPaths, isClientConfig, ownPaths } from "../../project/own-paths.ts";
import { isInstructionFile } from "../../state/entry.ts";
import { decode } from "../../text/bytes.ts";
import { isTrackerPath, TRACKER_PATHS } from "../../trackers/index.ts";
import type { TrackedPlan } from "../../trackers/tracker.ts";
import { MAX_FILE_BYTES } from "../gate/inspect.ts";
import { isJunk, scopeNames } from "../gate/paths.ts";
import { changesBetween } from "../git/commits.ts";
import type { SessionRun, SessionTask } from "./session.ts";

const UNDER_WAY = {
  MERGE_HEAD: "merge",
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
};

async function ask({ top }: Repository, args: string[]): Promise<string> {
  return (await gitAsync(top, args, { allow: [1] })).trim();
}

/** Empty if there is no such commit. */
export function commitAt(repo: Repository, revision = "HEAD"): Promise<string> {
  return ask(repo, ["rev-parse", "--verify", "--quiet", `${revision}^{commit}`]);
}

export async function currentBranch(repo: Repository): Promise<string> {
  return (await ask(repo, ["symbolic-ref", "--quiet", "HEAD"])).replace("refs/heads/", "");
}

/** Before the first commit, the empty tree stands for HEAD. */
export async function treeOf(repo: Repository, commit: string): Promise<string> {
  return commit || ask(repo, ["mktree"]);
}

export async function pathsBetween(repo: Repository, from: string, to: string): Promise<string[]> {
  return (await changesBetween(repo, from, to)).map(({ path }) => decode(path));
}

/** A commit made now would conclude the user's merge or rebase. */
export async function refuseUnfinishedOperation({ top, gitDir }: Repository): Promise<void> {
  const operation = Object.entries(UNDER_WAY).find(([name]) => existsSync(join(gitDir, name)))?.[1];
  if (operation)
    throw new UserError(`A ${operation} is under way. Ask the user to finish or abort it, then run this again.`);
  // `git stash pop` leaves conflicts with no operation under way.
  const entries = nulSeparated(await gitAsync(top, ["ls-files", "-z", "--unmerged"]));
  const conflicted = [...new Set(entries.map((entry) => entry.slice(entry.indexOf("\t") + 1)))];
  if (conflicted.length > 0)
    throw new UserError(
      `Git has conflicts in ${listed(conflicted)}. Ask the user to resolve them, then run this again.`,
    );
}

/** The plan's file, from the top of the work tree. */
export function planPath({ top }: Repository, plan: TrackedPlan | undefined): string | undefined {
  return plan?.file && relative(top, plan.file.path);
}

/** Uncommitted edits come along. Returns whether it switched. */
export async function switchTo(repo: Repository, branch: string): Promise<boolean> {
  if ((await currentBranch(repo)) === branch) return false;
  const tip = await commitAt(repo, `refs/heads/${branch}`);
  // A branch that was merged earlier starts again from here, and loses nothing by it.
  const isMerged = !tip || (await ask(repo, ["merge-base", tip, "HEAD"])) === tip;
  try {
    await gitAsync(repo.top, ["switch", "--quiet", ...(isMerged ? ["-C"] : []), branch], { asUser: true });
  } catch (error) {
    throw new UserError(`The plan's commits go on ${branch}, but ${errorMessage(error)}\nAsk the user to settle that.`);
  }
  return true;
}

/** The task's commit must follow what it started from. The user may commit their own earlier edits meanwhile. */
export async function requireSamePlace(repo: Repository, run: SessionRun, task: SessionTask): Promise<void> {
  await refuseUnfinishedOperation(repo);
  const [branch, head] = await Promise.all([currentBranch(repo), commitAt(repo)]);
  if (branch !== task.branch) {
    throw new UserError(
      `Task ${task.id} belongs on ${task.branch || "a detached HEAD"}, and the checkout is on ${branch || "a detached HEAD"}. Switch back, or give the task up with \`domestique task drop\`.`,
    );
  }
  if (head === task.head) return;
  const [before, now] = [await treeOf(repo, task.head), await treeOf(repo, head)];
  const sinceStart = new Set(await pathsBetween(repo, task.start, now));
  const isBookkeeping = await bookkeepingPaths();
  const unreviewed = (await pathsBetween(repo, before, now)).filter(
    (path) => sinceStart.has(path) && !isExcepted(run, path) && !isExcepted(task, path) && !isBookkeeping(path),
  );
  if (unreviewed.length > 0) {
    throw new UserError(
      `Changes to ${listed(unreviewed)} were committed while task ${task.id} was in flight, with no review. Stop, and ask the user. ` +
        `If they are the task's, \`git reset --soft ${task.head.slice(0, 12)}\` uncommits them. If not, name them after \`domestique task review --except\`.`,
    );
  }
  task.head = head;
}

function isNewJunk(path: string, kind: FileEdit["kind"]): boolean {
  return kind === "added" && isJunk(path);
}

function isExcepted({ except }: SessionRun | SessionTask, path: string): boolean {
  return except.some((other) => path === other || path.startsWith(`${other}/`));
}

/** The files as they are. A large uncommitted one, such as a data set, joins `run.except` and is not stored. */
export function startingTree(repo: Repository, run: SessionRun): Promise<string> {
  return snapshotTree(repo.top, {
    only(path, kind) {
      const size = lstatSync(join(repo.top, path), { throwIfNoEntry: false })?.size ?? 0;
      if (size > MAX_FILE_BYTES && !isExcepted(run, path)) run.except.push(path);
      return !isExcepted(run, path) && !isNewJunk(path, kind) && !isTrackerPath(path);
    },
  });
}

/** For work that is already there: HEAD, with the uncommitted changes that belong to an install or the plan. */
export async function adoptedStart(repo: Repository, head: string, plan?: TrackedPlan): Promise<string> {
  const base = await treeOf(repo, head);
  const isOurs = await ownPaths(repo.top, base);
  const isInstalled = (path: string): boolean => isOurs(path) || isClientConfig(path) || isInstructionFile(path);
  return snapshotTree(repo.top, { base, only: (path) => isInstalled(path) || path === planPath(repo, plan) });
}

export interface TaskTree {
  /** The starting tree with the task's changes. */
  tree: string;
  /** Changed since the start, and not counted as the task's work. */
  leftOut: string[];
}

export async function taskTree(
  repo: Repository,
  run: SessionRun,
  task: SessionTask,
  plan?: TrackedPlan,
): Promise<TaskTree> {
  const isBookkeeping = await bookkeepingPaths();
  const ownPlan = planPath(repo, plan);
  const leftOut: string[] = [];
  const only = (path: string, kind: FileEdit["kind"]): boolean => {
    if (path === ownPlan || isTrackerPath(path) || isExcepted(run, path) || isExcepted(task, path)) return false;
    // A task may be about such a file, as in "Update docs/plans/roadmap.md".
    if (scopeNames(task, path) || (isBookkeeping(path) && task.spec.includes(path))) return true;
    if (isBookkeeping(path)) leftOut.push(path);
    return !isBookkeeping(path) && !isNewJunk(path, kind);
  };
  return { tree: await snapshotTree(repo.top, { base: task.start, only }), leftOut };
}

/** All that a reviewer must leave alone, part by part. */
export type ReviewFingerprint = Record<string, string | undefined>;

export async function fingerprintOf(
  repo: Repository,
  run: SessionRun,
  task: SessionTask,
  plan?: TrackedPlan,
): Promise<ReviewFingerprint> {
  // First, because a tracker's program may write files as it starts.
  const tracker = await plan?.tracker.fingerprint?.(run.folder);
  return { ...fingerprintParts(repo.top, { paths: [...run.except, ...task.except], names: TRACKER_PATHS }), tracker };
}

export function changedParts(before: ReviewFingerprint, now: ReviewFingerprint): string[] {
  return Object.keys(now).filter((part) => now[part] !== before[part]);
}
