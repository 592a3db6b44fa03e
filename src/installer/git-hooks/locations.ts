// Tells git where our forwarding folder is, wherever the clone is moved, copied or mounted.
//
// `core.hooksPath` is either a full path, or one from the top of the work tree. The main checkout can always use
// `.git/domestique/hooks`. A linked work tree needs the full path, so each place where the clone has been seen gets a
// setting that counts only there. None is ever replaced: a dev container and its host share this one config.
import { dirname, relative } from "node:path";
import { type Bytes, encode } from "../../text/bytes.ts";
import { digest } from "../../text/digest.ts";
import type { Clone } from "./clone.ts";
import { quoted } from "./config-include.ts";

/** How the name starts of each file that sets `core.hooksPath` to our folder. */
export const LOCATION_PREFIX = "location-";

export interface Location {
  /** A file in the forwarding folder, and its text. */
  name: string;
  setting: Bytes;
  /** The lines of config that include that file, where its path is right. */
  include: Bytes;
}

function globEscaped(path: string): string {
  return path.replace(/[[\]*?\\]/g, "\\$&");
}

function location(hooksPath: string, gitDirs: string[]): Location {
  const name = LOCATION_PREFIX + digest(encode(hooksPath));
  return {
    name,
    setting: `[core]\n\thooksPath = ${quoted(hooksPath)}\n`,
    include: gitDirs.map((glob) => `[includeIf ${quoted(`gitdir/i:${glob}`)}]\n\tpath = ${name}\n`).join(""),
  };
}

/** The top of the main checkout. A linked work tree of a submodule or of a bare repository cannot tell. */
export function mainCheckout({ commonDir, top, isLinked }: Clone): string | undefined {
  if (!isLinked) return top;
  return commonDir.endsWith("/.git") ? dirname(commonDir) : undefined;
}

/** The settings for the clone where it is now. The full path comes last, and so wins where both count. */
export function currentLocations(clone: Clone): Location[] {
  const gitDir = globEscaped(clone.commonDir);
  const here = location(clone.forwarding, [gitDir, `${gitDir}/worktrees/`]);
  const main = mainCheckout(clone);
  if (!main) return [here];
  // Such as `.git`, or `.git/modules/lib` for a submodule.
  const ending = relative(main, clone.commonDir).replace(/^(?:\.\.\/)+/, "");
  return [location(relative(main, clone.forwarding), [`**/${globEscaped(ending)}`]), here];
}
