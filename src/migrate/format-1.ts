// What is particular to an install that domestique.sh made. `old-state.ts` reads its files.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { git, nulSeparated, workTrees } from "../git/run.ts";
import { readIfExists } from "../platform/files.ts";
import { formatsOf } from "../state/manifest.ts";
import type { ClientState } from "../state/state.ts";
import type { View } from "../state/view.ts";
import { guessTraits } from "../text/host-file.ts";

/** Where its later versions recorded the skills that all clients share. */
const SHARED_STATE = ".agents/.domestique";

/** The files that it installs outside the folders that we write to for their client. */
const ITS_OTHER_FILES =
  /^(?:\.(?:claude|codex|github)\/domestique-model-setup\.py|\.(?:agents|github)\/(?:skills|agents)\/dom(?:estique)?-[\w./-]+)$/;

/** Its state, with what that leaves unsaid. `readOther` reads the state in another folder. */
export function takenOver(
  view: View,
  state: ClientState,
  readOther: (folder: string) => ClientState | undefined,
): ClientState {
  const entries = new Map([...(readOther(SHARED_STATE)?.entries ?? []), ...state.entries]);
  const hosts = new Map(state.hosts);
  // It put no blank line before its block.
  for (const { address } of entries.values())
    if (address.kind === "block") hosts.set(address.path, guessTraits(view.stat(address.path).bytes, true));
  return { ...state, entries, hosts, secondFolder: SHARED_STATE, otherFiles: ITS_OTHER_FILES, lacksOrigins: true };
}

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
 * The files that its exclude `patterns`, which have no heading, hid and that were its own. It hid all of `.claude/`,
 * the user's files included, so there only the names that it or we use count.
 */
export function filesOfUnheaded(view: View, patterns: string[], ourNames: string[]): string[] {
  return view.untrackedMatches(patterns).filter((path) => {
    const isInBroadFolder = patterns.includes(".claude/") && path.startsWith(".claude/");
    return !isInBroadFolder || ourNames.includes(path) || /\/(?:\.?domestique|dom-|drain\.md$)/.test(path);
  });
}
