// Finds the packages of a repository: folders with a stack of their own.
import { posix, relative } from "node:path";
import { ancestors } from "../../git/repository.ts";
import { git, nulSeparated } from "../../git/run.ts";
import { type StackFacts, stacksIn } from "./detect.ts";
import { type FolderFiles, filesIn, nameMatches } from "./files.ts";
import type { StackOptions } from "./stack.ts";
import { STACKS } from "./table.ts";

export interface PackageStack extends StackFacts {
  /** From the top of the repository, which is itself "". */
  folder: string;
  files: FolderFiles;
  /** It is at the top, or in the package that the user is in. */
  isPrimary: boolean;
  /** A workspace root above the user's package. Its tests are the suite, and not each task's check. */
  isAboveUser: boolean;
  /** It is only named, as so deep a package is seldom built by itself. */
  isTooDeep: boolean;
}

export interface RepoFiles {
  top: FolderFiles;
  /** The folders below it that have a stack's marker. */
  packages: string[];
}

const MAX_DEPTH = 3;
/** Their manifests belong to samples, test data or other people's code. */
const NOT_A_PACKAGE =
  /(?:^|\/)(?:\.[^/]+|_*(?:examples?|samples?|demos?|docs?|tests?|e2e|testdata|fixtures?|templates?|playgrounds?|bench(?:es|marks?)?|fuzz|vendor|third[_-]?party|3rdparty|extern(?:al)?|deps|subprojects|requirements|vendor-bin|node_modules)_*)\//i;
/** A module that keeps the tests' dependencies out of a library's own. `go test ./...` does not enter it. */
const GO_TEST_MODULE = /^tests?\/go\.mod$/;
const MARKERS = Object.values(STACKS).flatMap(({ markers }) => markers);

/** With `trackedOnly`, the files that git tracks, as a checkout will have no others. */
export function repoFiles(top: string, trackedOnly: boolean): RepoFiles {
  const listed = nulSeparated(git(top, ["ls-files", "-z", ...(trackedOnly ? [] : ["-co", "--exclude-standard"])]));
  const known = new Set([".git", "."]);
  for (let path of listed) for (; !known.has(path); path = posix.dirname(path)) known.add(path);
  const isMarker = (path: string): boolean => {
    const name = posix.basename(path);
    return MARKERS.some((marker) => nameMatches(name, marker));
  };
  const isOurs = (path: string): boolean => !NOT_A_PACKAGE.test(path) || GO_TEST_MODULE.test(path);
  const markers = [...known].filter((path) => path.includes("/") && isMarker(path) && isOurs(path));
  return {
    top: filesIn(top, (file) => known.has(file.slice(top.length + 1))),
    packages: [...new Set(markers.map((path) => posix.dirname(path)))],
  };
}

export function isBelow(folder: string, parent: string): boolean {
  return folder !== parent && (parent === "" || folder.startsWith(`${parent}/`));
}

/** The stacks at the top, in the package around `folder`, and in each other package that none of those covers. */
export function findStacks({ top, packages }: RepoFiles, folder: string, options: StackOptions): PackageStack[] {
  const hasPackage = (path: string): boolean => stacksIn(top.at(path)).some(({ ecosystem, test }) => test || ecosystem);
  const current =
    ancestors(folder, top.path)
      .map((path) => relative(top.path, path))
      .find((path) => path === "" || hasPackage(path)) ?? "";
  const all = [...new Set([current, "", ...packages])].flatMap((path) =>
    stacksIn(top.at(path), options).map((stack) => ({
      ...stack,
      folder: path,
      files: top.at(path),
      isPrimary: path === "" || path === current,
      isTooDeep: path !== current && path.split("/").length > MAX_DEPTH,
    })),
  );
  type Found = (typeof all)[number];
  const roots = all.filter(({ coversBelow, isOnlyRecognised }) => coversBelow || isOnlyRecognised);
  const covers = (root: Found, inner: Found): boolean =>
    root.ecosystem === inner.ecosystem && isBelow(inner.folder, root.folder);
  // A workspace's package can be tested by itself. A module of a Maven or CMake build cannot.
  const isCovered = (inner: Found): boolean =>
    roots.some((root) => covers(root, inner) && (!root.isRequired || (root.test && !inner.isPrimary)));
  const covered = new Set(all.filter(isCovered));
  const coveredFolders = new Set([...covered].map((stack) => stack.folder));
  // A task runner below the top serves the package beside it.
  const kept = all.filter((it) => (it.ecosystem || it.isPrimary ? !covered.has(it) : !coveredFolders.has(it.folder)));
  const usersOwn = kept.filter((stack) => stack.folder === current && stack.test);
  return kept.map((stack) => ({
    ...stack,
    isAboveUser: Boolean(stack.coversBelow && stack.test) && usersOwn.some((inner) => covers(stack, inner)),
  }));
}
