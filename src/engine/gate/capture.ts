// Takes the files that a worker has left as its change, without what may not or need not land.
import { existsSync, lstatSync } from "node:fs";
import { join, posix } from "node:path";
import { nulSeparated } from "../../git/run.ts";
import { PrivateIndex } from "../../git/snapshot.ts";
import { listed } from "../../platform/output.ts";
import { withTempFolder } from "../../platform/temp.ts";
import { isKind, roleOf } from "../../project/path-kinds.ts";
import { isLockFile, isManifest } from "../../project/stacks/manifests.ts";
import type { Bytes } from "../../text/bytes.ts";
import { decode } from "../../text/bytes.ts";
import type { Change } from "../git/commits.ts";
import { foldersOf, parseChanges, pathsIn } from "../git/commits.ts";
import type { CheckoutEdit } from "../workspace/checkout.ts";
import type { Finding } from "./evidence.ts";
import { refusal } from "./evidence.ts";
import { MAX_FILE_BYTES, TOO_LARGE } from "./inspect.ts";
import type { Bounds } from "./scope.ts";
import { scopeNames } from "./scope.ts";

/** A run's checkout, or the user's own in a session. */
export interface WorkTree {
  index: PrivateIndex;
  edits(): Promise<CheckoutEdit[]>;
  /** When the work began, if the folder may have ignored files from before. */
  startedAt?: number;
}

export interface Captured {
  changes: Change[];
  /** What only the files on disk can show. The trees show the rest. */
  refusals: Finding[];
  /** New files that are not part of the change, because git ignores them. */
  ignored: string[];
  /** The same, because they are junk, or the setup or the checks write them. */
  leftOut: string[];
}

export function describeLeftOut(id: string, { ignored, leftOut }: Pick<Captured, "ignored" | "leftOut">): string[] {
  const kinds: [string, string[]][] = [
    ["files that git ignores", ignored],
    ["scratch files, or files that the setup or the checks write", leftOut],
  ];
  return kinds.flatMap(([kind, paths]) =>
    paths.length > 0 ? `${id} made ${kind}, so they are left out: ${listed(paths)}` : [],
  );
}

type Group = "wanted" | "ignored" | "leftOut" | "nested" | "large" | "fromSetup";

/** Stores the edits of `tree`, and returns all that then differs from `start`. The checks write `byProducts`. */
export async function capture(tree: WorkTree, start: string, bounds: Bounds, byProducts: string[]): Promise<Captured> {
  const { index } = tree;
  const groupOf = ({ path, kind, isFromSetup }: CheckoutEdit): Group => {
    if (kind === "ignored") return "ignored";
    if (kind === "deleted") return "wanted";
    const isUnnamed = !scopeNames(bounds, decode(path));
    const isNew = kind === "added" && isUnnamed;
    if (isNew && (isFromSetup || isKind("junk", path) || byProducts.includes(decode(path)))) return "leftOut";
    if (repositoryAround(index, path)) return "nested";
    // It is refused before it is stored, so that it does not swell the user's repository.
    if (isNew && lstatSync(index.file(path)).size > MAX_FILE_BYTES) return "large";
    return isFromSetup && isUnnamed && !isLockFile(path) ? "fromSetup" : "wanted";
  };
  const edits = (await tree.edits()).map((edit) => ({ ...edit, group: groupOf(edit) }));
  const editsIn = (group: Group): CheckoutEdit[] => edits.filter((edit) => edit.group === group);

  await index.record(editsIn("wanted"));
  const changes = parseChanges(await index.git(["diff-index", "--cached", "--raw", "-z", "--no-renames", start]));
  const ignored = editsIn("ignored").filter(({ path }) => !isKind("junk", path));
  const nested = new Set(editsIn("nested").map(({ path }) => decode(repositoryAround(index, path) ?? "")));
  const hidden = await newlyHidden(index, start, changes, ignored);
  const lostSource = hidden.length > 0 ? [] : await ignoredSource(tree, ignored);
  return {
    changes,
    refusals: [
      ...refusal("nested repository or submodule", [...nested]),
      ...refusal(TOO_LARGE, pathsIn(editsIn("large"))),
      ...refusal("file that the setup rewrites, which the scope does not name", pathsIn(editsIn("fromSetup"))),
      ...refusal("new files hidden by a change to .gitignore", hidden, { takeBack: [] }),
      ...refusal("new source that git ignores", lostSource, {
        takeBack: [],
        detail:
          "It would be missing from the commit. Write it again, with an exception in .gitignore, or delete it if a build made it.",
      }),
    ],
    ignored: pathsIn(ignored),
    leftOut: pathsIn(editsIn("leftOut")).filter((path) => !isKind("toolState", path)),
  };
}

