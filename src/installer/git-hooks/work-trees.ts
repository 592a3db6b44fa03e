import { join, relative } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { workTrees } from "../../git/run.ts";
import { hasPack } from "../../project/installs.ts";

/** Whether the folder `root` has the pack in another work tree, which then needs what they share in git's directory. */
export function hasPackElsewhere({ top }: Repository, root: string, pack: string): boolean {
  return workTrees(top).some((other) => other !== top && hasPack(join(other, relative(top, root)), pack));
}
