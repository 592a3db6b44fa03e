// Each fetched commit is one file in the user's cache: a line of JSON that lists its files, and then their contents.
// Nothing is ever unpacked, so no path or link in a stranger's tree reaches the disk as it is.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { errorMessage, UserError } from "../../platform/errors.ts";
import { userCachePath } from "../../platform/folders.ts";
import { type PackFile, PackFiles } from "../files.ts";
import { describeSource, type GitPin } from "../ref.ts";
import { repoIdentity } from "./url.ts";

export interface CacheIndex {
  /** `start` and `size` are in bytes, within the contents. */
  files: { path: string; executable: boolean; start: number; size: number }[];
  /** Each path that cannot be read, and why. */
  skipped: [string, string][];
}

/** Goes up when the same commit would be cached with other bytes, so that all of a team install the same. */
const VERSION = 2;

function cachePath({ url, folder = "", commit }: GitPin): string {
  const place = createHash("sha256")
    .update(`${repoIdentity(url)}\n${folder}`)
    .digest("hex")
    .slice(0, 16);
  return userCachePath("packs", `${place}-${commit}-${VERSION}`);
}

export function writeCache(pin: GitPin, index: CacheIndex, contents: Buffer): void {
  const path = cachePath(pin);
  const header = Buffer.from(`${JSON.stringify({ ...index, size: contents.length })}\n`);
  try {
    // It may hold a private repo.
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(`${path}.${process.pid}`, Buffer.concat([header, contents]));
    renameSync(`${path}.${process.pid}`, path);
  } catch (error) {
    throw new UserError(`The pack cannot be cached (${errorMessage(error)}). Set XDG_CACHE_HOME to a folder of yours.`);
  }
}

const opened = new Map<string, PackFiles>();

/** The files at a commit. Undefined if they are not in the cache, or are damaged there. */
export function readCache(pin: GitPin): PackFiles | undefined {
  const path = cachePath(pin);
  if (opened.has(path)) return opened.get(path);
  try {
    const whole = readFileSync(path);
    const contents = whole.subarray(whole.indexOf("\n") + 1);
    const index: CacheIndex & { size: number } = JSON.parse(whole.toString("utf8", 0, whole.length - contents.length));
    if (index.size !== contents.length) return undefined;
    const files = index.files.map(({ path, executable, start, size }): [string, PackFile] => [
      path,
      { executable, read: () => contents.subarray(start, start + size) },
    ]);
    const label = describeSource({ url: pin.url, folder: pin.folder });
    opened.set(path, new PackFiles(label, new Map(files), new Map(index.skipped)));
  } catch {
    return undefined;
  }
  return opened.get(path);
}
