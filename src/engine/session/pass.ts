// Makes the commit for a task that has passed, in a way that a refusing hook or a kill cannot spoil.
import { readFileSync, writeFileSync } from "node:fs";
import type { Verdict } from "../../agents/verdict.ts";
import type { Repository } from "../../git/repository.ts";
import { errorMessage, UserError } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import { listed } from "../../platform/output.ts";
import { loadScanner } from "../../secrets/scanner.ts";
import { decode } from "../../text/bytes.ts";
import type { TrackedPlan } from "../../trackers/tracker.ts";
import { type Change, changesBetween } from "../git/commits.ts";
import { commitMessage, readCommitStyle } from "../git/message.ts";
import { changedParts, commitAt, fingerprintOf, pathsBetween, refuseUnfinishedOperation, treeOf } from "./checkout.ts";
import { commitChanges, tickIn, transplant } from "./commit.ts";
import type { SessionRun, SessionTask, TaskSession } from "./session.ts";

interface PassedTask {
  /** Its id in the plan as that is now. */
  id?: string;
  review: NonNullable<SessionTask["review"]>;
  verdict: Verdict;
  wholeFiles: boolean;
}

export async function commitTask(
  session: TaskSession,
  run: SessionRun,
  task: SessionTask,
  plan: TrackedPlan | undefined,
  { id, review, verdict, wholeFiles }: PassedTask,
): Promise<void> {
  const { repo } = session;
  await refuseUnfinishedOperation(repo);
  const head = await commitAt(repo);
  const base = await treeOf(repo, head);
  const work = await changesBetween(repo, task.start, review.tree);
  const { changes, conflicts } = await transplant(repo, work, task.start, base);
  if (conflicts.length > 0 && !wholeFiles) {
    throw new UserError(
      `The task passed, but it builds on the user's uncommitted edits to ${listed(conflicts)}, and the two cannot be parted. Ask the user, ` +
        "then run this again with --whole-files to commit those edits too, or with --no-commit to leave the commit to them.",
    );
  }
  const tick = plan ? await tickIn(repo, base, plan, task) : [];
  const all = [...changes, ...tick];
  if (all.length === 0) return;

  const message = await messageFor(session, task, plan, pathsOf(changes));
  const reviewed = review.fingerprint;
  // A hook that formats the staged files and adds them again takes the plan from disk, so it is ticked first.
  const untick = plan && id && tick.length > 0 ? await tickOnDisk(plan, id) : undefined;
  if (untick) review.fingerprint = await fingerprintOf(repo, run, task, plan);
  task.passed = { verdict, parent: head, paths: pathsOf(all), isTicked: untick !== undefined };
  session.save();
  try {
    await commitChanges(repo, base, all, message);
  } catch (error) {
    untick?.();
    const isRewritten = changedParts(reviewed, await fingerprintOf(repo, run, task, plan)).length > 0;
    Object.assign(task, { passed: undefined, review: isRewritten ? undefined : { ...review, fingerprint: reviewed } });
    session.save();
    const advice = isRewritten
      ? "A hook rewrote files, so run `domestique task review` again. If it also objects to the code, have an implementer fix that first."
      : "If a hook objects to the code, have an implementer fix that, and run `domestique task review`. Otherwise tell the user, and run this again once it is mended.";
    throw new UserError(`${errorMessage(error).slice(-3000)}\nNothing was committed. Never bypass a hook. ${advice}`);
  }
  await reportHookEdits(session, base, all);
}

function pathsOf(changes: Change[]): string[] {
  return changes.map(({ path }) => decode(path));
}

/** HEAD, if it is the task's commit. After a call that was cut short, it may be one of the user's. */
export async function commitOf(repo: Repository, { passed }: SessionTask): Promise<string | undefined> {
  if (!passed) return undefined;
  const [head, parent] = await Promise.all([commitAt(repo), commitAt(repo, "HEAD^")]);
  if (!head || parent !== passed.parent) return undefined;
  const committed = await pathsBetween(repo, await treeOf(repo, parent), head);
  return committed.some((path) => passed.paths.includes(path)) ? head : undefined;
}

/** Returns a way to take the tick back, unless the file has changed again by then. */
async function tickOnDisk(plan: TrackedPlan, id: string): Promise<() => void> {
  const path = plan.file?.path ?? "";
  const before = readFileSync(path);
  await plan.close(id, "Reviewed");
  const ticked = readFileSync(path, "utf8");
  return () => {
    if (readIfExists(path) === ticked) writeFileSync(path, before);
  };
}

async function messageFor(
  { repo }: TaskSession,
  task: SessionTask,
  plan: TrackedPlan | undefined,
  paths: string[],
): Promise<string> {
  const scanner = loadScanner(repo.top);
  const body = task.tracked?.summary ?? task.spec.replace(/^.*\n?/, "");
  // A plan file needs no reference, since its tick is in the commit.
  const trailers = plan && !plan.file ? [`Refs: ${task.id}`] : [];
  return commitMessage(await readCommitStyle(repo.top), {
    title: scanner.mask(task.title),
    body: scanner.mask(body),
    paths,
    trailers,
  });
}

async function reportHookEdits({ repo, notes }: TaskSession, base: string, meant: Change[]): Promise<void> {
  const oids = new Map(meant.map(({ path, oid }) => [path, oid]));
  const edited = (await changesBetween(repo, base, "HEAD")).filter(({ path, oid }) => oids.get(path) !== oid);
  if (edited.length > 0)
    notes.push(`A commit hook changed ${listed(pathsOf(edited))} after the review. Tell the user.`);
}
