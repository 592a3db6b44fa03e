// A plan in a tracker that other people share. Tasks are claimed and closed there, and may change at any time.
import { describeAgent } from "../../agents/resolve.ts";
import { errorMessage } from "../../platform/errors.ts";
import { counted, listed } from "../../platform/output.ts";
import type { RunSettings } from "../../project/config.ts";
import type { PlanState, TrackedPlan, TrackedTask } from "../../trackers/tracker.ts";
import { acceptanceCalls } from "../finish/acceptance.ts";
import { finishRun } from "../finish/finish.ts";
import { describeFailure } from "../gate/command.ts";
import type { PlanContext } from "../gate/task.ts";
import { bullets, oneLine } from "../output/text.ts";
import { worstCaseCalls } from "../queue/attempts.ts";
import { dropProgress } from "../queue/progress.ts";
import { runBacklog } from "../queue/scheduler.ts";
import type { Backlog, RunTask } from "../queue/task.ts";
import { isDone, type TaskRecord } from "../records/manifest.ts";
import type { Run } from "../run.ts";
import { ClaimLedger } from "./claims.ts";
import type { RunSource } from "./source.ts";
import { adoptOutline, fromTracked } from "./tracked.ts";

const isOpen = ({ status }: TrackedTask): boolean => status !== "done";

class EpicBacklog implements Backlog {
  readonly maxWorkers: number = 1;
  readonly keepGoing: boolean = false;
  readonly context: PlanContext;
  readonly claims: ClaimLedger;
  /** The tasks that this invocation has started, and those of them that are in flight. */
  private readonly started = new Set<string>();
  private readonly inFlight = new Set<string>();
  /** Whether the run has changed the tracker since `state` was read. */
  private isStale = true;

  constructor(
    private readonly run: Run,
    private readonly plan: TrackedPlan,
    private state: PlanState,
    private readonly ceiling: number,
  ) {
    this.context = adoptOutline(run, state);
    this.claims = new ClaimLedger(run, plan);
  }

  private async ready(): Promise<TrackedTask[]> {
    if (this.isStale) this.state = await this.plan.read();
    this.isStale = false;
    return this.state.ready.filter((task) => !this.started.has(task.id) && this.claims.isOurs(task));
  }

  async preview(): Promise<void> {
    const { run, state, ceiling } = this;
    const ready = state.ready.filter((task) => this.claims.isOurs(task));
    const open = state.tasks.filter(isOpen);
    const worker = await run.agents.workerFor();
    const evaluator = state.acceptance.length > 0 ? await run.agents.evaluator() : undefined;
    await run.requireAgents([...(ready.length > 0 ? [worker, run.agents.reviewer] : []), evaluator]);
    const label = (task: TrackedTask): string => `${task.id}: ${task.title}${ready.includes(task) ? " (ready)" : ""}`;
    const heading = `${counted(open.length, "open task")}, at most ${ceiling} in this run:`;
    run.display.say([`Worker: ${describeAgent(worker)}`, heading, ...bullets(open.map(label))].join("\n"));
    const count = Math.min(ceiling, open.filter(({ kind }) => kind !== "group").length);
    run.sayWorstCase(
      count * worstCaseCalls(run) + acceptanceCalls(run, this.context),
      ` for ${counted(count, "task")}`,
    );
  }

  /** Takes over from earlier invocations, of which the last may have been killed between a commit and a close. */
  async recover(): Promise<void> {
    const { records, branch, base } = this.run;
    for (const id of (await branch.landed(base.tip)).keys()) {
      const earlier = records.saved(id);
      if (earlier && isDone(earlier)) records.add(earlier);
    }
    await this.claims.recover(this.state);
    for (const tracked of await this.ready()) {
      // Only a commit made under the claim counts: a task that has an older one was reopened, and needs more work.
      const claim = this.claims.claimOn(tracked.id);
      const commit = claim && (await branch.landed(claim.tip)).get(tracked.id);
      if (!commit) continue;
      const record = records.register(fromTracked(this.run, tracked), this.run.agents.executor);
      const landed = { state: "integrated", commit_sha: commit.sha, branch: branch.name, reason: null } as const;
      records.update(record, { ...records.saved(tracked.id), ...landed });
      dropProgress(this.run, tracked.id);
      await this.close(record);
    }
    // A run that is ending must still give back the tasks of a killed one.
    if (this.run.control.ending) for (const { id } of await this.ready()) await this.claims.release(id);
  }

