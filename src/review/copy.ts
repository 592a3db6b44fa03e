// The reviewer works in a copy of the project, so that what is left out is not there for a search to find.
import * as fs from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { isInstructionFile } from "../plan/entry.ts";
import { git, nulSeparated } from "../system/git.ts";
import { type ChangedFile, contentOf, LEFT_OUT, MAX_FILE_BYTES, statsAt } from "./changed.ts";
import { hasCredentialName } from "./credentials.ts";
import { outsidersText, ownFiles } from "./own-files.ts";

/** A client reads these even if git ignores them. */
const ALWAYS_READ = ["AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md"];

export function copyForReview(top: string, base: string, changed: ChangedFile[], destination: string): void {
  const isOwn = ownFiles(top, base);
  const withheld = new Set(changed.flatMap(({ path, leftOut }) => (leftOut && leftOut !== LEFT_OUT.own ? [path] : [])));
  const paths = new Set([...nulSeparated(git(top, ["ls-files", "-z", "-co", "--exclude-standard"])), ...ALWAYS_READ]);
  const links: [copy: string, target: string][] = [];
  fs.mkdirSync(destination);
  for (const path of paths) {
    const [source, copy] = [join(top, path), join(destination, path)];
    const stats = withheld.has(path) || isOwn(path) || hasCredentialName(path) ? undefined : statsAt(source);
    if (!stats || stats.size > MAX_FILE_BYTES || !(stats.isFile() || stats.isSymbolicLink())) continue;
    // A tracked folder may have become a link to somewhere else.
    if (fs.realpathSync.native(dirname(source)) !== dirname(source)) continue;
    fs.mkdirSync(dirname(copy), { recursive: true });
    if (stats.isSymbolicLink()) links.push([copy, fs.readlinkSync(source)]);
    else if (!isInstructionFile(path)) fs.copyFileSync(source, copy, fs.constants.COPYFILE_FICLONE);
    else {
      const text = outsidersText(contentOf(source));
      // An empty file would hide the one that the client falls back on.
      if (text.trim()) fs.writeFileSync(copy, text, "latin1");
    }
  }
  const inward = links.filter(([, target]) => !isAbsolute(target));
  for (const [copy, target] of inward) fs.symlinkSync(target, copy);
  for (const [copy] of inward) {
    if (!fs.existsSync(copy) || !fs.realpathSync.native(copy).startsWith(`${destination}/`)) fs.unlinkSync(copy);
  }
}
