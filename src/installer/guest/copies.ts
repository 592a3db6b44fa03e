// A guest's state keeps the last seen copy of each installed file that holds anything of the user's, since git may
// delete it. `saved-files.ts` brings those copies up to date with the edits that no run has seen.

import { keyOf } from "../../clients/entry.ts";
import type { InstalledFiles, SavedCopy } from "../../state/state.ts";
import { isAsInstalled } from "../../state/view.ts";
import { type Bytes, plain } from "../../text/bytes.ts";
import { isGuest } from "../mode/mode.ts";
import type { Draft } from "../plan/draft.ts";
import { type ClientGoal, hasOwnFiles, staysInstalled } from "../plan/goal.ts";
import { holdsUsersText } from "./users-text.ts";

/** Brings back each edited file that has gone missing, before its entries are planned. */
export function restoreCopies(draft: Draft, { id, state }: ClientGoal): void {
  for (const [path, { bytes }] of state?.copies ?? []) {
    const { isFolder, refusal } = draft.view.stat(path);
    if (!state?.guest || isFolder || refusal || draft.read(path) !== undefined || draft.view.isTracked(path)) continue;
    const executable = state.entries.get(keyOf({ kind: "file", path }))?.executable;
    draft.write(path, bytes, { userText: true, ...(executable && { mode: 0o755 }) });
    draft.changes.push({
      path,
      action: "created",
      reason: "restored",
      standing: "missing",
      // A settings file is saved whether or not the user has edited it.
      note: state.entries.has(keyOf({ kind: "json", path })) ? "as it last was" : "with your edits",
      clients: [id],
    });
  }
}

/** Puts the user's version of a file beside it, as a hidden backup. */
export function rescue(draft: Draft, path: string, bytes: Bytes | undefined, why: string): void {
  if (bytes === undefined || plain(draft.read(path) ?? "") === plain(bytes) || draft.backupsOf(path, bytes).length > 0)
    return;
  const backup = draft.backUp(path, bytes);
  draft.hide(backup);
  draft.warnings.push(`${why} Your version is in ${backup}.`);
}

/** Puts a hidden backup beside each edited file that cannot come back to its place. */
export function rescueCopies(draft: Draft, { state, guestHome }: ClientGoal): void {
  for (const [path, { bytes, rescued }] of state?.copies ?? []) {
    if (state?.guest && !rescued && draft.view.isTracked(path))
      rescue(draft, path, bytes, `Git now tracks ${path}, and has written over your edits.`);
  }
  for (const { name, files } of guestHome?.removedWorktrees ?? []) {
    for (const [path, { bytes, inherited }] of files.copies)
      if (!inherited) rescue(draft, path, bytes, `You edited ${path} in the work tree ${name}, which is gone.`);
  }
}

/** The files that a client has after this run, with the copies that go with them. */
export function copiesToKeep(draft: Draft, client: ClientGoal, files: InstalledFiles): InstalledFiles {
  const { state, guestHome } = client;
  if (!isGuest(client) || !guestHome || !staysInstalled(client)) return files;
  const { view } = draft;
  const next = {
    ...files,
    entries: new Map(files.entries),
    hosts: new Map(files.hosts),
    copies: new Map<string, SavedCopy>(),
  };

  // What git has written over is kept for a branch that does not track it.
  for (const [path, copy] of state?.copies ?? []) {
    if (!state || !view.isTracked(path)) continue;
    next.copies.set(path, { ...copy, rescued: true });
    for (const [key, entry] of state.entries) if (entry.address.path === path) next.entries.set(key, entry);
    const traits = state.hosts.get(path);
    if (traits) next.hosts.set(path, traits);
  }
  for (const entry of hasOwnFiles(client) ? files.entries.values() : []) {
    const { kind, path } = entry.address;
    if (kind === "file" && !draft.changesFile(path) && isAsInstalled(view, entry)) continue;
    const bytes = draft.read(path);
    if (bytes === undefined || view.isTracked(path) || !holdsUsersText(files, path, bytes)) continue;
    const earlier = state?.copies.get(path);
    const isUntouched = (view.stat(path).bytes ?? earlier?.bytes) === earlier?.bytes;
    next.copies.set(path, { bytes, inherited: isUntouched ? earlier?.inherited : undefined });
  }
  return next;
}
