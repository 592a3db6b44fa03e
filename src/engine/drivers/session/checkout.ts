// The user's own checkout: where HEAD is, and which changes in it are the task's.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { isInstructionFile } from "../../../clients/entry.ts";
import { fingerprintParts } from "../../../git/fingerprint.ts";
import type { Repository } from "../../../git/repository.ts";
import { operationInProgress } from "../../../git/repository.ts";
import { gitAsync } from "../../../git/run.ts";
import type { FileEdit } from "../../../git/snapshot.ts";
import { snapshotTree, withPrivateIndex } from "../../../git/snapshot.ts";
import { errorMessage, UserError } from "../../../platform/errors.ts";
import { isWithin } from "../../../platform/files.ts";
import { listed } from "../../../platform/output.ts";
import { bookkeepingPaths, isClientConfig, ownPaths } from "../../../project/own-paths.ts";
import { isKind } from "../../../project/path-kinds.ts";
import { decode } from "../../../text/bytes.ts";
import { isClean, lineMerger } from "../../../text/merge/lines.ts";
import { isTrackerPath, TRACKER_PATHS } from "../../../trackers/index.ts";
import type { Captured } from "../../gate/capture.ts";
import { capture } from "../../gate/capture.ts";
import { MAX_FILE_BYTES } from "../../gate/inspect.ts";
import { scopeNames } from "../../gate/scope.ts";
import { earlierWork } from "../../git/branch.ts";
import type { Change, Difference } from "../../git/commits.ts";
import { changesBetween, emptyCommit, pathsIn, readBlobs, storeBlob } from "../../git/commits.ts";
import { Committer } from "../../git/committer.ts";
import { mergeBases, unmergedPaths } from "../../git/merge.ts";
import { commitAt, isAncestor, readRefs } from "../../git/repo.ts";
import type { Work } from "../../git/work.ts";
import { workOf } from "../../git/work.ts";
import type { Flight, ReviewFingerprint, TaskSession } from "./session.ts";

/** A commit made now would conclude the user's merge or rebase. */
export async function refuseUnfinishedOperation(repo: Repository): Promise<void> {
  const operation = operationInProgress(repo);
  if (operation && operation !== "bisect")
    throw new UserError(`A ${operation} is under way. Ask the user to finish or abort it, then run this again.`);
  // `git stash pop` leaves conflicts with no operation under way.
  const conflicted = unmergedPaths(await gitAsync(repo.top, ["ls-files", "-z", "--unmerged"]));
  if (conflicted.length > 0)
    throw new UserError(
      `Git has conflicts in ${listed(conflicted)}. Ask the user to resolve them, then run this again.`,
    );
}

/** Goes to a whole plan's branch, with the uncommitted edits. Unless it may `create` it, only if that has work of its own. */
export async function goToBranch(
  { repo, log, state, plan, branch, notes }: TaskSession,
  { create }: { create: boolean },
): Promise<void> {
  if (state.once || !plan || branch.name === plan.branch) return;
  const { tip, remote } = await earlierWork(repo, plan.branch, await readRefs(repo));
  // A branch that was merged earlier starts again from here, and loses nothing by it.
  const isMerged = !tip || (branch.tip !== "" && (await isAncestor(repo, tip, branch.tip)));
  if (isMerged && !create) return;
  const target = isMerged ? ["-C", plan.branch] : remote ? ["-C", plan.branch, tip] : [plan.branch];
  try {
    await gitAsync(repo.top, ["switch", "--quiet", "--no-overwrite-ignore", ...target], { asUser: true });
  } catch (error) {
    throw new UserError(
      `The plan's commits go on ${plan.branch}, but ${errorMessage(error)}\nAsk the user to settle that.`,
    );
  }
  state.baseBranch ||= branch.name;
  if (isMerged && branch.name) log.record({ type: "based", ref: `refs/heads/${branch.name}`, tip: branch.tip });
  Object.assign(branch, { name: plan.branch, tip: isMerged ? branch.tip : tip });
  notes.push(`Switched to the branch ${plan.branch}${remote && !isMerged ? `, which goes on from ${remote}` : ""}.`);
}

