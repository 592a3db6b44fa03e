import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { git, nulSeparated, workTrees } from "../git/run.ts";
import { readIfExists } from "../platform/files.ts";
import { formatsOf } from "../state/manifest.ts";

/** Whether domestique.sh has a guest install anywhere else in this repository, which shares our exclude file. */
export function hasOtherLegacyGuest(root: string): boolean {
  return workTrees(root)
    .filter((top) => existsSync(join(top, ".git")))
    .flatMap((top) =>
      nulSeparated(git(top, ["ls-files", "-z", "--others", "--", "*/.domestique/mode"])).map((mode) =>
        join(top, dirname(mode)),
      ),
    )
    .filter((state) => dirname(dirname(state)) !== root)
    .some((state) => formatsOf(readIfExists(join(state, "manifest")) ?? "").every((format) => format === 1));
}

/**
 * Whether a file that domestique.sh's `patterns` hid was its own. It hid all of `.claude/`, the user's files included,
 * so there only the names that it or we use count.
 */
export function wasBashGuests(path: string, patterns: string[], ourNames: string[]): boolean {
  const isInBroadFolder = patterns.includes(".claude/") && path.startsWith(".claude/");
  return !isInBroadFolder || ourNames.includes(path) || /\/(?:\.?domestique|dom-|drain\.md$)/.test(path);
}
