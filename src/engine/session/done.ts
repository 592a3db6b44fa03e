// `task done`: reads the verdict, then records the failure, or commits the task and closes it.
import { readFileSync, writeFileSync } from "node:fs";
import { describeFinding, readVerdict, type Verdict } from "../../agents/verdict.ts";
import { MAX_FOLLOW_UPS } from "../../agents/worker-reply.ts";
import type { Repository } from "../../git/repository.ts";
import { Exit, errorMessage, UserError } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import { counted, listed } from "../../platform/output.ts";
import { loadScanner } from "../../secrets/scanner.ts";
import { decode } from "../../text/bytes.ts";
import type { TrackedPlan } from "../../trackers/tracker.ts";
import { type Change, changesBetween } from "../git/commits.ts";
import { commitMessage, readCommitStyle } from "../git/message.ts";
import { bullets, oneLine } from "../output/text.ts";
import { writeWorkBrief } from "./briefs.ts";
import {
  commitAt,
  fingerprintOf,
  pathsBetween,
  type ReviewFingerprint,
  refuseUnfinishedOperation,
  treeOf,
} from "./checkout.ts";
import { catchUpIndex, commitChanges, tickIn, transplant } from "./commit.ts";
import type { SessionRun, SessionTask, TaskSession } from "./session.ts";
import { requireTask, type SessionStep, stop, workStep } from "./steps.ts";

export interface DoneRequest {
  /** The reviewer's reply. */
  reply: string;
  commit: boolean;
  /** Commits the user's earlier edits to the task's files too. */
  wholeFiles: boolean;
}

const MAX_REVIEW_FAILURES = 2;

export async function finishTask(session: TaskSession, request: DoneRequest): Promise<SessionStep> {
  const { repo } = session;
  const { run, task } = requireTask(session);
  if (run.stopped) return stop(session, run, run.stopped);
  const plan = await session.plan(run);
  if (task.passed && (await commitOf(repo, task))) return close(session, run, task, plan, task.passed.verdict);
  if (!task.review)
    throw new UserError(
      `Task ${task.id} has had no review of its present state. Run \`domestique task review\` first.`,
    );

  const reading = readVerdict(request.reply);
  if ("problem" in reading) {
    throw new UserError(
      `Nothing was recorded, since ${reading.problem}. Give the reviewer's verdict and findings on standard input. If it gave none, ask it again.`,
      Exit.usage,
    );
  }
  const { review } = task;
  const changed = differences(review.fingerprint, await fingerprintOf(repo, run, task, plan));
  if (changed.length > 0) {
    Object.assign(task, { review: undefined, passed: undefined });
    session.notes.push("Undo nothing, and show the user `git status --short`.");
    return stop(
      session,
      run,
      `the verdict is void, as the repo has changed since the review began (${listed(changed)})`,
    );
  }
  const verdict = reading.answer;
  if (verdict.verdict !== "PASS") return recordFailure(session, run, task, plan, verdict, review.tree);

  const id = plan && (await presentId(plan, task));
  if (!request.commit) return close(session, run, task, plan, verdict);
  await refuseUnfinishedOperation(repo);
  const head = await commitAt(repo);
  const base = await treeOf(repo, head);
  const work = await changesBetween(repo, task.start, review.tree);
  const { changes, conflicts } = await transplant(repo, work, task.start, base);
  if (conflicts.length > 0 && !request.wholeFiles) {
    throw new UserError(
      `The task passed, but it builds on the user's uncommitted edits to ${listed(conflicts)}, and the two cannot be parted. Ask the user, ` +
        "then run this again with --whole-files to commit those edits too, or with --no-commit to leave the commit to them.",
    );
  }
  const tick = plan ? await tickIn(repo, base, plan, task) : [];
  const all = [...changes, ...tick];
  if (all.length === 0) return close(session, run, task, plan, verdict);

  const message = await messageFor(session, task, plan, pathsOf(changes));
  const reviewed = review.fingerprint;
  // A hook that formats the staged files and adds them again takes the plan from disk, so it is ticked first.
  const untick = id && tick.length > 0 ? await tickOnDisk(plan, id) : undefined;
  if (untick) review.fingerprint = await fingerprintOf(repo, run, task, plan);
  task.passed = { verdict, parent: head, paths: pathsOf(all), isTicked: untick !== undefined };
  session.save();
  try {
    await commitChanges(repo, base, all, message);
  } catch (error) {
    untick?.();
    const isRewritten = differences(reviewed, await fingerprintOf(repo, run, task, plan)).length > 0;
    Object.assign(task, { passed: undefined, review: isRewritten ? undefined : { ...review, fingerprint: reviewed } });
    session.save();
    const advice = isRewritten
      ? "A hook rewrote files, so run `domestique task review` again. If it also objects to the code, have an implementer fix that first."
      : "If a hook objects to the code, have an implementer fix that, and run `domestique task review`. Otherwise tell the user, and run this again once it is mended.";
    throw new UserError(`${errorMessage(error).slice(-3000)}\nNothing was committed. Never bypass a hook. ${advice}`);
  }
  await reportHookEdits(session, base, all);
  return close(session, run, task, plan, verdict);
}

function pathsOf(changes: Change[]): string[] {
  return changes.map(({ path }) => decode(path));
}