function repositoryAround(index: PrivateIndex, path: Bytes): Bytes | undefined {
  if (path.endsWith("/")) return path.slice(0, -1);
  return foldersOf(path).find((folder) => existsSync(index.file(`${folder}/.git`)));
}

/** More than this in one ignored folder is a build's doing. */
const MAX_HAND_WRITTEN = 20;

/**
 * Source that an old rule hides, as `lib/` does `src/lib/parse.js`. What a build writes is named after a tracked file,
 * or lies in a folder such as `dist`. Neither counts for a folder that lies among tracked source of its language.
 */
async function ignoredSource({ index, startedAt = 0 }: WorkTree, ignored: CheckoutEdit[]): Promise<string[]> {
  const isNew = (path: Bytes): boolean => lstatSync(index.file(path)).mtimeMs >= startedAt;
  const suspects = ignored.filter(
    ({ path, isFromSetup }) =>
      !isFromSetup && !/(?:^|\/)(?:\.|(?:out|tmp|temp|vendor|obj|_build|deps|\w*env)\/)/.test(path),
  );
  const tracked = suspects.length > 0 ? nulSeparated(await index.git(["ls-files", "-z"])) : [];
  const stemOf = (path: Bytes): string => posix.basename(path).replace(/[._].*/, "");
  const stems = new Set(tracked.map(stemOf));
  const found: Bytes[] = [];
  for (const { path } of suspects) {
    const [folder, isFolder] = [posix.dirname(path), path.endsWith("/")];
    const beside = isFolder && folder !== "." ? tracked.filter((it) => posix.dirname(it) === folder) : [];
    const languages = beside.some(isManifest)
      ? []
      : beside.filter((it) => roleOf(it) === "source").map((it) => posix.extname(it));
    if (languages.length === 0 && isKind("buildOutput", path)) continue;
    const files = isFolder
      ? nulSeparated(await index.git(["--literal-pathspecs", "ls-files", "-z", "--others", "--", decode(path)]))
      : [path];
    const source = files.filter((file) => roleOf(file) === "source" && !isKind("junk", file) && isNew(file));
    const isHandWritten = (file: Bytes): boolean =>
      languages.includes(posix.extname(file)) || !(stems.has(stemOf(file)) || isKind("buildOutput", file));
    if (source.length <= MAX_HAND_WRITTEN) found.push(...source.filter(isHandWritten));
  }
  return found.map(decode);
}

/** Files that git ignores only by a rule that the worker added. They would be missing from the commit. */
async function newlyHidden(
  index: PrivateIndex,
  start: string,
  changes: Change[],
  ignored: CheckoutEdit[],
): Promise<string[]> {
  const isRules = (path: Bytes): boolean => /(?:^|\/)\.gitignore$/.test(path);
  const suspects = ignored.map(({ path }) => path).filter((path) => !isKind("buildOutput", path));
  if (suspects.length === 0 || ![...changes, ...ignored].some(({ path }) => isRules(path))) return [];
  // Git is asked in a folder that holds nothing but the earlier rules.
  return withTempFolder(async (folder) => {
    const earlier = new PrivateIndex(index.gitDir, folder, join(folder, ".git-index"), ["core.sparseCheckout=false"]);
    const ask = async (args: string[], paths: Bytes[]): Promise<Bytes[]> =>
      nulSeparated(await earlier.git(args, { input: paths.map((path) => `./${path}\0`).join(""), allow: [1] }));
    await earlier.git(["read-tree", start]);
    await ask(["checkout-index", "-z", "--stdin"], (await ask(["ls-files", "-z"], [])).filter(isRules));
    const ignoredBefore = new Set(await ask(["check-ignore", "--no-index", "-z", "--stdin"], suspects));
    return suspects.filter((path) => !ignoredBefore.has(`./${path}`)).map(decode);
  });
}
