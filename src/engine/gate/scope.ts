import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { nulSeparated } from "../../git/run.ts";
import { decode } from "../../text/bytes.ts";
import type { Edits, Worktree } from "../checkouts/checkout.ts";
import { type Change, foldersOf, Mode } from "../git/commits.ts";
import { independent, owns, type Task } from "../job/schedule.ts";

/** What builds and tests leave behind. It is no loss if git ignores it. */
const BY_PRODUCT =
  /(?:^|\/)(?:node_modules|__pycache__|\.\w+_cache|\.?venv|\.(?:cache|tox|nox|gradle|next|turbo|hypothesis|husky)|[^/]+\.egg-info)\/|\.(?:pyc|tsbuildinfo|DS_Store)$/;
/** Likely the same, but worth a word. */
const BUILD_FOLDER = /(?:^|\/)(?:target|dist|build|coverage|htmlcov)\//;

export interface Gated {
  changes: Change[];
  /** Why the result is rejected. */
  problems: string[];
  /** New files that are not part of the result, because git ignores them. */
  ignored: string[];
}

export function listed(paths: string[]): string {
  const more = paths.length > 10 ? ` and ${paths.length - 10} more` : "";
  return `${paths.slice(0, 10).join(", ")}${more}`;
}

/** Takes the worktree's files as the task's result, and holds it to the task's scope. */
export async function gate(worktree: Worktree, start: string, task: Task, others: Task[]): Promise<Gated> {
  const edits = await worktree.edits();
  const nested = nestedRepositories(worktree, edits);
  const changes = await worktree.capture(edits, start);
  const trespasses = await worktree.trespasses();
  const escaping = changes.filter(({ path, mode }) => mode === Mode.link && leavesRepo(worktree, path));
  const ignored = edits.ignored.filter((path) => !BY_PRODUCT.test(path));

  const offences: [string, string[]][] = [
    ["it tried to move the user's branch", trespasses.map((ref) => ref.replace("refs/heads/", ""))],
    ["nested repository or submodule", nested],
    ["link that points out of the repository", escaping.map(({ path }) => path)],
    ...scopeOffences(changes, task, others),
    ["new files hidden by a change to .gitignore", await newlyHidden(worktree, start, changes, ignored)],
  ];
  const problems = offences.flatMap(([offence, paths]) =>
    paths.length > 0 ? `${offence}: ${listed(paths.map(decode))}` : [],
  );
  return { changes, problems, ignored: ignored.map(decode) };
}

function scopeOffences(changes: Change[], task: Task, others: Task[]): [string, string[]][] {
  const rivals = others.filter((other) => independent(task, other));
  const offences = new Map<string, string[]>();
  for (const change of changes) {
    const path = decode(change.path);
    const rival = rivals.find((other) => owns(other, path));
    const offence =
      (task.isForbidden(path) && "forbidden path") ||
      (rival && `in the scope of slice ${rival.slice_id}`) ||
      (!task.inScope(path) && "out of scope");
    if (offence) (offences.get(offence) ?? offences.set(offence, []).get(offence))?.push(change.path);
  }
  return [...offences];
}

function nestedRepositories(worktree: Worktree, { written, repositories }: Edits): string[] {
  const folders = [...new Set(written.flatMap(foldersOf))];
  return [...repositories, ...folders.filter((folder) => existsSync(worktree.file(`${folder}/.git`)))];
}

/** Follows a link step by step, since `..` after another link may climb higher than it seems to. */
function leavesRepo(worktree: Worktree, link: string): boolean {
  const reached: string[] = [];
  const ahead = link.split("/");
  for (let hops = 0; ahead.length > 0 && hops < 40; ) {
    const name = ahead.shift() as string;
    if (name.toLowerCase() === ".git" || (name === ".." && reached.pop() === undefined)) return true;
    if (["", ".", ".."].includes(name)) continue;
    const file = worktree.file([...reached, name].join("/"));
    if (
      existsSync(worktree.file(`${reached.join("/")}/`)) &&
      lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()
    ) {
      const target = readlinkSync(file, "buffer").toString("latin1");
      if (target.startsWith("/")) return true;
      ahead.unshift(...target.split("/"));
      hops++;
    } else reached.push(name);
  }
  return false;
}

/** Files that git ignores only by a rule that the worker added. They would be missing from the commit. */
async function newlyHidden(worktree: Worktree, start: string, changes: Change[], ignored: string[]): Promise<string[]> {
  const suspects = ignored.filter((path) => !BUILD_FOLDER.test(path));
  const rulesChanged = [...changes.map(({ path }) => path), ...ignored].some((path) =>
    /(?:^|\/)\.gitignore$/.test(path),
  );
  if (suspects.length === 0 || !rulesChanged) return [];
  await worktree.checkout(start);
  const input = suspects.map((path) => `./${path}\0`).join("");
  const before = await worktree.git(["check-ignore", "--no-index", "-z", "--stdin"], { input, allow: [1] });
  const ignoredBefore = new Set(nulSeparated(before));
  return suspects.filter((path) => !ignoredBefore.has(`./${path}`));
}
