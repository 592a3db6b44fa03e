// Brings back the hidden files that git has deleted, from the copies that `saving.ts` made just before.
import { dirname, join } from "node:path";
import type { ClientState, InstalledFiles } from "../../state/state.ts";
import { filesBelow, type View } from "../../state/view.ts";
import type { Draft } from "../plan/draft.ts";
import type { ClientGoal, ExcludeScope, Goal } from "../plan/goal.ts";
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

/** The saved copies in `folder` that pass the test, and that an install in this place hides. Others may be another's. */
async function savedPaths(
  view: View,
  scope: ExcludeScope,
  folder: string,
  test: (path: string) => boolean,
): Promise<string[]> {
  const paths = filesBelow(view, folder).filter(test);
  if (paths.length === 0) return [];
  return paths.filter((await import("../../text/globs.ts")).matcher(patternsInEveryWorktree(view, scope)));
}

function isMissing(view: View, path: string): boolean {
  return view.stat(path).size === undefined && !view.stat(path).isFolder;
}

/** The guests of one install, and which paths are their entries or state. */
interface Guests {
  clients: ClientGoal[];
  states: ClientState[];
  manages(path: string): boolean;
}

async function restoreInThisWorktree(draft: Draft, scope: ExcludeScope, guests: Guests): Promise<void> {
  const { view } = draft;
  const folder = scope.savedFolder(scope.worktree);
  const wasTaken = (path: string): boolean => isMissing(view, path) || view.isTracked(path);
  for (const state of guests.states) rescueReplacements(draft, state, folder, wasTaken);

  // `git clean` takes the install's own files too, or a whole folder. A file that went alone was deleted on purpose.
  const wasCleaned = guests.states.flatMap(managedPaths).some((path) => isMissing(view, path) && !view.isTracked(path));
  const hiddenFolders = patternsInEveryWorktree(view, scope).filter((pattern) => pattern.endsWith("/"));
  const deleted: string[] = [];
  for (const path of await savedPaths(view, scope, folder, (found) => !guests.manages(found) && wasTaken(found))) {
    const copy = join(folder, path);
    // Files in a hidden folder, such as a tracker's, come and go.
    const isDocument = !SIDE_FILE.test(path) && !hiddenFolders.some((hidden) => path.startsWith(hidden));
    const wentWithOthers = SIDE_FILE.test(path)
      ? isMissing(view, path.replace(SIDE_FILE, ""))
      : wasCleaned || (isDocument && !view.stat(dirname(path)).isFolder);
    if (view.isTracked(path)) {
      rescue(draft, path, view.stat(copy).bytes, `Git now tracks ${path}, and has written over yours.`);
      discard(draft, copy);
    } else if (wentWithOthers) bringBack(draft, path, copy, "as it last was");
    else {
      discard(draft, copy);
      if (isDocument) deleted.push(path);
    }
  }
  if (deleted.length > 0)
    draft.notes.push(
      `You deleted ${deleted.join(", ")}, so the saved copy goes too. An undo puts it back in ${folder}.`,
    );
}

/** What the user had in a work tree that is gone comes to this one: to the same path if that is free, else beside it. */
async function rescueFromWorktree(draft: Draft, scope: ExcludeScope, guests: Guests, name: string): Promise<void> {
  const { view } = draft;
  const [folder, gone] = [scope.savedFolder(name), `the work tree ${name}, which is gone`];
  const records = guests.clients
    .flatMap(({ guestHome }) => guestHome?.removedWorktrees ?? [])
    .flatMap((record) => (record.name === name ? record.files : []));
  for (const files of records) rescueReplacements(draft, files, folder, () => true);
  // The edits to what that work tree had installed come back through its record.
  const recorded = new Set(records.flatMap(managedPaths));
  for (const path of await savedPaths(view, scope, folder, () => true)) {
    const copy = join(folder, path);
    const { bytes } = view.stat(copy);
    const isUsers = !guests.manages(path) || guests.states.some((state) => holdsUsersText(state, path, bytes ?? ""));
    const isFree = !guests.manages(path) && isMissing(view, path) && !draft.has(path);
    if (isUsers && !recorded.has(path)) {
      if (isFree) bringBack(draft, path, copy, `from ${gone}`);
      else rescue(draft, path, bytes, `You had your own ${path} in ${gone}.`);
    }
    discard(draft, copy);
  }
}

/** For what is hidden, but is no entry of the install: journals, plans, a tracker's folder, backups. */
export async function restoreUnmanagedFiles(draft: Draft, goal: Goal, scope: ExcludeScope): Promise<void> {
  const clients = goal.clients.filter(({ state }) => state?.guest);
  if (clients.length === 0) return;
  const states = clients.flatMap(({ state }) => state ?? []);
  const managed = new Set(states.flatMap(managedPaths));
  const manages = (path: string): boolean =>
    managed.has(path) || clients.some(({ stateFolder }) => path.startsWith(`${stateFolder}/`));
  const guests = { clients, states, manages };
  await restoreInThisWorktree(draft, scope, guests);
  const existing = worktreeNames(draft.view, scope);
  for (const name of draft.view.list(scope.savedWorktrees))
    if (!existing.includes(name)) await rescueFromWorktree(draft, scope, guests, name);
}
