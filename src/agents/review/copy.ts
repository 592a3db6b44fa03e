// The reviewer works in a copy of the project, so that what is left out is not there for a search to find.
import * as fs from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { ALL_CLIENTS } from "../../clients/index.ts";
import { type ChangedFile, LEFT_OUT, leftOutByPath, type ReviewFilter } from "./change.ts";
import { type Comparison, MAX_FILE_BYTES, pathsOf, statsAt } from "./compared.ts";
import { sharedFile } from "./shared-files.ts";

/** A client reads these even if git ignores them. */
const ALWAYS_READ = ALL_CLIENTS.flatMap((client) => [...client.blockFiles("normal"), ...client.blockFiles("guest")]);

/** Makes the links, and takes back those that lead nowhere or out of the copy. */
function linkInward(links: [copy: string, target: string][], destination: string): void {
  const inward = links.filter(([, target]) => !isAbsolute(target));
  for (const [copy, target] of inward) fs.symlinkSync(target, copy);
  for (const [copy] of inward) {
    if (!fs.existsSync(copy) || !fs.realpathSync.native(copy).startsWith(`${destination}/`)) fs.unlinkSync(copy);
  }
}

/** Returns the changed files in which a credential was masked. */
export function copyForReview(
  comparison: Comparison,
  filter: ReviewFilter,
  changed: ChangedFile[],
  destination: string,
): string[] {
  const changes = new Map(changed.map(({ path, leftOut }) => [path, leftOut]));
  const isWithheld = (path: string): boolean =>
    (changes.get(path) ?? LEFT_OUT.own) !== LEFT_OUT.own || leftOutByPath(filter, path) !== undefined;
  const paths = new Set([...pathsOf(comparison, true), ...ALWAYS_READ]);
  const links: [copy: string, target: string][] = [];
  const withMask: string[] = [];
  const folders = new Set<string>();
  for (const path of paths) {
    const [source, copy] = [join(comparison.newer, path), join(destination, path)];
    const stats = isWithheld(path) ? undefined : statsAt(source);
    if (!stats || stats.size > MAX_FILE_BYTES || !(stats.isFile() || stats.isSymbolicLink())) continue;
    if (!folders.has(dirname(path))) {
      // A tracked folder may have become a link to somewhere else.
      if (fs.realpathSync.native(dirname(source)) !== dirname(source)) continue;
      fs.mkdirSync(dirname(copy), { recursive: true });
      folders.add(dirname(path));
    }
    if (stats.isSymbolicLink()) {
      links.push([copy, fs.readlinkSync(source)]);
      continue;
    }
    const shared = sharedFile(comparison, path)?.shown[1];
    // An empty instruction file would hide the one that the client falls back on.
    if (shared?.trim() === "") continue;
    const text = shared ?? fs.readFileSync(source, "latin1");
    const safe = filter.scanner.mask(text, path);
    fs.writeFileSync(copy, safe, { encoding: "latin1", mode: stats.mode });
    if (safe !== text && changes.has(path)) withMask.push(path);
  }
  linkInward(links, destination);
  return withMask;
}