/** The user may have committed edits of the plan on the branch that they were on, which the plan's own then lacks. */
export async function bringEditsOfPlan(
  { repo, log, state, backlog, branch, notes }: TaskSession,
  usersTip: string,
): Promise<void> {
  const base = (await commitAt(repo, log.state.invocation?.baseRef ?? usersTip)) || usersTip;
  const path = backlog.source.ticks?.path;
  if (state.once || !path || !base || !branch.tip || base === branch.tip) return;
  const bases = await mergeBases(repo, branch.tip, base);
  if (!pathsIn(await changesBetween(repo, bases[0] as string, base)).includes(path)) return;
  const name = state.baseBranch || base.slice(0, 12);
  await backlog.findOthersTicks(base);
  const { files, conflicts } = await backlog.mergedWith(base, bases);
  if (conflicts.length > 0)
    throw new UserError(
      `The plan has changed on ${name}, which conflicts with ${branch.name} in ${listed(conflicts)}. Ask the user to merge ${name} into it.`,
    );
  const merge = await (await Committer.open(repo.top)).commit(
    files,
    [branch.tip, base],
    `Merge branch '${name}' into ${branch.name}\n`,
  );
  await gitAsync(repo.top, ["merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", merge]);
  branch.tip = merge;
  state.baseline = undefined;
  notes.push(`Merged ${name} into ${branch.name}, since the plan has changed there.`);
  await backlog.refresh();
}

/** Before the first commit, an empty one stands for HEAD. */
export async function baseOf(repo: Repository, head: string): Promise<string> {
  return head || emptyCommit(repo);
}

/** The task's commit must follow what it started from. The user may commit their own earlier edits meanwhile. */
export async function requireSamePlace({ repo, log, state, branch }: TaskSession, flight: Flight): Promise<void> {
  const { id } = log.life(flight.key).label;
  await refuseUnfinishedOperation(repo);
  if (branch.name !== flight.branch)
    throw new UserError(
      `Task ${id} belongs on ${flight.branch || "a detached HEAD"}, and the checkout is on ${branch.name || "a detached HEAD"}. Switch back, or give the task up with \`domestique task drop\`.`,
    );
  if (branch.tip === flight.head) return;
  const [before, now] = [await baseOf(repo, flight.head), await baseOf(repo, branch.tip)];
  const sinceStart = new Set(pathsIn(await changesBetween(repo, flight.start, now)));
  const isBookkeeping = await bookkeepingPaths();
  const unreviewed = pathsIn(await changesBetween(repo, before, now)).filter(
    (path) =>
      sinceStart.has(path) &&
      !isExcepted(state, path) &&
      !isExcepted(flight, path) &&
      !isBookkeeping(path) &&
      path !== log.state.invocation?.planPath,
  );
  if (unreviewed.length > 0)
    throw new UserError(
      `Changes to ${listed(unreviewed)} were committed while task ${id} was in flight, with no review. Stop, and ask the user. ` +
        `If they are the task's, \`git reset --soft ${flight.head.slice(0, 12)}\` uncommits them. If not, name them after \`domestique task review --except\`.`,
    );
  flight.head = branch.tip;
}

export function isExcepted({ except }: { except: string[] }, path: string): boolean {
  return except.some((other) => isWithin(path, other));
}

/** The files as they are. A repository, or a large uncommitted file such as a data set, is excepted and not stored. */
export function startingTree({ repo, state }: TaskSession): Promise<string> {
  return snapshotTree(repo.top, {
    only(path, kind) {
      const size = lstatSync(join(repo.top, path), { throwIfNoEntry: false })?.size ?? 0;
      if ((size > MAX_FILE_BYTES || path.endsWith("/")) && !isExcepted(state, path)) state.except.push(path);
      return !isExcepted(state, path) && !(kind === "added" && isKind("junk", path)) && !isTrackerPath(path);
    },
  });
}

/** For work that is already there: HEAD, with the uncommitted changes that belong to an install or the plan. */
export async function adoptedStart({ repo, branch, backlog }: TaskSession): Promise<string> {
  const base = await baseOf(repo, branch.tip);
  const isOurs = await ownPaths(repo.top, base);
  const isInstalled = (path: string): boolean => isOurs(path) || isClientConfig(path) || isInstructionFile(path);
  return snapshotTree(repo.top, { base, only: (path) => isInstalled(path) || path === backlog.source.ticks?.path });
}

/** The paths that were changed before the task began, apart from our own. */
export async function usersPaths({ repo }: TaskSession, flight: Flight): Promise<string[]> {
  const head = await baseOf(repo, flight.head);
  const paths = pathsIn(await changesBetween(repo, head, flight.start));
  const isOurs = paths.length > 0 ? await ownPaths(repo.top, head) : () => false;
  return paths.filter((path) => !isOurs(path));
}

