import { ownPaths } from "../../project/own-paths.ts";
import { feedbackOn, workBrief } from "../gate/briefs.ts";
import type { AttemptFailure } from "../gate/task.ts";
import { pathsBetween, treeOf } from "./checkout.ts";
import type { SessionRun, SessionTask, TaskSession } from "./session.ts";

/** The paths that were changed before the task began, apart from our own. */
export async function otherPaths({ repo }: TaskSession, task: SessionTask): Promise<string[]> {
  const head = await treeOf(repo, task.head);
  const [paths, isOurs] = await Promise.all([pathsBetween(repo, head, task.start), ownPaths(repo.top, head)]);
  return paths.filter((path) => !isOurs(path));
}

export async function writeWorkBrief(
  session: TaskSession,
  { commands, tolerated }: SessionRun,
  task: SessionTask,
  failure?: Omit<AttemptFailure, "kind">,
): Promise<void> {
  const feedback = failure && (await feedbackOn({ ...failure, keepWork: true }));
  const where = { otherPaths: await otherPaths(session, task) };
  const request = { repo: session.repo, task, context: task.context, commands, tolerated, feedback, session: where };
  session.write("work.md", await workBrief(request));
}
