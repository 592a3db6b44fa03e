// A plan that is a file. The branch is the record of what is done, and the file's ticks follow it.
import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { gitAsync } from "../../git/run.ts";
import { Exit, errorMessage, UserError } from "../../platform/errors.ts";
import type { RunSettings } from "../../project/config.ts";
import { encode } from "../../text/bytes.ts";
import { openPlan } from "../../trackers/index.ts";
import type { PlanState, TrackedPlan } from "../../trackers/tracker.ts";
import { acceptanceCalls } from "../finish/acceptance.ts";
import { finishRun } from "../finish/finish.ts";
import type { Change } from "../git/commits.ts";
import { runBacklog } from "../queue/scheduler.ts";
import type { RunTask } from "../queue/task.ts";
import { isDone, type RunManifest, type TaskRecord } from "../records/manifest.ts";
import type { Run } from "../run.ts";
import type { RunSource } from "./source.ts";
import { TaskList } from "./task-list.ts";
import { adoptOutline, fromTracked } from "./tracked.ts";

type FilePlan = TrackedPlan & Required<Pick<TrackedPlan, "file">>;

export class PlanBacklog extends TaskList {
  /** The plan's path in the repository, if the branch has it. */
  private committedPath?: string;

  private constructor(
    run: Run,
    private readonly plan: FilePlan,
    state: PlanState,
  ) {
    const tasks = state.tasks.map((task) => ({ ...fromTracked(run, task), isTicked: task.status === "done" }));
    super(run, adoptOutline(run, state), tasks);
  }

  static async read(run: Run, plan: FilePlan): Promise<PlanBacklog> {
    const backlog = await new PlanBacklog(run, plan, await plan.read()).open();
    const path = relative(run.repo.top, plan.file.path);
    if (!path.startsWith("../") && (await backlog.entryAt(run.branch.tip, path))) backlog.committedPath = path;
    if (backlog.context.acceptance?.length) await run.requireAgents([await run.agents.evaluator()]);
    await backlog.preview(acceptanceCalls(run, backlog.context));
    return backlog;
  }

  get bookkeepingPaths(): string[] {
    return this.committedPath ? [this.committedPath] : [];
  }

  private async entryAt(commit: string, path: string): Promise<Change | undefined> {
    const entry = await gitAsync(this.run.repo.top, ["--literal-pathspecs", "ls-tree", commit, "--", path]);
    const [mode = "", , oid = ""] = entry.split(/\s/);
    return mode.startsWith("100") ? { path: encode(path), mode, oid } : undefined;
  }

  /** A committed plan is ticked in the task's own commit, so the user's checkout stays as it is. */
  async bookkeeping(task: RunTask, onto: string, changes: Change[]): Promise<Change[]> {
    const { committedPath: path, run } = this;
    if (!path) return [];
    const entry = changes.find((change) => change.path === encode(path)) ?? (await this.entryAt(onto, path));
    if (!entry?.mode.startsWith("100")) return [];
    const text = await gitAsync(run.repo.top, ["cat-file", "blob", entry.oid]);
    try {
      const ticked = this.plan.file.tick(text, task.id);
      if (ticked === text) return [];
      const oid = await gitAsync(run.repo.top, ["hash-object", "-w", "--stdin"], { input: ticked });
      return [{ ...entry, oid: oid.trim() }];
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      run.warn(`Task ${task.id} is not ticked, since the committed ${path} lacks it.`);
      return [];
    }
  }

  override async settle(task: RunTask, record: TaskRecord): Promise<void> {
    await super.settle(task, record);
    if (isDone(record)) await this.tickInPlace(task);
  }

  private async tickInPlace({ id, isTicked }: RunTask): Promise<void> {
    if (this.committedPath || isTicked) return;
    await this.plan.close(id, "").catch((error) => this.run.warn(`Task ${id} is not ticked: ${errorMessage(error)}`));
  }

  async carryOut(): Promise<void> {
    await this.run.start();
    // A kill may have come between a commit and its tick.
    for (const task of this.tasks) if (isDone(this.run.records.of(task))) await this.tickInPlace(task);
    await runBacklog(this.run, this);
    await finishRun(this.run, this.context, this.tasks);
  }
}

export async function openPlanFile(path: string): Promise<FilePlan> {
  return (await openPlan(path, process.cwd())) as FilePlan;
}

/** A run is named after its file, and names repeat: each spec-kit plan is a `tasks.md`. A plan that was moved goes on. */
function takeRunName(run: Run, plan: FilePlan): void {
  const { repo, state, store, branch } = run;
  const earlier = state.plan;
  state.plan = relative(repo.top, plan.file.path);
  if (!earlier || earlier === state.plan || !existsSync(resolve(repo.top, earlier))) return;
  if (branch.isResumed || store.read<RunManifest>("manifest.json")?.outcome !== "finished") {
    const problem = `${store.name} is the run of ${earlier}, which is not yet finished and merged.`;
    throw new UserError(`${problem} Name this one with --arc-id.`, Exit.usage);
  }
  if (!run.dryRun) store.startAfresh();
}

export async function fromPlanFile(path: string, settings: RunSettings): Promise<RunSource> {
  const plan = await openPlanFile(path);
  return {
    folder: process.cwd(),
    name: settings.arc_id ?? plan.name,
    branch: settings.arc_id ? `domestique/${settings.arc_id}` : plan.branch,
    settings,
    isReviewed: true,
    file: plan.file.path,
    async prepare(run) {
      takeRunName(run, plan);
      const backlog = await PlanBacklog.read(run, plan);
      return () => backlog.carryOut();
    },
  };
}
