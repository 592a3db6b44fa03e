// Commits a task's changes in the user's own checkout, and nothing else that is changed or staged there.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { gitAsync } from "../../git/run.ts";
import { copyIndex } from "../../git/snapshot.ts";
import { withTempFolder } from "../../platform/temp.ts";
import { type Bytes, decode, encode } from "../../text/bytes.ts";
import { isClean, lineMerger } from "../../text/merge/lines.ts";
import type { TrackedPlan } from "../../trackers/tracker.ts";
import { type Change, changesBetween, Mode } from "../git/commits.ts";
import { pathsBetween, planPath } from "./checkout.ts";
import type { SessionTask } from "./session.ts";

/** The changes as they apply to another tree. One that clashes there is kept whole, and named in `conflicts`. */
interface Transplanted {
  changes: Change[];
  conflicts: string[];
}

async function storeBlob({ top }: Repository, input: Bytes): Promise<string> {
  return (await gitAsync(top, ["hash-object", "-w", "--stdin"], { input, encoding: "latin1" })).trim();
}

/** Undefined if the blob is missing or is not text. */
async function readText({ top }: Repository, name: string): Promise<Bytes | undefined> {
  const bytes = await gitAsync(top, ["cat-file", "blob", name], { encoding: "latin1" }).catch(() => undefined);
  return bytes?.includes("\0") ? undefined : bytes;
}

/** Merges three blobs line by line. Undefined if they clash, or one is missing or is not text. */
async function mergeBlobs(
  repo: Repository,
  names: [base: string, ours: string, theirs: string],
): Promise<string | undefined> {
  const [base, ours, theirs] = await Promise.all(names.map((name) => readText(repo, name)));
  if (base === undefined || ours === undefined || theirs === undefined) return undefined;
  const hunks = lineMerger()({ base, ours, theirs });
  return isClean(hunks) ? storeBlob(repo, hunks.join("")) : undefined;
}

/** Moves changes that were made to the tree `from` onto the tree `onto`. */
export async function transplant(
  repo: Repository,
  changes: Change[],
  from: string,
  onto: string,
): Promise<Transplanted> {
  const differing = new Map((await changesBetween(repo, from, onto)).map((change) => [change.path, change]));
  const result: Transplanted = { changes: [], conflicts: [] };
  for (const change of changes) {
    const other = differing.get(change.path);
    const path = decode(change.path);
    const isPlain = !other || other.oid === change.oid;
    const oid = isPlain ? change.oid : await mergeBlobs(repo, [`${from}:${path}`, other.oid, change.oid]);
    if (!oid) result.conflicts.push(path);
    result.changes.push({ ...change, oid: oid ?? change.oid });
  }
  return result;
}

/**
 * The tick as a change to the committed plan, without anyone's other edits to it. None if git lacks the task.
 * It is made on the plan as the task found it, since a worker may have ticked the file already.
 */
export async function tickIn(repo: Repository, head: string, plan: TrackedPlan, task: SessionTask): Promise<Change[]> {
  const path = planPath(repo, plan);
  if (!plan.file || !path || path.startsWith("../")) return [];
  const [mode = "", , committed] = (
    await gitAsync(repo.top, ["--literal-pathspecs", "ls-tree", head, "--", path])
  ).split(/\s/);
  const atStart = `${task.start}:${path}`;
  const text = committed && (await readText(repo, atStart));
  if (!committed || !text) return [];
  const ticked = await storeBlob(repo, encode(plan.file.tick(decode(text), task.id)));
  const oid = await mergeBlobs(repo, [atStart, committed, ticked]);
  return oid ? [{ path: encode(path), mode, oid }] : [];
}

async function updateIndex({ top }: Repository, changes: Change[], env: Record<string, string> = {}): Promise<void> {
  // Deletions go first, since a file may give way to a folder of its name.
  const ordered = changes.toSorted((a, b) => Number(b.mode === Mode.deleted) - Number(a.mode === Mode.deleted));
  const input = ordered.map(({ mode, oid, path }) => `${mode} ${oid}\t${path}\0`).join("");
  await gitAsync(top, ["update-index", "-z", "--index-info"], { input, env, encoding: "latin1" });
}

/** Runs the user's own `git commit`, with their hooks and signing, on an index that holds only `changes`. */
export function commitChanges(repo: Repository, head: string, changes: Change[], message: string): Promise<void> {
  return withTempFolder(async (scratch) => {
    const env = { GIT_INDEX_FILE: join(scratch, "index") };
    // Starting from a copy saves reading each file that has not changed.
    if (existsSync(join(repo.gitDir, "index"))) copyIndex(join(repo.gitDir, "index"), env.GIT_INDEX_FILE);
    await gitAsync(repo.top, ["read-tree", "--reset", head], { env });
    await updateIndex(repo, changes, env);
    const args = ["commit", "--quiet", "--cleanup=whitespace", "--file=-"];
    await gitAsync(repo.top, args, { env, input: message, asUser: true });
  });
}

/** Brings the user's index up to the new commit, and keeps what they had staged. `start` is the files as the task found them. */
export async function catchUpIndex(repo: Repository, parent: string, commit: string, start: string): Promise<void> {
  const staged = (await gitAsync(repo.top, ["write-tree"])).trim();
  const { changes, conflicts } = await transplant(repo, await changesBetween(repo, parent, commit), parent, staged);
  // A staged version that was not the one on disk exists nowhere else, so it stays where the two clash.
  const onlyStaged = conflicts.length > 0 ? await pathsBetween(repo, start, staged) : [];
  const kept = new Set(onlyStaged.filter((path) => conflicts.includes(path)));
  await updateIndex(
    repo,
    changes.filter(({ path }) => !kept.has(decode(path))),
  );
  await gitAsync(repo.top, ["update-index", "-q", "--refresh"], { allow: [1] });
}
