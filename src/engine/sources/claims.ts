import { listed } from "../../platform/output.ts";
import type { PlanState, TrackedPlan, TrackedStatus, TrackedTask } from "../../trackers/tracker.ts";
import { isDone } from "../records/manifest.ts";
import type { Run } from "../run.ts";

interface Claim {
  /** Where the branch was. */
  tip: string;
  /** Whom the task goes back to. */
  assignee: string;
  /** The name that the tracker gave the claim. */
  holder?: string;
}

interface SavedClaims {
  claims: Record<string, Claim>;
  /** The status of each other task that was open when those in flight began. */
  watched: Record<string, TrackedStatus>;
  /** The plan itself was open, and the run has not finished since. */
  keepsPlanOpen?: boolean;
}

const FILE = "claims.json";

/** A write-ahead log of the run's claims in a tracker, so that the next invocation can put them right after a kill. */
export class ClaimLedger {
  private readonly saved: SavedClaims;

  constructor(
    private readonly run: Run,
    private readonly plan: TrackedPlan,
  ) {
    this.saved = run.store.read(FILE) ?? { claims: {}, watched: {} };
  }

  private save(fields: Partial<SavedClaims> = {}): void {
    this.run.store.write(FILE, Object.assign(this.saved, fields));
  }

  claimOn(id: string): Claim | undefined {
    return this.saved.claims[id];
  }

  isOurs({ id, assignee, isForOthers }: TrackedTask): boolean {
    const claim = this.claimOn(id);
    return !isForOthers || (claim !== undefined && (claim.holder ?? assignee) === assignee);
  }

  /** Takes a task, or takes it up again. */
  async claim(task: TrackedTask, state: PlanState): Promise<void> {
    const assignee = task.status === "claimed" ? "" : task.assignee;
    const claim = this.claimOn(task.id) ?? { tip: this.run.branch.tip, assignee };
    this.saved.claims[task.id] = claim;
    this.watch(state);
    try {
      claim.holder = await this.plan.claim(task);
      this.save();
    } catch (error) {
      // Someone else may have been quicker.
      this.forget(task.id);
      throw error;
    }
  }

  private watch({ tasks }: PlanState): void {
    const others = tasks.filter(({ id, status }) => status !== "done" && !this.claimOn(id));
    this.save({ watched: Object.fromEntries(others.map(({ id, status }) => [id, status])) });
  }

  /** This also reopens a task that its own worker closed. */
  async release(id: string): Promise<void> {
    const claim = this.claimOn(id);
    if (claim) await this.plan.restore(id, "open", claim.assignee);
    this.forget(id);
  }

  async close(id: string, reason: string): Promise<void> {
    await this.plan.close(id, reason);
    this.forget(id);
  }

  private forget(id: string): void {
    delete this.saved.claims[id];
    delete this.saved.watched[id];
    this.save();
  }

  /** Brings a killed invocation's claims up to date with the tracker. */
  async recover(state: PlanState): Promise<void> {
    await this.reopenUnreviewed(state, false);
    for (const id of Object.keys(this.saved.claims)) {
      const task = state.tasks.find((it) => it.id === id);
      const record = this.run.records.saved(id);
      const isHeld = task !== undefined && this.isOurs(task);
      if (isHeld && task.status === "done" && !(record && isDone(record))) {
        this.run.warn(`${id} was closed before its work had landed, so it is taken up again.`);
        await this.plan.restore(id, "claimed", task.assignee);
      } else if (!isHeld || task.status !== "claimed") this.forget(id);
    }
  }

  /** An agent may be able to reach the tracker, and what it closes has no reviewed commit. Others close their own tasks. */
  async reopenUnreviewed({ tasks }: PlanState, keepWatching: boolean): Promise<void> {
    const { watched } = this.saved;
    const { control } = this.run;
    const present = new Set(tasks.map(({ id }) => id));
    const gone = Object.keys(watched).filter((id) => !present.has(id));
    if (gone.length > 0) control.end("stopped", `${listed(gone)} left the epic while another task was in flight`);
    const closed = tasks.filter((task) => watched[task.id] && task.status === "done" && this.isOurs(task));
    for (const { id, assignee } of closed) await this.plan.restore(id, watched[id] as TrackedStatus, assignee);
    const unreviewed = closed.filter(({ kind }) => kind !== "group").map(({ id }) => id);
    if (unreviewed.length > 0) {
      this.run.warn(`Reopened ${listed(unreviewed)}, closed with no reviewed commit. If that was you, close it again.`);
      control.end("stopped", `${listed(unreviewed)} got closed while another task was in flight`);
    }
    if (!keepWatching) this.save({ watched: {} });
  }

  /** Some trackers close a plan along with its last task. That stands only if `work` finishes the run. */
  async keepPlanOpenUnless(work: () => Promise<void>): Promise<void> {
    const { own } = this.plan;
    if (own && !(await own.isClosed())) this.save({ keepsPlanOpen: true });
    await this.run.endOnError(work);
    const isClosed = await own?.isClosed();
    if (this.run.control.ending && this.saved.keepsPlanOpen && isClosed) await own?.reopen();
    if (own && !this.run.control.ending && !isClosed) this.run.nextCommands.push(own.closeCommand);
    this.save({ keepsPlanOpen: false });
  }
}