interface TaskChange extends Omit<Captured, "changes"> {
  /** On HEAD, without the user's own edits. */
  work: Work;
  /** The workflow's own files that changed, such as journals. They are not part of it. */
  bookkeeping: string[];
}

/** What differs between the files now and the files as the task found them. */
export async function captureTask(session: TaskSession, flight: Flight, onto?: string): Promise<TaskChange> {
  const { repo, state, backlog } = session;
  const task = backlog.task(flight.key);
  const isBookkeeping = await bookkeepingPaths();
  const bookkeeping: string[] = [];
  const isTasks = ({ path: bytes, kind }: FileEdit): boolean => {
    const path = decode(bytes);
    if (
      path === backlog.source.ticks?.path ||
      isTrackerPath(path) ||
      isExcepted(state, path) ||
      isExcepted(flight, path)
    )
      return false;
    // A task may be about such a file, as in "Update docs/plans/roadmap.md".
    if (!isBookkeeping(path) || scopeNames(task, path) || task.spec.includes(path)) return true;
    if (kind !== "ignored") bookkeeping.push(path);
    return false;
  };
  const { changes, ...captured } = await withPrivateIndex(repo, flight.start, (index) =>
    capture(
      {
        index,
        edits: async () => (await index.edits()).filter(isTasks),
        startedAt: flight.startedAt ?? Number.POSITIVE_INFINITY,
      },
      flight.start,
      task,
      state.baseline?.byProducts ?? [],
    ),
  );
  const base = onto ?? (await baseOf(repo, flight.head));
  const own = await transplant(repo, changes, flight.start, base);
  flight.mixed = own.conflicts;
  return { work: await workOf(repo, base, own.changes), ...captured, bookkeeping };
}

/** Moves changes that were made to the tree `from` onto the tree `onto`. One that clashes there is kept whole. */
export async function transplant(
  repo: Repository,
  changes: Change[],
  from: string,
  onto: string,
): Promise<{ changes: Change[]; conflicts: string[] }> {
  const differing = new Map((await changesBetween(repo, from, onto)).map((change) => [change.path, change]));
  const conflicts: string[] = [];
  const moved: Change[] = [];
  for (const change of changes) {
    const other = differing.get(change.path);
    const merged = other ? await mergeFile(repo, other, change) : change;
    if (!merged) conflicts.push(decode(change.path));
    moved.push(merged ?? change);
  }
  return { changes: moved, conflicts };
}

/** Two changes to one file as one, merged line by line. Undefined if they clash, or it is not text. */
async function mergeFile(repo: Repository, other: Difference, change: Change): Promise<Change | undefined> {
  if (other.oid === change.oid) return change;
  const modes = [other.modeBefore, other.mode, change.mode];
  if (!modes.every((it) => it.startsWith("100"))) return undefined;
  const mode = change.mode === other.modeBefore ? other.mode : change.mode;
  if (other.oid === other.before) return { ...change, mode };
  const oids = [other.before, other.oid, change.oid];
  const blobs = await readBlobs(repo, oids);
  const [base = "", ours = "", theirs = ""] = oids.map((oid) => blobs.get(oid));
  const hunks = [base, ours, theirs].some((text) => text.includes("\0"))
    ? undefined
    : lineMerger()({ base, ours, theirs });
  return hunks && isClean(hunks) ? { ...change, mode, oid: await storeBlob(repo, hunks.join("")) } : undefined;
}

/** All that a reviewer must leave alone, part by part. */
export async function fingerprintOf({ repo, state, plan }: TaskSession): Promise<ReviewFingerprint> {
  // First, because a tracker's program may write files as it starts.
  const tracker = await plan?.tracker.fingerprint?.(state.folder);
  const paths = [...state.except, ...(state.flight?.except ?? [])];
  return { ...fingerprintParts(repo.top, { paths, names: TRACKER_PATHS }), tracker };
}

export async function whyVerdictIsVoid(
  session: TaskSession,
  before: ReviewFingerprint = {},
): Promise<string | undefined> {
  const now = await fingerprintOf(session);
  const changed = Object.keys(now).filter((part) => now[part] !== before[part]);
  if (changed.length === 0) return undefined;
  session.notes.push("Undo nothing, and show the user `git status --short`.");
  return `the verdict is void, as the repo has changed since the review began (${listed(changed)})`;
}
