// Brings back the hidden files that git has deleted, from the copies that `saving.ts` made just before.
import { dirname, join } from "node:path";
import type { InstalledFiles } from "../../state/state.ts";
import type { Draft } from "../plan/draft.ts";
import type { ExcludeScope, Goal } from "../plan/goal.ts";
import { filesBelow, type View } from "../plan/view.ts";
import { rescue } from "./copies.ts";
import { patternsInEveryWorktree, worktreeNames } from "./exclude-sections.ts";
import { managedPaths, SIDE_FILE } from "./hidden-paths.ts";
import { holdsUsersText, isVersionOf } from "./users-text.ts";

/** A work tree's record, in which each file that git has taken has the copy that was saved last. */
export function withSavedCopies<Files extends InstalledFiles>(
  view: View,
  files: Files,
  folder: string,
  wasTaken: (path: string) => boolean,
): Files {
  const copies = new Map(files.copies);
  for (const entry of files.entries.values()) {
    const { path } = entry.address;
    const bytes = wasTaken(path) ? view.stat(join(folder, path)).bytes : undefined;
    if (bytes === undefined || bytes === copies.get(path)?.bytes || !isVersionOf(entry, bytes)) continue;
    if (holdsUsersText(files, path, bytes)) copies.set(path, { bytes });
    else copies.delete(path);
  }
  return { ...files, copies };
}

function discard(draft: Draft, copy: string): void {
  draft.write(copy, undefined, { state: true, local: true, prunesFolder: true });
}

function bringBack(draft: Draft, path: string, copy: string, note: string): void {
  const { bytes, mode, refusal } = draft.view.stat(copy);
  if (refusal || draft.view.stat(path).refusal) {
    draft.warnings.push(`${path} is gone, and could not be brought back. Copy it from ${copy}.`);
    return;
  }
  draft.write(path, bytes, { userText: true, mode });
  draft.changes.push({ path, action: "created", reason: "restored", standing: "missing", note });
}

/** A file of the user's that took the place of ours altogether cannot be merged, so it comes back beside ours. */
function rescueReplacements(
  draft: Draft,
  files: InstalledFiles,
  folder: string,
  wasTaken: (path: string) => boolean,
): void {
  for (const {
    address: { path },
  } of files.entries.values()) {
    const bytes = wasTaken(path) ? draft.view.stat(join(folder, path)).bytes : undefined;
    if (bytes !== undefined && bytes !== files.copies.get(path)?.bytes && holdsUsersText(files, path, bytes))
      rescue(draft, path, bytes, `You had put another text in the place of ${path}.`);
  }
}

/** What is hidden, but is no entry of the install: journals, plans, a tracker's folder, backups. */
export async function restoreUnmanagedFiles(draft: Draft, { clients }: Goal, scope: ExcludeScope): Promise<void> {
  const { view } = draft;
  const { savedFolder, worktree } = scope;
  const guests = clients.filter(({ state }) => state?.guest);
  if (guests.length === 0) return;
  const isMissing = (path: string): boolean => view.stat(path).mode === undefined && !view.stat(path).isFolder;
  const isGone = (path: string): boolean => isMissing(path) && draft.read(path) === undefined;
  const patterns = patternsInEveryWorktree(view, scope);
  const isOurs = async (paths: string[]): Promise<string[]> =>
    paths.length === 0 ? [] : paths.filter((await import("../../text/globs.ts")).matcher(patterns));
  const managed = new Set(guests.flatMap(({ state }) => managedPaths(state)));
  const isUnmanaged = (path: string): boolean =>
    !managed.has(path) && !guests.some(({ stateFolder }) => path.startsWith(`${stateFolder}/`));

  // `git clean` takes the install's own files too, or a whole folder. A file that went alone was deleted on purpose.
  const wasCleaned = [...managed].some((path) => isMissing(path) && !view.isTracked(path));
  const isInHiddenFolder = (path: string): boolean =>
    patterns.some((hidden) => hidden.endsWith("/") && path.startsWith(hidden));
  const wentWithFolder = (path: string): boolean => !view.stat(dirname(path)).isFolder && !isInHiddenFolder(path);
  const wasTakenByGit = (path: string): boolean =>
    SIDE_FILE.test(path) ? isMissing(path.replace(SIDE_FILE, "")) : wasCleaned || wentWithFolder(path);
  const here = savedFolder(worktree);
  const unmanaged = filesBelow(view, here).filter(isUnmanaged);
  for (const { state } of guests)
    if (state) rescueReplacements(draft, state, here, (path) => isMissing(path) || view.isTracked(path));
  const deleted: string[] = [];
  for (const path of await isOurs(unmanaged.filter((found) => isGone(found) || view.isTracked(found)))) {
    const copy = join(here, path);
    if (view.isTracked(path)) {
      rescue(draft, path, view.stat(copy).bytes, `Git now tracks ${path}, and has written over yours.`);
      discard(draft, copy);
    } else if (wasTakenByGit(path)) bringBack(draft, path, copy, "as it last was");
    else {
      discard(draft, copy);
      if (!isInHiddenFolder(path) && !SIDE_FILE.test(path)) deleted.push(path);
    }
  }
  if (deleted.length > 0)
    draft.notes.push(`You deleted ${deleted.join(", ")}, so the saved copy goes too. An undo puts it back in ${here}.`);

  for (const name of view.list(scope.savedWorktrees).filter((found) => !worktreeNames(view, scope).includes(found))) {
    const folder = savedFolder(name);
    const records = guests.flatMap(({ guestHome }) => guestHome?.removedWorktrees ?? []);
    const own = records.filter((record) => record.name === name).map(({ files }) => files);
    for (const files of own) rescueReplacements(draft, files, folder, () => true);
    const recorded = new Set(own.flatMap(managedPaths));
    const isUsers = (path: string, bytes = ""): boolean =>
      !recorded.has(path) &&
      (isUnmanaged(path) || guests.some(({ state }) => state && holdsUsersText(state, path, bytes)));
    for (const path of await isOurs(filesBelow(view, folder))) {
      const copy = join(folder, path);
      const { bytes } = view.stat(copy);
      const gone = `the work tree ${name}, which is gone`;
      if (isUsers(path, bytes) && isUnmanaged(path) && isGone(path)) bringBack(draft, path, copy, `from ${gone}`);
      else if (isUsers(path, bytes)) rescue(draft, path, bytes, `You had your own ${path} in ${gone}.`);
      discard(draft, copy);
    }
  }
}
