import { lstatSync, readdirSync } from "node:fs";
import type { PrivateIndex } from "../../git/snapshot.ts";
import type { Bytes } from "../../text/bytes.ts";
import { stampOf } from "./files.ts";

const OWNER_RIGHTS = 0o700;

/**
 * Lists what `git read-tree` and `git clean` do not put right: an inner `.git`, a pipe or socket, a folder that is
 * empty or locked, and each .gitattributes, under which files were converted as they were written.
 */
export function survey(index: PrivateIndex, skipped: Set<Bytes>, folder: Bytes = ""): string {
  const entries = readdirSync(index.file(folder), { withFileTypes: true, encoding: "latin1" });
  const isOdd = entries.length === 0 || (lstatSync(index.file(folder)).mode & OWNER_RIGHTS) !== OWNER_RIGHTS;
  let found = isOdd && folder ? `${folder}\n` : "";
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = folder + entry.name;
    if (path === ".git" || skipped.has(path)) continue;
    if ([".git", ".gitattributes"].includes(entry.name) || entry.isFIFO() || entry.isSocket())
      found += `${path} ${stampOf(index.file(path))}\n`;
    else if (entry.isDirectory()) found += survey(index, skipped, `${path}/`);
  }
  return found;
}
