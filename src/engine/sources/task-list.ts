// The backlog of a source whose tasks are all known at the start.
import { describeAgent } from "../../agents/resolve.ts";
import { columns, counted } from "../../platform/output.ts";
import type { PlanContext } from "../gate/task.ts";
import { worstCaseCalls } from "../queue/attempts.ts";
import { registerTasks } from "../queue/done.ts";
import { workerCount } from "../queue/scheduler.ts";
import type { Backlog, RunTask } from "../queue/task.ts";
import { isDone, type TaskRecord } from "../records/manifest.ts";
import type { Run } from "../run.ts";

export class TaskList implements Backlog {
  readonly maxWorkers: number = 4;
  readonly keepGoing: boolean = true;
  /** Those that are neither done nor started, in the order of `tasks`. */
  private readonly waiting: Set<RunTask>;

  constructor(
    protected readonly run: Run,
    readonly context: PlanContext,
    readonly tasks: RunTask[],
  ) {
    this.waiting = new Set(tasks);
  }

  /** Registers the tasks, and finds those that earlier invocations have done. */
  async open(): Promise<this> {
    await registerTasks(this.run, this.tasks);
    for (const task of this.tasks) if (isDone(this.run.records.of(task))) this.waiting.delete(task);
    return this;
  }

  get todo(): RunTask[] {
    return [...this.waiting];
  }

  async next(): Promise<RunTask | undefined> {
    const hasLanded = (id: string): boolean => isDone(this.run.records.find(id) as TaskRecord);
    const task = this.todo.find(({ after }) => after.every(hasLanded));
    if (task) this.waiting.delete(task);
    return task;
  }

  async settle(task: RunTask, record: TaskRecord): Promise<void> {
    if (isDone(record)) return;
    const stuck = new Set([task.id]);
    // A set's iterator also visits what is added meanwhile.
    for (const id of stuck) {
      for (const dependent of this.todo.filter(({ after }) => after.includes(id))) {
        stuck.add(dependent.id);
        this.waiting.delete(dependent);
        this.run.records.update(this.run.records.of(dependent), { reason: `it depends on ${id}, which did not land` });
      }
    }
  }

  /** Prints the schedule and its worst case, and fails if an agent that it needs could not start. */
  async preview(extraCalls = 0): Promise<void> {
    const { run, tasks, todo } = this;
    const workers = await Promise.all(todo.map((task) => run.agents.workerFor(task.executor)));
    await run.requireAgents(todo.length > 0 ? [...workers, run.agents.reviewer] : []);
    const waves = wavesOf(tasks);
    const rows = tasks.map((task) => {
      const worker = workers[todo.indexOf(task)];
      const who = worker ? describeAgent(worker) : "done already";
      return [String(waves.get(task.id)), task.id, who, task.after.join(", "), task.scope.join(", ")];
    });
    const atOnce = workerCount(run, this);
    run.display.say(`${todo.length} of ${counted(tasks.length, "task")} to run, up to ${atOnce} at a time:`);
    rows.sort(([a], [b]) => Number(a) - Number(b));
    run.display.say(columns([["WAVE", "TASK", "WORKER", "AFTER", "SCOPE"], ...rows]).join("\n"));
    const mayOverlap = atOnce > 1 && new Set(todo.map(({ id }) => waves.get(id))).size < todo.length;
    run.sayWorstCase(
      todo.reduce((sum, task) => sum + worstCaseCalls(run, task), extraCalls),
      mayOverlap ? ", and more only if tasks conflict" : "",
    );
  }
}

/** From 1. Tasks of one wave do not wait for each other. */
function wavesOf(tasks: RunTask[]): Map<string, number> {
  const after = new Map(tasks.map((task) => [task.id, task.after]));
  const waves = new Map<string, number>();
  const waveOf = (id: string): number => {
    if (!waves.has(id)) waves.set(id, 1 + Math.max(0, ...(after.get(id) ?? []).map(waveOf)));
    return waves.get(id) as number;
  };
  for (const { id } of tasks) waveOf(id);
  return waves;
}
