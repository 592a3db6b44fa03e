// Where state is kept. A team's is committed beside each client's files. A guest's is in git's directory.
import { basename, join, relative } from "node:path";
import { CLIENTS, type ClientId } from "../clients/index.ts";
import type { Repository } from "../git/repository.ts";

export const STATE_FOLDER_NAME = ".domestique";
export const MANIFEST_FILE = "manifest";
export const SNAPSHOTS_FILE = "snapshots";
export const ROUTES_FILE = "models.json";

/** A client's state folder, from the install's root. */
export function stateFolder(client: ClientId): string {
  return `${CLIENTS[client].folder}/${STATE_FOLDER_NAME}`;
}

/** The name by which git knows this work tree. It is empty for the main one. */
export function worktreeName({ gitDir, commonDir }: Repository): string {
  return gitDir === commonDir ? "" : basename(gitDir);
}

/** Holds a folder for each client of a guest install at `root`. All work trees of the clone share it. */
export function guestFolder(root: string, { top, commonDir }: Repository): string {
  return join(commonDir, "domestique/guest", relative(top, root), ".clients");
}

/** Holds the script that saves a clone's hidden files, and the copies that it makes. */
export function savingFolder({ commonDir }: Repository): string {
  return join(commonDir, "domestique/hidden-files");
}

/** Where the saved copies of the hidden files below `folder` are, for one work tree. It is relative to `folder`. */
export function savedCopiesOf(folder: string, repository: Repository, worktree: string): string {
  return relative(folder, join(savingFolder(repository), worktreeFolder(worktree), relative(repository.top, folder)));
}

/** In a guest client's folder, where it is recorded what one work tree has installed. */
export function worktreeFolder(name: string): string {
  return name === "" ? "main" : `worktrees/${name}`;
}
