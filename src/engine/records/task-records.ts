import type { RunDisplay } from "../output/display.ts";
import type { RunTask } from "../queue/task.ts";
import type { TaskRecord } from "./manifest.ts";
import type { RunStore } from "./store.ts";

export function recordFile(id: string): string {
  return `tasks/${id}/record.json`;
}

/** The record of each task in this invocation. Every change is shown, and saved unless it is a dry run. */
export class TaskRecords {
  private readonly byId = new Map<string, TaskRecord>();
  /** When each task's time was last added to its record. */
  private readonly runningSince = new Map<string, number>();

  constructor(
    private readonly store: RunStore,
    private readonly display: RunDisplay,
    private readonly dryRun: boolean,
  ) {}

  all(): TaskRecord[] {
    return [...this.byId.values()];
  }

  find(id: string): TaskRecord | undefined {
    return this.byId.get(id);
  }

  of(task: RunTask): TaskRecord {
    return this.byId.get(task.id) as TaskRecord;
  }

  /** As an earlier invocation left it. */
  saved(id: string): TaskRecord | undefined {
    return this.store.read(recordFile(id));
  }

  /** Starts a task's record, as pending. */
  register(task: RunTask, executor: string): TaskRecord {
    return this.add({
      slice_id: task.id,
      title: task.title,
      spec_sha: task.hash,
      executor: task.executor ?? executor,
      model: null,
      state: "pending",
      status: "no_status",
      reason: null,
      branch: null,
      commit_sha: null,
      changed_paths: [],
      attempts: 0,
      verdicts: [],
      follow_ups: [],
      seconds: 0,
      ...this.store.ledger.totals(task.id),
    });
  }

  add(record: TaskRecord): TaskRecord {
    this.byId.set(record.slice_id, record);
    this.display.show(record);
    return record;
  }

  clear(): void {
    this.byId.clear();
  }

  /** `step` names what the task now does, such as "reviewing". */
  update(record: TaskRecord, fields: Partial<TaskRecord> = {}, step?: string): void {
    const id = record.slice_id;
    Object.assign(record, fields, this.store.ledger.totals(id));
    if (this.dryRun) return;
    this.countTime(record);
    this.display.show(record, step);
    this.store.write(recordFile(id), record);
  }

  private countTime(record: TaskRecord): void {
    const now = new Date();
    const since = this.runningSince.get(record.slice_id);
    if (since !== undefined) {
      record.seconds = Math.round(record.seconds * 1000 + now.getTime() - since) / 1000;
      record.ended_at = now.toISOString();
    }
    if (record.state === "running" || record.state === "queued") {
      record.started_at ??= now.toISOString();
      this.runningSince.set(record.slice_id, now.getTime());
    } else this.runningSince.delete(record.slice_id);
  }
}
