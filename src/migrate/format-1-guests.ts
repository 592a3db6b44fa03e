import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { git, nulSeparated, workTrees } from "../git/run.ts";
import { parseManifest } from "./key-value.ts";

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
    .map((state) => join(state, "manifest"))
    .some(
      (manifest) =>
        !existsSync(manifest) || parseManifest(readFileSync(manifest, "latin1")).value("snapshot_format") === "1",
    );
}
