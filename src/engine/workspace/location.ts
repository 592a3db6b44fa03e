// Where a repository's checkouts are kept. It is outside the repo, whose dependencies and instructions would show
// through, and outside `.git`, where Claude cannot edit.
import { accessSync, constants, existsSync, lstatSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { ignoring } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import { homeFolder, userCachePath } from "../../platform/folders.ts";
import { DAY_MS, removeLarge, shortHash } from "./files.ts";

/** Holds the path of the repository that a pool is for. */
const OWNER_FILE = "repository";

/** Unlike /tmp, it is on disk and outlasts a reboot. Undefined if another user has the name, or nothing may run there. */
function privateFolderInVarTmp(): string | undefined {
  const folder = `/var/tmp/domestique-${process.getuid?.()}`;
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const stats = lstatSync(folder);
    if (!stats.isDirectory() || stats.uid !== process.getuid?.() || (stats.mode & 0o077) !== 0) return undefined;
    writeFileSync(join(folder, "probe"), "", { mode: 0o700 });
    accessSync(join(folder, "probe"), constants.X_OK);
    return folder;
  } catch {
    return undefined;
  }
}

/** Many tools skip every file below a folder whose name starts with a dot. Under ~/.cache, 55 of Express's tests fail. */
function poolsFolder(): string {
  const inCache = userCachePath("worktrees");
  if (!inCache.includes("/.")) return inCache;
  if (process.platform === "darwin") return join(homeFolder(), "Library/Caches/domestique/worktrees");
  return privateFolderInVarTmp() ?? inCache;
}

export function poolFolder(repo: Repository): string {
  return join(poolsFolder(), shortHash(repo.commonDir));
}

/** The same, and the place in the cache folder if that is another: the user's settings may have changed. */
export function possiblePoolFolders(repo: Repository): string[] {
  return [...new Set([poolFolder(repo), userCachePath("worktrees", shortHash(repo.commonDir))])];
}

/** Its repository may only be out of our sight, as in a container, so one that was used today is left alone. */
function isOrphan(pool: string): boolean {
  const file = join(pool, OWNER_FILE);
  const owner = ignoring(["ENOTDIR"], () => statSync(file, { throwIfNoEntry: false }));
  return owner !== undefined && Date.now() - owner.mtimeMs > DAY_MS && !existsSync(readIfExists(file) ?? "");
}

/** Makes the repository's folder, and removes those of repositories that are gone. */
export async function openPoolFolder(repo: Repository): Promise<string> {
  const folder = poolFolder(repo);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(join(folder, OWNER_FILE), repo.commonDir);
  const pools = readdirSync(dirname(folder)).map((name) => join(dirname(folder), name));
  await removeLarge(pools.filter(isOrphan)).catch(() => {});
  return folder;
}