  async next(): Promise<RunTask | undefined> {
    const { run, ceiling } = this;
    const [tracked] = await this.ready();
    if (!tracked) return undefined;
    if (tracked.kind === "group") {
      await this.claims.close(tracked.id, "All of its children are closed");
      this.isStale = true;
      return this.next();
    }
    if (this.started.size >= ceiling) {
      // Ending now would keep the tasks in flight from their reviews.
      if (this.inFlight.size > 0) return undefined;
      const open = this.state.tasks.filter(isOpen).length;
      throw run.control.end(
        "stopped",
        `the ceiling of ${ceiling} tasks is reached, with ${open} open. Run again to go on`,
      );
    }
    if (this.started.size === 0) await this.requireGreenStart();
    const task = fromTracked(run, tracked);
    await this.claims.claim(tracked, this.state);
    run.records.register(task, run.agents.executor);
    run.checkpoint();
    this.started.add(task.id);
    this.inFlight.add(task.id);
    return task;
  }

  /** Each task must pass the suite, so none could land on a red one. */
  private async requireGreenStart(): Promise<void> {
    const suite = await this.run.suite();
    if (suite?.passed !== false) return;
    const reason = `the suite is red before any work, so nothing was spent: ${describeFailure(suite)}`;
    throw this.run.control.end("stopped", reason);
  }

  async settle({ id }: RunTask, record: TaskRecord): Promise<void> {
    this.inFlight.delete(id);
    this.isStale = true;
    if (!isDone(record)) await this.claims.release(id);
    await this.claims.reopenUnreviewed(await this.plan.read(), this.inFlight.size > 0);
    await (isDone(record) ? this.close(record) : this.fileFollowUps(record));
  }

  private async close(record: TaskRecord): Promise<void> {
    await this.fileFollowUps(record);
    const result = record.commit_sha ? `Committed as ${record.commit_sha.slice(0, 12)}` : "Found to need no change";
    const review = record.verdicts.length > 0 ? ", after a review" : "";
    await this.claims.close(record.slice_id, `${result} on ${this.run.branch.name}${review}`);
    this.isStale = true;
  }

  /** Side work that cannot be filed is still in the report, and must not keep its task open. */
  private async fileFollowUps(record: TaskRecord): Promise<void> {
    try {
      const filed = await this.plan.fileFollowUps?.(record.follow_ups.map(oneLine), record.slice_id);
      if (filed?.length) this.run.records.update(record, { filed });
    } catch (error) {
      this.run.warn(`The follow-ups of ${record.slice_id} are not all filed: ${errorMessage(error)}`);
    }
  }

  /** Ends the run if work remains that it could not start. */
  requireDrained(): void {
    const { control, records } = this.run;
    if (control.ending || !records.all().every(isDone)) return;
    const { tasks } = this.state;
    if (tasks.length === 0) control.end("blocked", `${this.plan.ref} has no children. Break it into tasks first`);
    const waiting = tasks
      .filter(isOpen)
      .map((it) => `${it.id} (${it.status}${it.assignee && `, with ${it.assignee}`})`);
    if (waiting.length > 0) control.end("blocked", `no task is ready, and these remain: ${listed(waiting)}`);
  }
}

/** `ceiling` is the most tasks that one invocation starts. */
export function fromEpic(plan: TrackedPlan, settings: RunSettings, ceiling: number): RunSource {
  return {
    folder: process.cwd(),
    name: settings.arc_id ?? plan.name,
    branch: plan.branch,
    settings,
    isReviewed: true,
    runsSuiteOnEachTask: true,
    async prepare(run) {
      const backlog = new EpicBacklog(run, plan, await plan.read(), ceiling);
      await backlog.preview();
      return () =>
        backlog.claims.keepPlanOpenUnless(async () => {
          await backlog.recover();
          await run.start();
          await runBacklog(run, backlog);
          backlog.requireDrained();
          await finishRun(run, backlog.context);
        });
    },
  };
}
