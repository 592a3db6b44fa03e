// The one answer to "which install applies here". Hooks ask on every tool call, so nothing here starts git.
import { dirname } from "node:path";
import type { ClientId } from "../clients/index.ts";
import { ancestors, findRepository, type Repository } from "../git/repository.ts";
import { UserError } from "../platform/errors.ts";
import { realFolder } from "../platform/files.ts";
import { isHome } from "../platform/folders.ts";
import { type InstalledClient, readGlobalInstall, readInstall } from "../state/installed.ts";

export interface Project {
  /** A real path: the folder of the install, else the top of the work tree, else the folder that was asked about. */
  root: string;
  /** The repository around the folder that was asked about. */
  repository?: Repository;
  /** Empty if the project has no install. */
  installs: InstalledClient[];
  /** The user's own install, which applies in every project. */
  globalInstalls: InstalledClient[];
}

/**
 * The project around `folder`: the nearest install within its repository, else that of the workspace folder that
 * holds the repository. With `clients`, an install for other clients does not count.
 */
export function findProject(folder: string, clients?: ClientId[]): Project {
  const start = realFolder(folder);
  if (!start) throw new UserError(`${folder} is not a directory. Name one that exists.`);
  const repository = findRepository(start);
  const globalInstalls = readGlobalInstall(clients);
  const installedAt = (root: string, within?: Repository): Project | undefined => {
    const installs = readInstall(root, within, clients);
    // State in the home folder belongs to the global install.
    return installs.length > 0 && !isHome(root) ? { root, repository, installs, globalInstalls } : undefined;
  };

  for (const root of ancestors(start, repository?.top)) {
    const project = installedAt(root, repository);
    if (project) return project;
  }
  const workspace = repository && dirname(repository.top);
  const inWorkspace = workspace && !findRepository(workspace) && installedAt(workspace);
  return inWorkspace || { root: repository?.top ?? start, repository, installs: [], globalInstalls };
}

/** The installs that apply, the project's before the user's. With `client`, only that client's. */
export function installsOf({ installs, globalInstalls }: Project, client?: ClientId): InstalledClient[] {
  return [...installs, ...globalInstalls].filter(({ id }) => client === undefined || id === client);
}
