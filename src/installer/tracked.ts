import { dirname, relative } from "node:path";
import { git, nulSeparated } from "../git/run.ts";
import type { Target } from "./target.ts";

/** Asked about all at once, so that one git call answers for a whole install. */
const USUAL_PLACES = [
  ".claude",
  ".codex",
  ".agents",
  ".beads",
  ".domestique",
  "CLAUDE.md",
  "CLAUDE.local.md",
  "AGENTS.md",
];

/** Tells whether git tracks an absolute path, or anything below it. Git starts on the first question. */
export function trackedPaths({ root, repository }: Target): (absolute: string) => boolean {
  const tracked = new Set<string>();
  const asked = new Set<string>();
  return (absolute) => {
    if (!repository || !absolute.startsWith(`${repository.top}/`)) return false;
    const path = relative(root, absolute);
    const place = path.startsWith("../") ? path : (path.split("/")[0] ?? path);
    if (!asked.has(place)) {
      const places = [place, ...(asked.size === 0 ? USUAL_PLACES : [])];
      for (const file of nulSeparated(git(root, ["--literal-pathspecs", "ls-files", "-z", "--", ...places]))) {
        tracked.add(file);
        for (let folder = dirname(file); folder !== "."; folder = dirname(folder)) tracked.add(`${folder}/`);
      }
      for (const done of places) asked.add(done);
    }
    // A tracked entry above the path is a submodule.
    for (let entry = path; entry !== "."; entry = dirname(entry)) if (tracked.has(entry)) return true;
    return tracked.has(`${path}/`);
  };
}
