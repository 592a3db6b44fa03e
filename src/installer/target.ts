import { existsSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { ALL_CLIENTS, CLIENT_IDS } from "../clients/index.ts";
import { ancestors, findRepository, type Repository } from "../git/repository.ts";
import { UserError } from "../platform/errors.ts";
import { realFolder } from "../platform/files.ts";
import { homeFolder, isHome, userStatePath } from "../platform/folders.ts";
import { stateFolder } from "../state/folders.ts";
import { readInstall } from "../state/installed.ts";

/** The place that a run works on: a project folder, or the user's own client folders. */
export interface Target {
  /** A real path. */
  root: string;
  global: boolean;
  repository?: Repository;
  /** Outside the work tree: the undo record, and files on their way in. */
  localFolder: string;
  lockPath: string;
  /** The absolute path of a path in the target, links not followed. */
  absolute(path: string): string;
}

export function projectTarget(folder: string): Target {
  // The runtime has already turned each byte that is not UTF-8 into U+FFFD, so the folder cannot be opened by name.
  if (resolve(folder).includes("\ufffd") && !existsSync(resolve(folder)))
    throw new UserError(`${resolve(folder)} has a name that is not UTF-8. Rename that folder.`);
  const root = realFolder(folder);
  if (!root) throw new UserError(`${folder} is not a directory. Create it, or name one that exists.`);
  if (isHome(root)) {
    throw new UserError(
      "This is your home directory, where a project install would reach every repo. Name a project, or pass --global.",
    );
  }
  const repository = findRepository(root);
  if ((repository && `${root}/`.startsWith(`${repository.commonDir}/`)) || isInBareRepository(root, repository)) {
    throw new UserError(`${folder} is inside git's own directory. Name a folder in the work tree.`);
  }
  // Without git, the temp folder is the one place that is neither the project nor the home directory.
  const local = repository ? join(repository.gitDir, "domestique") : privateTempFolder();
  const localFolder = join(local, "installs", relative(repository?.top ?? "/", root), ".run");
  // Work trees share one exclude file, so they share the lock.
  const lockPath = repository ? join(repository.commonDir, "domestique/install.lock") : join(localFolder, "lock");
  return { root, global: false, repository, localFolder, lockPath, absolute: (path) => join(root, path) };
}

function isInBareRepository(root: string, repository: Repository | undefined): boolean {
  const isGitDirectory = (folder: string): boolean =>
    ["HEAD", "objects", "refs"].every((name) => existsSync(join(folder, name)));
  return ancestors(root, repository?.top).some((folder) => folder !== repository?.top && isGitDirectory(folder));
}

/** Whether the target has an install, even one whose state is incomplete. */
export function isInstalled(target: Target): boolean {
  const hasStateFolder = CLIENT_IDS.some((id) => existsSync(target.absolute(stateFolder(id))));
  return hasStateFolder || (!target.global && readInstall(target.root, target.repository).length > 0);
}

function privateTempFolder(): string {
  const folder = join(process.env.TMPDIR || "/tmp", `domestique-${process.getuid?.()}`);
  const owner = statSync(folder, { throwIfNoEntry: false })?.uid ?? process.getuid?.();
  if (owner !== process.getuid?.())
    throw new UserError(`${folder} belongs to another user. Set TMPDIR to a folder of yours.`);
  return folder;
}

export function globalTarget(): Target {
  const root = realFolder(homeFolder());
  if (!root) throw new UserError(`The home directory ${homeFolder()} does not exist. Set HOME.`);
  const localFolder = userStatePath("global");
  const absolute = (path: string): string => {
    const client = ALL_CLIENTS.find(({ folder }) => `${path}/`.startsWith(`${folder}/`));
    return client ? client.userFolder() + path.slice(client.folder.length) : join(root, path);
  };
  return { root, global: true, localFolder, lockPath: join(localFolder, "lock"), absolute };
}
