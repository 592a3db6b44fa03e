// Closes a task that has passed, and says what is left of its plan.
import type { Verdict } from "../../agents/verdict.ts";
import { MAX_FOLLOW_UPS } from "../../agents/worker-reply.ts";
import { errorMessage, UserError } from "../../platform/errors.ts";
import { counted, listed } from "../../platform/output.ts";
import type { TrackedPlan } from "../../trackers/tracker.ts";
import { bullets, oneLine } from "../output/text.ts";
import { commitAt, treeOf } from "./checkout.ts";
import { catchUpIndex } from "./commit.ts";
import type { SessionRun, SessionTask, TaskSession } from "./session.ts";
import { type SessionStep, stop } from "./steps.ts";

/** A checkbox task is known by its position, which an edit above it moves. */
export async function presentId(plan: TrackedPlan, task: SessionTask): Promise<string> {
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

export async function closeTask(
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
  if (commit) await catchUpIndex(repo, await treeOf(repo, task.passed?.parent ?? ""), commit, task.start);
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
  const gone = task.othersOpen.filter((id) => !tasks.some((it) => it.id === id));
  if (gone.length > 0) notes.push(`The plan lost ${counted(gone.length, "open task")} meanwhile. Tell the user.`);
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
  run.looseEnds = [...new Set([...run.looseEnds, ...risks])];
  session.save();
}
