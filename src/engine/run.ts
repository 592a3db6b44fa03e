import { type Agent, castProblems } from "../agents/resolve.ts";
import type { Repository } from "../git/repository.ts";
import { Exit, UserError } from "../platform/errors.ts";
import { counted } from "../platform/output.ts";
import type { Crew } from "./agents.ts";
import { type Pool, shortHash } from "./checkouts/pool.ts";
import type { BranchCommit, ResultBranch } from "./git/branch.ts";
import type { Task } from "./job/schedule.ts";
import type { Settings } from "./job/schema.ts";
import type { Display } from "./output/display.ts";
import type { CommandRecord, CriterionRecord, Outcome, TaskRecord } from "./records.ts";
import type { Store } from "./store.ts";

/** Thrown to leave a task unfinished once the run is stopping. What the task has so far is kept for the next run. */
export class Halt extends Error {}

export interface Parts {
  repo: Repository;
  settings: Settings;
  crew: Crew;
  store: Store;
  branch: ResultBranch;
  display: Display;
  signal: AbortSignal;
  dryRun: boolean;
  /** Where the arc's first run started. */
  origin: string;
  /** Where the branch leaves the user's history. */
  base: string;
  /** Each must pass on each task's result. */
  checks: string[];
  /** The full suite. */
  oracle?: string;
  openPool(): Promise<Pool>;
}

/** What the tasks of one run share: the budget, the records, and the reason to stop. */
export class Run {
  readonly records = new Map<string, TaskRecord>();
  readonly warnings: string[] = [];
  readonly nextCommands: string[] = [];
  readonly suiteResults = new Map<string, CommandRecord>();
  criteria: CriterionRecord[] = [];
  ending?: { outcome: Outcome; reason: string };
  private callLimit = 0;
  private readonly startTimes = new Map<TaskRecord, number | undefined>();

  constructor(readonly parts: Parts) {}

  warn(text: string): void {
    if (this.warnings.includes(text)) return;
    this.warnings.push(text);
    this.parts.display.warn(text);
  }

  /** No launch starts after this. Those in flight are paid for, so they finish. The first reason stands. */
  end(outcome: Outcome, reason: string): Halt {
    this.ending ??= { outcome, reason };
    return new Halt(reason);
  }

  throwIfEnded(): void {
    if (this.ending) throw new Halt(this.ending.reason);
  }

  async requireAgents(agents: (Agent | undefined)[]): Promise<void> {
    const problems = await castProblems(agents.filter((agent) => agent !== undefined));
    if (problems.length > 0 && !this.parts.dryRun) throw new UserError(problems.join("\n"), Exit.usage);
    for (const problem of problems) this.warn(problem);
  }

  /** Sets the cap on launches, and says what it is. */
  budget(worstCase: number, purpose = ""): void {
    const { settings, store, display } = this.parts;
    const given = settings.max_calls ?? settings.max_codex_calls;
    const { calls } = store.totals();
    this.callLimit = given ?? calls + worstCase;
    const cap = given === undefined ? "The run is capped at that" : `The arc's budget is ${given}, with ${calls} spent`;
    display.say(`Worst case: ${counted(worstCase, "model call")}${purpose && ` ${purpose}`}. ${cap}.`);
  }

  /** Launches of one task, at worst. */
  worstCase(task?: Task): number {
    return (task?.no_retry ? 1 : 2) * (this.parts.crew.reviewer ? 2 : 1);
  }

  requireBudget(): void {
    this.throwIfEnded();
    if (this.parts.store.totals().calls < this.callLimit) return;
    throw this.end("stopped", `the budget of ${this.callLimit} model calls is spent. Raise max_calls to go on`);
  }

  /** The newest commit of each task on the branch since `origin`. */
  async landed(origin = this.parts.origin): Promise<Map<string | undefined, BranchCommit>> {
    return new Map((await this.parts.branch.commits(origin)).map((commit) => [commit.id, commit]));
  }

  saved(id: string): TaskRecord | undefined {
    return this.parts.store.read(`tasks/${id}/record.json`);
  }

  /** Starts a task's record, as pending. */
  enlist(task: Task): TaskRecord {
    const { store, crew, display } = this.parts;
    const record: TaskRecord = {
      slice_id: task.slice_id,
      title: task.title,
      spec_sha: shortHash(task.spec),
      agent_id: `${store.arcId}-${task.slice_id}`,
      executor: task.executor ?? crew.executor,
      model: null,
      state: "pending",
      status: "no_status",
      validated: false,
      reason: null,
      branch: null,
      worktree: null,
      commit_sha: null,
      changed_paths: [],
      attempts: 0,
      verdicts: [],
      follow_ups: [],
      seconds: 0,
      ...store.totals(task.slice_id),
    };
    this.records.set(task.slice_id, record);
    display.show(record);
    return record;
  }

  /** Changes a record, saves it and shows it. */
  update(record: TaskRecord, fields: Partial<TaskRecord>, activity?: string): void {
    const { store, display, dryRun } = this.parts;
    Object.assign(record, fields, store.totals(record.slice_id));
    if (dryRun) return;
    const started = this.startTimes.get(record) ?? (record.state === "running" ? Date.now() : undefined);
    if (started) record.seconds = Math.round((Date.now() - started) / 100) / 10;
    this.startTimes.set(record, record.state === "running" ? started : undefined);
    display.show(record, activity);
    store.write(`tasks/${record.slice_id}/record.json`, record);
  }
}
