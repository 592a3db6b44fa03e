// Reads a client's guest state, which belongs to the clone: one set of choices, and a record for each work tree.
import { join, relative } from "node:path";
import type { ClientId } from "../../clients/index.ts";
import { inMainCheckout, type Repository } from "../../git/repository.ts";
import {
  guestFolder,
  ROUTES_FILE,
  savedCopiesOf,
  stateFolder,
  worktreeFolder,
  worktreeName,
} from "../../state/folders.ts";
import { readState } from "../../state/read.ts";
import { guestRoutes, joinRoutes, readRoutes } from "../../state/routes.ts";
import { type ClientState, type InstalledFiles, noFiles } from "../../state/state.ts";
import type { View } from "../../state/view.ts";
import type { GuestHome } from "../plan/goal.ts";
import { withSavedCopies } from "./saved-files.ts";
import { holdsUsersText, isVersionOf } from "./users-text.ts";

type InheritedFiles = InstalledFiles & Pick<ClientState, "listed">;

export interface CloneGuest {
  home: GuestHome;
  /** The clone's choices with this work tree's files. Undefined if it is no guest here. */
  state?: ClientState;
  /** This work tree has been given the guest's files. */
  isSetUpHere: boolean;
  /** The edited files that this work tree gets when it is set up. */
  inheritance(): InheritedFiles;
}

/** The edited files of another work tree. `folder` is where they are, if that is known, and has the latest edits. */
function editedFiles(view: View, source: ClientState, folder: string | undefined): InstalledFiles {
  const files = noFiles();
  for (const [key, entry] of source.entries) {
    const { path } = entry.address;
    const live = folder === undefined ? undefined : view.stat(join(folder, path)).bytes;
    const bytes = live !== undefined && isVersionOf(entry, live) ? live : source.copies.get(path)?.bytes;
    if (bytes === undefined || !holdsUsersText(source, path, bytes) || view.stat(path).bytes !== undefined) continue;
    files.entries.set(key, { ...entry, conflict: undefined });
    files.copies.set(path, { bytes, inherited: true });
    const traits = source.hosts.get(path);
    if (traits) files.hosts.set(path, traits);
  }
  return files;
}

/** `readCloneGuest` for a folder that has been moved. Its state is read at the old place, and written at the new one. */
export function readMovedGuest(
  view: View,
  root: string,
  formerRoot: string,
  repository: Repository,
  id: ClientId,
): CloneGuest {
  const former = readCloneGuest(view, root, repository, id, formerRoot);
  return { ...former, home: { ...readCloneGuest(view, root, repository, id).home, former: former.home } };
}

export function readCloneGuest(
  view: View,
  root: string,
  repository: Repository,
  id: ClientId,
  filedUnder = root,
): CloneGuest {
  const choicesFolder = relative(root, join(guestFolder(filedUnder, repository), id));
  const folderOf = (name: string): string => `${choicesFolder}/${worktreeFolder(name)}`;
  const recordOf = (name: string): ReturnType<typeof readState> =>
    readState(view, folderOf(name), id, { isInGitDirectory: true });
  const here = worktreeName(repository);
  const mainRoot = inMainCheckout(root, repository);
  const main = mainRoot && relative(root, mainRoot);

  const stored = readState(view, choicesFolder, id);
  // Release 1.0.0 kept a guest's state in the work tree where it was installed.
  const inMain = stored || !main ? undefined : readState(view, join(main, stateFolder(id)), id);
  const choices = stored ?? (inMain?.guest ? inMain : undefined);
  const savedIn = (name: string): string => savedCopiesOf(root, repository, name);
  const recorded = stored && recordOf(here);
  const wasTaken = (path: string): boolean => view.stat(path).mode === undefined || view.isTracked(path);
  const record = recorded && withSavedCopies(view, recorded, savedIn(here), wasTaken);
  const others = (stored ? ["", ...view.list(`${choicesFolder}/worktrees`)] : []).flatMap((name) => {
    const found = name === here ? undefined : recordOf(name);
    return found && !found.optedOut ? [{ name, folder: folderOf(name), files: found }] : [];
  });
  const exists = (name: string): boolean =>
    name === "" || view.stat(relative(root, join(repository.commonDir, "worktrees", name))).isFolder === true;

  const home: GuestHome = {
    choicesFolder,
    recordFolder: folderOf(here),
    exists: stored !== undefined,
    otherWorktrees: others.map(({ name }) => name).filter(exists),
    removedWorktrees: others
      .filter(({ name }) => !exists(name))
      .map((other) => ({ ...other, files: withSavedCopies(view, other.files, savedIn(other.name), () => true) })),
  };
  const inheritance = (): InheritedFiles => {
    const [source = inMain && { name: "", files: inMain }] = others;
    const files = source ? editedFiles(view, source.files, source.name === "" ? main : undefined) : noFiles();
    return { ...files, listed: new Set(files.copies.keys()) };
  };
  if (!choices || record?.optedOut) return { home, isSetUpHere: false, inheritance };

  const routesPath = `${stateFolder(id)}/${ROUTES_FILE}`;
  const routesFile = view.stat(routesPath).bytes ?? view.stat(join(savedIn(here), routesPath)).bytes;
  const file = view.isTracked(routesPath) ? undefined : readRoutes(routesFile);
  const { guest, clients, packs, packRefs, tracker } = choices;
  const files = record ?? { ...noFiles(), version: "0", listed: new Set<string>() };
  // Routes that a work tree had before it joined the clone's install are no edit of the clone's routes.
  const routes = record ? guestRoutes(choices.routes, record.routes, file) : joinRoutes(choices.routes, file);
  return {
    home,
    state: { ...files, guest, clients, packs, packRefs, tracker, routes },
    isSetUpHere: record !== undefined,
    inheritance,
  };
}
