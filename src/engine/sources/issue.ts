// An issue as a plan. Its tasks are its sub-issues, or else its task list. With neither, a planner makes them.
import type { Forge, Issue, LinkedIssue } from "../../forge/forge.ts";
import { ForgeUnavailable } from "../../forge/forge.ts";
import { postableTitle, taskListOf } from "../../forge/text.ts";
import { UserError } from "../../platform/errors.ts";
import { limitsOfTask } from "../../trackers/index.ts";
import type { Plan, Task } from "../task/task.ts";
import { oneLine } from "../text.ts";
import type { TaskSource } from "./source.ts";
import { taskOfText, untrusted } from "./source.ts";

/** Only a limit on paths is read from it, which can narrow what the task may change and never widen it. */
async function taskOfIssueText(id: string, title: string, body: string): Promise<Task> {
  // A line right below a box is part of the box's paragraph, and so comes with its title.
  const [heading = "", ...limits] = title.split(/\n(?=\s*(?:Files|Forbidden):)/i);
  const { files, forbidden } = await limitsOfTask([...limits, "", body].join("\n"));
  const spec = `${title}\n\n${body}`.trim();
  return untrusted({ ...taskOfText(id, spec), title: oneLine(heading), isNamed: false, scope: files, forbidden });
}

async function ownTasks(forge: Forge, issue: Issue): Promise<Task[]> {
  const ofIssue = async (it: LinkedIssue & { body: string }, id: string): Promise<Task> => ({
    ...(await taskOfIssueText(id, it.title, it.body)),
    isTicked: it.state === "closed",
    closes: it.repository === forge.repository ? it.number : undefined,
  });
  if (issue.subIssues.length > 0) return Promise.all(issue.subIssues.map((it, at) => ofIssue(it, String(at + 1))));
  const tasks: Task[] = [];
  for (const { text, details, isTicked, issue: named } of taskListOf(issue.body)) {
    const id = String(tasks.length + 1);
    const isHere = named && (named.repository ?? forge.repository) === forge.repository;
    // The number may be a pull request's, and then the item stands for itself.
    const linked = isHere && !isTicked ? await forge.issue(named.number).catch(unlessUnavailable) : undefined;
    tasks.push(linked ? await ofIssue(linked, id) : { ...(await taskOfIssueText(id, text, details)), isTicked });
  }
  return tasks;
}

function unlessUnavailable(error: unknown): undefined {
  if (error instanceof ForgeUnavailable || !(error instanceof UserError)) throw error;
  return undefined;
}

/** Undefined if it has no open task of its own. A list that is all ticked is a form's, as in "I have searched". */
export async function planOfIssue(forge: Forge, issue: Issue): Promise<Plan | undefined> {
  const tasks = await ownTasks(forge, issue);
  if (tasks.every(({ isTicked }) => isTicked) && issue.subIssues.length === 0) return undefined;
  const inOrder = tasks.map((task, at) => ({ ...task, after: tasks.slice(0, at).map(({ id }) => id), buildsOn: [] }));
  return { title: postableTitle(issue.title), goal: issue.body, acceptance: [], tasks: inOrder, isUntrusted: true };
}

/** The same source, for a plan that a planner has made from an issue. */
export function untrustedSource(source: TaskSource, issue: Issue): TaskSource {
  let last: { given: Plan; plan: Plan } | undefined;
  return {
    ...source,
    async read() {
      const given = await source.read();
      const title = postableTitle(issue.title);
      if (last?.given !== given)
        last = { given, plan: { ...given, title, tasks: given.tasks.map(untrusted), isUntrusted: true } };
      return last.plan;
    },
  };
}
