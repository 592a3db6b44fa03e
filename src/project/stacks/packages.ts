// Finds the packages of a repository: folders with a stack of their own.
import { join, posix, relative } from "node:path";
import { ancestors } from "../../git/repository.ts";
import { git, nulSeparated } from "../../git/run.ts";
import { JUSTFILES, MAKEFILES, stacksIn } from "./detect.ts";
import { type FolderFiles, filesIn } from "./files.ts";
import type { Ecosystem, StackFacts } from "./stack.ts";

export interface PackageStack extends StackFacts {
  /** From the top of the repository, which is itself "". */
  folder: string;
  /** It is at the top, or in the package that the user is in. */
  isPrimary: boolean;
  /** A workspace root above the user's package. Its tests are the suite, and not each task's check. */
  isAboveUser: boolean;
}

export interface PackageSearch {
  /** Reads only files that git tracks, as a checkout will have no others. */
  trackedOnly: boolean;
  plainPython: boolean;
}

const PACKAGE_MANIFEST =
  /^(?:[^/]+\/){1,3}(?:package\.json|Cargo\.toml|go\.mod|pyproject\.toml|setup\.py|requirements\.txt)$/;
/** Their manifests belong to samples, test data or other people's code. */
const NOT_A_PACKAGE =
  /(?:^|\/)(?:\.[^/]+|_*(?:examples?|samples?|demos?|docs?|tests?|e2e|testdata|fixtures?|templates?|playgrounds?|bench(?:es|marks?)?|fuzz|vendor|third[_-]party|node_modules)_*)\//i;
/** How a Makefile or justfile calls each ecosystem's tests. */
const CALLS_TESTS: Partial<Record<Ecosystem, RegExp>> = {
  node: /\b(?:npm|pnpm|yarn|bun)(?: run)? test\b/,
  python: /\b(?:pytest|unittest|tox|nox)\b/,
  cargo: /\bcargo\W+(?:test|nextest)\b/i,
  go: /\bgo\W+test\b|\bgotestsum\b/i,
};

/** Leaves out a command that another stack of the folder runs already, as `make test` often runs `go test`. */
function withoutRepeats(stacks: StackFacts[], files: FolderFiles): StackFacts[] {
  const runner = stacks.find(({ ecosystem, test }) => ecosystem === "runner" && test);
  const recipes = (runner?.stack === "make" ? MAKEFILES : JUSTFILES).map(files.text).join("\n");
  return stacks.map((stack) => {
    const isRepeat = stack.ecosystem === "runner" ? stack !== runner : CALLS_TESTS[stack.ecosystem]?.test(recipes);
    return runner && isRepeat ? { ...stack, test: undefined } : stack;
  });
}

export function isBelow(folder: string, parent: string): boolean {
  return folder !== parent && (parent === "" || folder.startsWith(`${parent}/`));
}

/** The stacks at the top, in the package around `folder`, and in each other package that has tests of its own. */
export function findStacks(top: string, folder: string, { trackedOnly, plainPython }: PackageSearch): PackageStack[] {
  const listed = nulSeparated(git(top, ["ls-files", "-z", ...(trackedOnly ? [] : ["-co", "--exclude-standard"])]));
  const known = new Set([".git", ...listed, ...listed.map((path) => posix.dirname(path))]);
  const filesOf = (path: string): FolderFiles => filesIn(join(top, path), (file) => known.has(relative(top, file)));
  const hasPackage = (path: string): boolean =>
    stacksIn(filesOf(path)).some(({ ecosystem, test }) => test || ecosystem !== "runner");
  const current =
    ancestors(folder, top)
      .map((path) => relative(top, path))
      .find(hasPackage) ?? "";
  const others = listed.filter((path) => PACKAGE_MANIFEST.test(path) && !NOT_A_PACKAGE.test(path)).map(posix.dirname);

  const all = [...new Set([current, "", ...others])].flatMap((path) => {
    const files = filesOf(path);
    const found = stacksIn(files, plainPython);
    return withoutRepeats(found, files).map((stack, index) => ({
      stack: { ...stack, folder: path, isPrimary: path === "" || path === current },
      testsBelow: stack.coversBelow && found[index]?.test,
    }));
  });
  const covers = (
    { stack, testsBelow }: (typeof all)[number],
    inner: { ecosystem: Ecosystem; folder: string },
  ): boolean => Boolean(testsBelow) && stack.ecosystem === inner.ecosystem && isBelow(inner.folder, stack.folder);
  return all
    .filter(({ stack }) => stack.isPrimary || (stack.test && !all.some((outer) => covers(outer, stack))))
    .map((outer) => ({
      ...outer.stack,
      isAboveUser: all.some(({ stack }) => stack.folder === current && stack.test && covers(outer, stack)),
    }));
}
