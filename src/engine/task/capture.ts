// Takes the files that a worker has left as its change, without what may not or need not land.
import { existsSync, lstatSync } from "node:fs";
import { nulSeparated } from "../../git/run.ts";
import { isLockFile } from "../../project/stacks/manifests.ts";
import { type Bytes, decode } from "../../text/bytes.ts";
import type { Checkout, CheckoutEdit } from "../checkouts/checkout.ts";
import { type ChangeProblem, MAX_FILE_BYTES, TOO_LARGE } from "../gate/inspect.ts";
import { isJunk, scopeNames } from "../gate/paths.ts";
import type { GateTask } from "../gate/task.ts";
import { type Change, foldersOf } from "../git/commits.ts";

export interface Captured {
  changes: Change[];
  /** What only the checkout can show. The trees show the rest. */
  problems: ChangeProblem[];
  /** New files that are not part of the change, because git ignores them. */
  ignored: string[];
  /** The same, because they are junk, or the setup or the checks write them. */
  leftOut: string[];
}

type Group = "wanted" | "ignored" | "leftOut" | "nested" | "large" | "fromSetup";

/** Tools' own caches, which are left out with no warning. */
const TOOL_STATE =
  /(?:^|\/)(?:node_modules|__pycache__|\.\w+_cache|\.cache|\.husky|[^/]+\.egg-info)\/|\.(?:pyc|tsbuildinfo|DS_Store)$/;
/** A new ignore rule may hide these. */
const BUILD_FOLDER = /(?:^|\/)(?:target|dist|build|coverage|htmlcov)\//;

export async function capture(
  checkout: Checkout,
  start: string,
  task: GateTask,
  byProducts: string[],
): Promise<Captured> {
  const edits = await checkout.edits();
  const pathsOf = (some: CheckoutEdit[]): string[] => some.map(({ path }) => decode(path));
  const isUnnamed = ({ path }: CheckoutEdit): boolean => !scopeNames(task, decode(path));
  const groupOf = (edit: CheckoutEdit): Group => {
    const { path, kind, isFromSetup } = edit;
    if (kind === "ignored") return "ignored";
    if (kind === "deleted") return "wanted";
    if (kind === "added" && (isFromSetup || isJunk(path) || byProducts.includes(decode(path))) && isUnnamed(edit))
      return "leftOut";
    if (repositoryAround(checkout, path)) return "nested";
    // It is refused before it is stored, so that it does not swell the user's repository.
    if (kind === "added" && lstatSync(checkout.index.file(path)).size > MAX_FILE_BYTES && isUnnamed(edit))
      return "large";
    return isFromSetup && !isLockFile(path) && isUnnamed(edit) ? "fromSetup" : "wanted";
  };
  const groups: Record<Group, CheckoutEdit[]> = {
    wanted: [],
    ignored: [],
    leftOut: [],
    nested: [],
    large: [],
    fromSetup: [],
  };
  for (const edit of edits) groups[groupOf(edit)].push(edit);
  const { wanted, ignored, leftOut, nested, large, fromSetup } = groups;

  const changes = await checkout.record(wanted, start);
  const missed = ignored.filter(({ path }) => !isJunk(path));
  const problems = [
    {
      reason: "nested repository or submodule",
      paths: [...new Set(nested.map(({ path }) => decode(repositoryAround(checkout, path) ?? "")))],
    },
    { reason: TOO_LARGE, paths: pathsOf(large) },
    { reason: "file that the setup rewrites, which the scope does not name", paths: pathsOf(fromSetup) },
    {
      reason: "new files hidden by a change to .gitignore",
      paths: await newlyHidden(checkout, start, changes, missed),
      mendInPlace: true,
    },
  ];
  return {
    changes,
    problems: problems.filter(({ paths }) => paths.length > 0),
    ignored: pathsOf(missed),
    leftOut: pathsOf(leftOut).filter((path) => !TOOL_STATE.test(path)),
  };
}

function repositoryAround(checkout: Checkout, path: Bytes): Bytes | undefined {
  if (path.endsWith("/")) return path.slice(0, -1);
  return foldersOf(path).find((folder) => existsSync(checkout.index.file(`${folder}/.git`)));
}

/** Files that git ignores only by a rule that the worker added. They would be missing from the commit. */
async function newlyHidden(
  checkout: Checkout,
  start: string,
  changes: Change[],
  ignored: CheckoutEdit[],
): Promise<string[]> {
  const suspects = ignored.map(({ path }) => path).filter((path) => !BUILD_FOLDER.test(path));
  const rulesChanged = [...changes, ...ignored].some(({ path }) => /(?:^|\/)\.gitignore$/.test(path));
  if (suspects.length === 0 || !rulesChanged) return [];
  await checkout.reset(start, checkout.prepared.kept);
  const input = suspects.map((path) => `./${path}\0`).join("");
  const ignoredBefore = new Set(
    nulSeparated(await checkout.index.git(["check-ignore", "--no-index", "-z", "--stdin"], { input, allow: [1] })),
  );
  return suspects.filter((path) => !ignoredBefore.has(`./${path}`)).map(decode);
}
