// `task done`: reads the verdict, then records the failure, or commits the task and closes it.
import { describeFinding, readVerdict, type Verdict } from "../../agents/verdict.ts";
import { Exit, errorMessage, UserError } from "../../platform/errors.ts";
import { counted, listed } from "../../platform/output.ts";
import type { TrackedPlan } from "../../trackers/tracker.ts";
import { bullets } from "../output/text.ts";
import { writeWorkBrief } from "./briefs.ts";
import { changedParts, fingerprintOf } from "./checkout.ts";
import { closeTask, presentId } from "./close.ts";
import { commitOf, commitTask } from "./pass.ts";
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
  if (task.passed && (await commitOf(repo, task))) return closeTask(session, run, task, plan, task.passed.verdict);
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
  const changed = changedParts(review.fingerprint, await fingerprintOf(repo, run, task, plan));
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
  if (request.commit)
    await commitTask(session, run, task, plan, { id, review, verdict, wholeFiles: request.wholeFiles });
  return closeTask(session, run, task, plan, verdict);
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
  session.notes.push(
    `Dropped task ${task.id}. Any changes that it made are still in the work tree, where \`domestique task next --adopt\` can take them up.`,
  );
  return { status: "closed", task: task.id, next: "tell the user, and stop." };
}