function differences(before: ReviewFingerprint, now: ReviewFingerprint): string[] {
  return Object.keys(now).filter((part) => now[part] !== before[part]);
}

/** HEAD, if it is the task's commit. After a call that was cut short, it may be one of the user's. */
async function commitOf(repo: Repository, { passed }: SessionTask): Promise<string | undefined> {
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

/** A checkbox task is known by its position, which an edit above it moves. */
async function presentId(plan: TrackedPlan, task: SessionTask): Promise<string> {
  const { tasks } = await plan.read();
  const namesakes = tasks.filter(({ title }) => title === task.title);
  const same =
    namesakes.find(({ id }) => id === task.id) ?? namesakes.find(({ status }) => status !== "done") ?? namesakes[0];
  const id = plan.file ? same?.id : task.id;
  if (id) return id;
  throw new UserError(
    `The plan no longer has the task "${task.title}". Put it back and run \`domestique task review\`, or run \`domestique task drop\`.`,
  );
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

async function recordFailure(
  session: TaskSession,
  run: SessionRun,
  task: SessionTask,
  plan: TrackedPlan | undefined,
  { verdict, findings }: Verdict,
  tree: string,
): Promise<SessionStep> {
  const listing = bullets(findings.map(describeFinding)).join("\n");
  Object.assign(task, { review: undefined, passed: undefined, isBuilt: false, earlier: { tree, findings: listing } });
  task.reviewFailures++;
  await writeWorkBrief(session, run, task, {
    reason: `The reviewer's verdict was ${verdict}:\n\n${listing}`,
    keepWork: true,
  });
  session.save();
  session.notes.push(`Recorded ${verdict} for task ${task.id}, with ${counted(findings.length, "finding")}.`);
  await plan?.note?.(task.id, `Review failed:\n${listing}`).catch((error) => session.notes.push(errorMessage(error)));
  return task.reviewFailures >= MAX_REVIEW_FAILURES
    ? stop(session, run, `task ${task.id} has failed its second review`)
    : workStep(session, task, "fix");
}

async function close(
  session: TaskSession,
  run: SessionRun,
  task: SessionTask,
  plan: TrackedPlan | undefined,
  verdict: Verdict,
): Promise<SessionStep> {
  const { repo, notes } = session;
  const head = await commitAt(repo);
  const commit = task.passed && head !== task.passed.parent ? head : undefined;
  const outcome = commit
    ? `committed as ${commit.slice(0, 12)}${task.branch && ` on ${task.branch}`}`
    : "closed with no commit";
  if (commit) await catchUpIndex(repo, await treeOf(repo, task.passed?.parent ?? ""), commit);
  if (!task.passed?.isTicked) await plan?.close(await presentId(plan, task), `Reviewed and ${outcome}`);
  run.closed++;
  session.endTask(run);
  notes.push(`Task ${task.id} passed, and is ${outcome}.`);
  await fileRisks(session, run, plan, task, verdict.risks.slice(0, MAX_FOLLOW_UPS).map(oneLine));

  const { tasks = [], ready = [] } = (await plan?.read()) ?? {};
  const isDone = (id: string): boolean =>
    tasks.some((it) => it.id === id && it.status === "done" && it.title !== task.title);
  const unreviewed = task.othersOpen.filter(isDone);
  if (unreviewed.length > 0)
    return {
      ...stop(session, run, `${listed(unreviewed)} got marked done meanwhile, with no review`),
      task: task.id,
      commit,
    };
  const left = tasks.filter(({ status }) => status !== "done").length;
  if (plan) notes.push(`${counted(left, "task")} left${ready[0] ? `. Ready: ${ready[0].id}, ${ready[0].title}` : ""}.`);
  const next = run.once ? "report to the user, and stop." : "run `domestique task next`.";
  return { status: "closed", task: task.id, commit, next };
}

/** A risk that cannot be filed is still shown, and must not keep its task open. */
async function fileRisks(
  session: TaskSession,
  run: SessionRun,
  plan: TrackedPlan | undefined,
  task: SessionTask,
  risks: string[],
): Promise<void> {
  const { notes } = session;
  if (risks.length === 0) return;
  const filed = await plan?.fileFollowUps?.(risks, task.id).catch((error) => void notes.push(errorMessage(error)));
  notes.push(filed ? "Filed as follow-ups:" : "Loose ends, for your report:", ...bullets(filed ?? risks));
  if (filed) return;
  run.looseEnds.push(...risks);
  session.save();
}

/** `task drop`: gives the task back to its plan, and leaves its files as they are. */
export async function dropTask(session: TaskSession): Promise<SessionStep> {
  const { run, task } = requireTask(session);
  try {
    const { status, assignee = "" } = task.tracked ?? {};
    const plan = await session.plan(run);
    await plan?.restore(task.id, "open", status === "claimed" ? "" : assignee);
    if ((await plan?.read())?.tasks.some((it) => it.id === task.id && it.status === "done"))
      session.notes.push(`The plan marks task ${task.id} as done. Undo that, or it will be passed over.`);
  } catch (error) {
    session.notes.push(`The plan was not updated: ${errorMessage(error)}`);
  }
  session.endTask(run);
  session.notes.push(`Dropped task ${task.id}. Any changes that it made are still in the work tree.`);
  return { status: "closed", task: task.id, next: "tell the user, and stop." };
}
