// The pre-commit check. It reads the index, since that is what the commit will hold.
import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { quote } from "shell-quote";
import { TWINS } from "../../clients/entry.ts";
import { git } from "../../git/run.ts";
import { warn } from "../../platform/output.ts";
import { parityDifference } from "./compare.ts";

const LINK_MODE = "120000";
const MAX_LINK_HOPS = 8;

/** The staged blob at a path, links followed. */
function stagedBlob(top: string, path: string, hops = 0): string | undefined {
  const [mode, blob] = git(top, ["ls-files", "--stage", "--", `:(literal)${path}`]).split(" ");
  if (mode !== LINK_MODE || !blob) return blob;
  const target = join(dirname(path), git(top, ["cat-file", "blob", blob]));
  return hops < MAX_LINK_HOPS && !target.startsWith("../") ? stagedBlob(top, target, hops + 1) : blob;
}

/** Why the commit would leave the two files of the install at `root` out of parity, with the fix. */
export function stagedParityProblem(top: string, root: string): string | undefined {
  const [primary = "", twin = ""] = TWINS.map((name) => relative(top, join(root, name)));
  const [primaryBlob, twinBlob] = [stagedBlob(top, primary), stagedBlob(top, twin)];
  if (primaryBlob === twinBlob) return undefined;
  const isTouched = (path: string): boolean =>
    git(top, ["diff", "--cached", "--name-only", "--no-renames", "--", `:(literal)${path}`]) !== "";
  // Git runs its hooks from the top, but the fix is typed where the user is.
  const typed = (command: string[], ...paths: string[]): string =>
    quote([...command, ...paths.map((path) => relative(join(top, process.env.GIT_PREFIX ?? ""), join(top, path)))]);
  const copy = (from: string, to: string): string => `${typed(["cp"], from, to)} && ${typed(["git", "add"], from, to)}`;

  let problem: string;
  if (primaryBlob && twinBlob) {
    const text = (blob: string): string => git(top, ["cat-file", "blob", blob]);
    const [primaryText, twinText] = [text(primaryBlob), text(twinBlob)];
    const difference =
      primaryText === twinText ? "They differ in bytes that are not UTF-8." : parityDifference(primaryText, twinText);
    if (!difference) return undefined;
    problem = `the staged ${primary} and ${twin} differ.\n${difference}\nTo keep ${primary}: ${copy(primary, twin)}\nTo keep ${twin}: ${copy(twin, primary)}`;
  } else {
    const [present, missing] = primaryBlob ? [primary, twin] : [twin, primary];
    const isOnDisk = existsSync(join(top, missing));
    // Without a CLAUDE.md, Claude Code reads AGENTS.md.
    if (missing === twin && !isOnDisk) return undefined;
    const fix = isOnDisk ? typed(["git", "add"], missing) : copy(present, missing);
    problem = `the commit would hold ${present} without ${missing}.\nTo fix it: ${fix}`;
  }
  if (isTouched(primary) || isTouched(twin)) return `domestique: ${problem}`;
  warn(`${primary} and ${twin} were out of parity before this commit. \`domestique\` shows how they differ.`);
  return undefined;
}
