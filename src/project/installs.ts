// Finds the installs that a hook acts for, without starting git.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { basename, join } from "node:path";
import { CLIENT_IDS, type ClientId } from "../clients/client.ts";
import { CLIENTS } from "../clients/index.ts";
import { ancestors, findRepository, inMainCheckout, type Repository } from "../git/repository.ts";
import { homeFolder } from "../platform/folders.ts";
import { stateFolder } from "../state/state.ts";

export interface Install {
  /** The client's own folder, such as `.claude`. */
  clientFolder: string;
  packs: string[];
  manifest: string;
}

export interface Project {
  /** A real path: the folder of the install, else the top of the work tree, else where the session is. */
  root: string;
  repository?: Repository;
  install?: Install;
}

function installIn(clientFolder: string, client: ClientId): Install | undefined {
  const path = join(clientFolder, basename(stateFolder(client)), "manifest");
  if (!existsSync(path)) return undefined;
  const manifest = readFileSync(path, "utf8");
  // The full parser would add a twentieth to the time of every tool call.
  const packs = /^[\ufeff \t]*packs[ \t]*=(.*)/im.exec(manifest)?.[1]?.split(",") ?? [];
  return { clientFolder, manifest, packs: packs.map((pack) => pack.trim()) };
}

function installAt(root: string, client: ClientId): Install | undefined {
  return installIn(join(root, CLIENTS[client].folder), client);
}

export function hasPack(root: string, pack: string): boolean {
  return CLIENT_IDS.some((client) => installAt(root, client)?.packs.includes(pack));
}

export function globalInstall(client: ClientId): Install | undefined {
  return installIn(CLIENTS[client].userFolder(), client);
}

export function findProject(folder: string, client: ClientId): Project {
  const start = existsSync(folder) ? realpathSync.native(folder) : process.cwd();
  const repository = findRepository(start);
  for (const root of ancestors(start, repository?.top)) {
    const twin = inMainCheckout(root, repository);
    const install = installAt(root, client) ?? (twin ? installAt(twin, client) : undefined);
    // What is in the home folder is the global install.
    if (install && !(existsSync(homeFolder()) && root === realpathSync.native(homeFolder())))
      return { root, repository, install };
  }
  return { root: repository?.top ?? start, repository };
}
