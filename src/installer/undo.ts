import { existsSync, statSync } from "node:fs";
import { relative } from "node:path";
import { describedRun } from "../migrate/last-run.ts";
import { ignoring, UserError } from "../platform/errors.ts";
import { realPathSoFar } from "../platform/files.ts";
import { filesBelow, type View } from "../state/view.ts";
import type { Bytes } from "../text/bytes.ts";
import { contentAt } from "./apply/apply.ts";
import { forgetRecord, recordPaths } from "./apply/history.ts";
import { preflight } from "./apply/preflight.ts";
import { type RunRecord, readRecord } from "./apply/record.ts";
import { unredacted } from "./apply/redaction.ts";
import { commit, isInterrupted, resume, withLock } from "./apply/write-ahead.ts";
import { diskView } from "./disk-view.ts";
import { changesIncludes, rebaseIncludes } from "./git-hooks/config-include.ts";
import { keepMatchesHidden, rebaseExclude } from "./guest/exclude-sections.ts";
import { SIDE_FILE } from "./guest/hidden-paths.ts";
import { type InstallPlan, planOf, type Write } from "./plan/plan.ts";
import { branchOf, saveHiddenFiles } from "./sync.ts";
import type { Target } from "./target.ts";

/** The user's folders can move with a variable such as CODEX_HOME, and a run under another value is not this one's. */
function belongsTo(target: Target, { writes }: RunRecord): boolean {
  return (
    !target.global || writes.every(({ path, real, local }) => local || realPathSoFar(target.absolute(path)) === real)
  );
}

/** The runs that undo can take back, newest first. */
export function undoableRuns(target: Target): { path: string; record: RunRecord }[] {
  return recordPaths(target).flatMap((path) => {
    const record = readRecord(target, path);
    return record && belongsTo(target, record)
      ? { path, record: record.time ? record : { ...record, ...describedRun(path, record.intent) } }
      : [];
  });
}

/** Deletes the history, with the copies in it. Returns the number of runs. */
export async function forgetRuns(target: Target): Promise<number> {
  if (recordPaths(target).length === 0) return 0;
  return withLock(target, async () => undoableRuns(target).map(({ path }) => forgetRecord(target, path)).length);
}

/** Puts back what the newest run in the history changed. Undefined if there is no such run. */
export async function undo(target: Target, dryRun: boolean): Promise<InstallPlan | undefined> {
  if (dryRun || (!isInterrupted(target) && recordPaths(target).length === 0)) return reverseLastRun(target, true);
  const plan = await withLock(target, async () => {
    const finished = resume(target);
    const wasUndo = finished && finished.intent === undefined;
    return wasUndo ? planOf(finished.writes) : reverseLastRun(target, false);
  });
  if (plan) await saveHiddenFiles(target, plan, true);
  return plan;
}

function reverseLastRun(target: Target, dryRun: boolean): InstallPlan | undefined {
  const [newest] = undoableRuns(target);
  if (!newest) return undefined;
  const { record } = newest;
  const view = diskView(target);
  const reversed = reverse(record, view, target.repository?.top ?? target.root);
  const isStillThere = ({ real, after }: Write): boolean => contentAt(real) !== after;
  const branch = branchOf(target.repository);
  const inTree = reversed.filter(({ local }) => !local);
  if (record.branch && record.branch !== branch && inTree.length > 0 && !inTree.some(isStillThere)) {
    throw new UserError(
      `The last run was on the branch ${record.branch}, and this one has none of its changes. Nothing was changed. Switch to ${record.branch}, then run undo again.`,
    );
  }
  const met = new Set<string>();
  const firstOfFile = reversed.filter(({ real }) => !met.has(real) && met.add(real));
  const edited = firstOfFile.filter(({ path, real, before, after }) => {
    const current = contentAt(real);
    const isFolderWithMore = (): boolean => filesBelow(view, path).some((inner) => !met.has(`${real}/${inner}`));
    if (after !== undefined && view.stat(path).isFolder && isFolderWithMore()) return true;
    // A file that is already as the undo would leave it, such as a backup tidied away, is no obstacle.
    return current !== before && current !== after;
  });
  const move = record.move && { from: record.move.to, to: record.move.from };
  const inTheWay = [
    ...edited.map(({ path }) => path),
    ...(move && existsSync(move.to) ? [relative(target.root, move.to)] : []),
  ];
  if (inTheWay.length > 0) {
    throw new UserError(
      `Cannot undo, since that would overwrite changes made after the last run:\n  ${inTheWay.join("\n  ")}\n` +
        "Nothing was changed. Take those changes back, then run undo again.",
    );
  }
  const isTeams = ({ path, after, local }: Write): boolean =>
    !local && view.isTracked(path) && (after === undefined || view.isOursInIndex(path));
  const tracked = record.guest ? reversed.find(isTeams) : undefined;
  if (tracked)
    throw new UserError(
      `Cannot undo: git now tracks ${tracked.path}, and a guest changes no tracked file. Use --uninstall.`,
    );
  // Undoing a guest's install ends the saving of its files, and the saved copies may now be the only ones.
  const wasCleaned = ({ path, before, local }: Write): boolean =>
    !local && before !== undefined && !SIDE_FILE.test(path) && view.stat(path).size === undefined;
  if (record.guest && firstOfFile.some(wasCleaned))
    throw new UserError("Cannot undo while a guest's files are missing. Run `domestique` to bring them back.");
  const folders = preflight(reversed, { permissions: !dryRun });
  const plan = planOf(reversed.filter(isStillThere));
  if (!dryRun)
    commit(target, { writes: reversed, folders, prune: record.folders.toReversed(), move, undoes: newest.path });
  if (move) plan.changes.push({ path: relative(target.root, move.to), action: "created" });
  return plan;
}

/** The writes that take a run back. */
function reverse({ writes, guest }: RunRecord, view: View, top: string): Write[] {
  const sharedFiles = new Map<string, Bytes | undefined>();
  return writes.toReversed().map((recorded) => {
    const write = unredacted(recorded, contentAt(recorded.real));
    const file = ignoring(["ENOTDIR"], () => statSync(write.real, { throwIfNoEntry: false }));
    // A mode that the user has set since is theirs.
    const mode = write.modeBefore ?? (file?.isFile() ? file.mode : write.mode);
    const back = { ...write, before: write.after, after: write.before, mode: mode && mode & 0o7777 };
    const isExclude = write.path.endsWith("info/exclude");
    const rebase = isExclude ? rebaseExclude : changesIncludes(write) && rebaseIncludes;
    if (!rebase) return back;
    // Others write to git's exclude and config files too, so only our section goes back.
    const before = sharedFiles.has(write.real) ? sharedFiles.get(write.real) : (contentAt(write.real) ?? undefined);
    const rebased = before === back.before ? back.after : rebase(back, before);
    const after = isExclude && guest ? keepMatchesHidden(view, top, { ...back, before, after: rebased }) : rebased;
    sharedFiles.set(write.real, after);
    return { ...back, before, after };
  });
}
