import pLimit from "p-limit";
import { describeAgent } from "../agents/resolve.ts";
import { columns } from "../platform/output.ts";
import { decode } from "../text/bytes.ts";
import { changesBetween, collision, commitOf } from "./git/commits.ts";
import { independent, type Task } from "./job/schedule.ts";
import { isDone, type TaskRecord } from "./records.ts";
import type { Run } from "./run.ts";
import { dropProgress } from "./task/progress.ts";
import { land, type Passed, runTask } from "./task/task.ts";

const DEFAULT_WORKERS = 4;

/** Enlists the tasks, and returns those that no earlier run has finished. */
export async function enlist(run: Run, tasks: Task[]): Promise<Task[]> {
  const landed = await run.landed();
  const todo: Task[] = [];
  for (const task of tasks) {
    const record = run.enlist(task);
    const [commit, saved] = [landed.get(task.slice_id), run.saved(task.slice_id)];
    const earlier = saved?.spec_sha === record.spec_sha ? saved : undefined;
    const onBranch = commit?.specSha === record.spec_sha;
    if (!onBranch && !(earlier && isDone(earlier) && (await isInPlace(run, earlier.commit_sha)))) {
      todo.push(task);
      continue;
    }
    const where = onBranch ? { commit_sha: commit.sha, branch: run.parts.branch.name } : {};
    run.update(record, { ...earlier, ...where, state: "memoized", validated: true, reason: null });
    if (!run.parts.dryRun) dropProgress(run, task.slice_id);
  }
  return todo;
}

/** Whether the tip has all that a commit changed, as it does after a squash. A task that needed no change has no commit. */
async function isInPlace({ parts: { repo, branch } }: Run, commit: string | null): Promise<boolean> {
  if (!commit) return true;
  return Promise.all([changesBetween(repo, `${commit}^`, commit), changesBetween(repo, commit, branch.tip)]).then(
    ([made, since]) => !collision(made, since),
    // Git has collected the commit as garbage.
    () => false,
  );
}

export async function printSchedule(run: Run, tasks: Task[], todo: Task[]): Promise<void> {
  const { crew, display, settings } = run.parts;
  const rows = tasks
    .toSorted((a, b) => a.wave - b.wave)
    .map(async (task) => [
      String(task.wave),
      task.slice_id,
      todo.includes(task) ? describeAgent(await crew.workerFor(task)) : "done already",
      task.depends_on.join(", "),
      task.files_in_scope.join(", "),
    ]);
  display.say(
    `${todo.length} of ${tasks.length} slices to run, up to ${settings.max_workers ?? DEFAULT_WORKERS} at a time:`,
  );
  display.say(columns([["WAVE", "SLICE", "WORKER", "AFTER", "SCOPE"], ...(await Promise.all(rows))]).join("\n"));
}

/** Runs `todo` side by side from one frozen base, and lands what passes in the order of `tasks`. */
export async function runFleet(run: Run, tasks: Task[], todo: Task[]): Promise<void> {
  const { repo, branch, settings } = run.parts;
  const base = branch.tip;
  const limit = pLimit(settings.max_workers ?? DEFAULT_WORKERS);
  const results = new Map<Task, Promise<Passed | undefined>>();
  const accepted: Passed[] = [];

  const runAfterUpstream = async (task: Task): Promise<Passed | undefined> => {
    const record = run.records.get(task.slice_id) as TaskRecord;
    const upstream = todo.filter(({ slice_id }) => task.upstream.has(slice_id));
    const earlier = await Promise.all(upstream.map((it) => results.get(it)));
    const missing = upstream.find((_, at) => !earlier[at]);
    if (missing) {
      run.update(record, { reason: `it depends on ${missing.slice_id}, which did not land` });
      return undefined;
    }
    const steps = earlier.map((it) => it?.changes ?? []);
    const passed = await limit(async () => runTask(run, task, await commitOf(repo, base, ...steps), tasks));
    if (!passed) return undefined;
    // Scopes keep paths apart, but one slice's file may still be another's folder.
    for (const other of accepted) {
      const path = independent(task, other.task) && collision(passed.changes, other.changes);
      if (!path) continue;
      run.update(record, { reason: `it conflicts with ${other.task.slice_id} at ${decode(path)}` });
      return undefined;
    }
    accepted.push(passed);
    return passed;
  };

  for (const task of todo) {
    // An error in one task must not leave the others running behind our back.
    results.set(
      task,
      runAfterUpstream(task).catch((error) => void run.end("stopped", error.message)),
    );
  }
  await land(
    run,
    (await Promise.all(results.values())).filter((result) => result !== undefined),
  );
}
