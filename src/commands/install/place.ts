// Which folder a command works on, and what to call it.
import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { ALL_CLIENTS } from "../../clients/index.ts";
import { ancestors, findRepository } from "../../git/repository.ts";
import { globalTarget, isInstalled, projectTarget, type Target } from "../../installer/target.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { realFolder } from "../../platform/files.ts";
import { isHome } from "../../platform/folders.ts";
import { type InstalledClient, readInstall } from "../../state/installed.ts";

/** The install higher up, within the repo if there is one, for a folder that has none. `path` leads there from the current folder. */
export function installAbove(target: Target): { path: string; clients: InstalledClient[] } | undefined {
  const { root, repository } = target;
  if (root === repository?.top || isInstalled(target)) return undefined;
  for (const folder of ancestors(dirname(root), repository?.top)) {
    const clients = isHome(folder) ? [] : readInstall(folder, repository);
    if (clients.length > 0) return { path: relative(".", folder) || ".", clients };
  }
  return undefined;
}

/** A command that writes acts on its folder alone, so from a subfolder it can only show the way. */
export function pointerUp(folder: string | undefined, command: (root: string) => string): string {
  const above = installAbove(projectTarget(folder ?? "."));
  return above ? ` For the install above it, run \`domestique ${command(above.path)}\`` : "";
}

/** A sentence cannot end on `.` or `..`. */
export function placeName(folder: string | undefined): string {
  if (folder === undefined) return "your user folders";
  return /(?:^|\/)\.\.?$/.test(folder) ? resolve(folder) : folder;
}

/** Whether a typed path is a file, or a folder of a client's prompts. Any other is a project's folder. */
export function isInstalledPath(typed: string): boolean {
  const folders = ALL_CLIENTS.flatMap(({ promptFolders }) => promptFolders);
  return !realFolder(typed) || folders.some((folder) => `${resolve(typed)}/`.includes(`/${folder}/`));
}

/** The install that a typed file belongs to, and the file's path there. The path may be one that a summary listed. */
function locateFile(typed: string, within?: Target): { target: Target; path: string } {
  const file = [resolve(typed), (within ?? globalTarget()).absolute(typed)].find((path) => existsSync(path));
  if (!file) throw new UserError(`${typed} does not exist. Name a file that \`domestique status\` lists.`);
  // Going up by name finds the install even if the file's folder is a link to somewhere else.
  const holdsInstall = (folder: string): boolean => {
    const real = realFolder(folder) ?? folder;
    return !isHome(real) && readInstall(real, findRepository(real)).length > 0;
  };
  const owner = within?.global ? undefined : ancestors(dirname(file)).find(holdsInstall);
  if (owner) return { target: projectTarget(owner), path: relative(owner, file) };

  const target = within ?? globalTarget();
  const client = ALL_CLIENTS.find(({ folder }) => file.startsWith(`${target.absolute(folder)}/`));
  const path = client
    ? join(client.folder, relative(target.absolute(client.folder), file))
    : relative(target.root, file);
  return { target, path };
}

/** The one install that all these files belong to, and their paths there. */
export function locateFiles(files: string[], within?: Target): { target: Target; paths: string[] } {
  const located = files.map((file) => locateFile(file, within));
  const target = within ?? located[0]?.target ?? globalTarget();
  const stranger = located.findIndex((file) => file.target.root !== target.root);
  if (stranger >= 0)
    throw new UserError(`${files[stranger]} is in another install. Give it a command of its own.`, Exit.usage);
  return { target, paths: located.map(({ path }) => path) };
}
