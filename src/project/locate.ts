import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { CLIENT_IDS } from "../clients/client.ts";
import { ancestors, findRepository, inMainCheckout } from "../git/repository.ts";
import { isHome, type Target } from "../installer/target.ts";
import { stateFolder } from "../state/state.ts";

export function hasInstall(folder: string): boolean {
  return CLIENT_IDS.some((client) => existsSync(join(folder, stateFolder(client))));
}

/** The real path of the nearest project install at or above `folder`, as far as the git root. */
export function nearestInstall(folder: string): string | undefined {
  const start = realpathSync.native(folder);
  return ancestors(start, findRepository(start)?.top).find((candidate) => hasInstall(candidate) && !isHome(candidate));
}

/**
 * The install whose roles and routes apply in `folder`: the repo's own, else its main checkout's, else that of the
 * workspace that holds the repo.
 */
export function installFor(folder: string): string | undefined {
  const repository = findRepository(folder);
  const twin = inMainCheckout(folder, repository);
  const own = nearestInstall(folder) ?? (twin && existsSync(twin) ? nearestInstall(twin) : undefined);
  if (own) return own;
  const above = dirname(repository?.top ?? folder);
  return !findRepository(above) && nearestInstall(above) === above ? above : undefined;
}

export function isInstalled(target: Target): boolean {
  return CLIENT_IDS.some((id) => existsSync(target.absolute(stateFolder(id))));
}
